fn main() -> std::io::Result<()> {
    let library = nnparity_build::compile("reference", &["reference.cpp"], &[])?;
    println!("cargo::rustc-env=REFERENCE={}", library.display());
    Ok(())
}
