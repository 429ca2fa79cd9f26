//! Linear maps and matrix products.

use super::prelude::*;

pub(super) fn register(r: &mut Registry) {
    r.layer("Linear", "linear", |c| {
        c.tensor("input")?.linear(&c.tensor("weight")?, c.optional_tensor("bias")?)
    })
    .built_by(|m| build(m, &["out_features", "in_features"]));
    r.layer("Bilinear", "bilinear", bilinear).taking(&["input1", "input2"]).built_by(|m| {
        m.size("in1_features", 1)?;
        build(m, &["out_features", "in1_features", "in2_features"])
    });
    r.function("matmul", |c| c.tensor("input")?.matmul(&c.tensor("other")?));
    r.function("bmm", |c| bmm(&c.tensor("input")?, &c.tensor("mat2")?));
    r.function("addmm", addmm);
    r.function("baddbmm", |c| with_addend(c, bmm(&c.tensor("batch1")?, &c.tensor("batch2")?)?));
}

fn build(m: &mut Builder, axes: &[&str]) -> Answer<()> {
    let shape = axes.iter().map(|name| m.size(name, 0)).collect::<Answer<Vec<_>>>()?;
    let initial = Initial::for_fan_in(shape[1]);
    m.parameter("weight", &shape, initial)?;
    if m.take_flag("bias", true)? {
        m.parameter("bias", &shape[..1], initial)?;
    }
    Ok(())
}

/// The options of a `Linear` submodule.
pub(super) fn options(inputs: usize, outputs: usize, bias: bool) -> Operands {
    Operands::default()
        .with_value("in_features", inputs)
        .with_value("out_features", outputs)
        .with_value("bias", bias)
}

/// A linear map of the outer product of the inputs.
fn bilinear(c: &Call) -> Answer<Var> {
    let (a, b, weight) = (c.tensor("input1")?, c.tensor("input2")?, c.tensor("weight")?);
    let (last, outputs) = (a.axis(-1)?, weight.size(0)?);
    weight.require_shape("weight", &[outputs, a.size(-1)?, b.size(-1)?])?;
    b.require_shape("input2", &[&a.shape()[..last], &[b.size(-1)?]].concat())?;
    a.require_type_of(&b)?;
    let outer = a.unsqueeze(last + 1)?.mul(&b.unsqueeze(last)?)?.flatten_from(last)?;
    outer.linear(&weight.flatten_from(1)?, c.shaped("bias", &[outputs], &a)?)
}

fn bmm(a: &Var, b: &Var) -> Answer<Var> {
    require!(
        a.rank() == 3 && b.rank() == 3 && a.shape()[0] == b.shape()[0],
        "{a} and {b} are not equal batches of matrices"
    );
    a.matmul(b)
}

fn addmm(c: &Call) -> Answer<Var> {
    let (a, b) = (c.tensor("mat1")?, c.tensor("mat2")?);
    require!(a.rank() == 2 && b.rank() == 2, "{a} and {b} must be matrices");
    with_addend(c, a.matmul(&b)?)
}

fn with_addend(c: &Call, product: Var) -> Answer<Var> {
    let input = c.tensor("input")?;
    input.require_type_of(&product)?;
    // A factor of zero also discards NaN and infinity.
    let scaled = |x: Var, factor: f64| if factor == 0.0 { x.keep(&|_| false) } else { x.scale(factor) };
    let product = scaled(product, c.get_or("alpha", 1.0)?)?;
    product.add(&scaled(input.expand(product.shape())?, c.get_or("beta", 1.0)?)?)
}
