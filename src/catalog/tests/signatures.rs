//! Every signature against `inspect.signature`.

use std::process::Command;

use serde_json::{Value as Json, json};

use super::*;

fn described(parameter: &Parameter) -> Json {
    let plain = |value: &Value| serde_json::from_str::<Json>(&value.to_string()).unwrap();
    let default = parameter.default.iter().map(|default| match default {
        Value::Tuple(items) => items.iter().map(plain).collect(),
        other => plain(other),
    });
    json!([parameter.name, default.collect::<Vec<_>>(), parameter.keyword_only])
}

#[test]
#[ignore = "needs PyTorch"]
fn signatures_and_defaults_are_pytorchs() {
    let python = std::env::var_os("NNPARITY_PYTHON").unwrap_or("python3".into());
    let names = entries().iter().map(|entry| entry.name);
    let printed =
        Command::new(python).args(["-c", include_str!("signatures.py")]).args(names).output().unwrap();
    assert!(printed.status.success(), "{}", String::from_utf8_lossy(&printed.stderr));
    let theirs: Vec<[Option<Vec<Json>>; 2]> = serde_json::from_slice(&printed.stdout).unwrap();

    let mut compared = 0;
    for (entry, theirs) in entries().iter().zip(theirs) {
        for (ours, theirs) in [&entry.constructor, &entry.call].into_iter().zip(theirs) {
            let Some(theirs) = theirs else { continue };
            assert_eq!(ours.parameters().iter().map(described).collect::<Vec<_>>(), theirs, "{}", entry.name);
            compared += 1;
        }
    }
    assert!(compared > 340, "only {compared} signatures were compared");
}
