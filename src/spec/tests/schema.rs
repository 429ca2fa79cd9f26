//! The schema is held against the reader. `.ci/full` also validates every spec with it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{cases, read, relu_with};
use crate::spec::fields::{CPP_SOURCE, KEYS};
use crate::spec::schema;
use crate::value::{DType, Layout};

fn keys(definition: &Value) -> BTreeSet<&str> {
    definition["properties"].as_object().unwrap().keys().map(String::as_str).collect()
}

/// The names that the reader offers when it refuses one that is near none of them.
fn offered_by_reader(spec: &str) -> Vec<String> {
    let message = read(spec).errors.remove(0).message;
    let (_, names) = message.split_once("use one of: ").unwrap_or_else(|| panic!("{message}"));
    names.split(", ").map(str::to_owned).collect()
}

#[test]
fn has_the_readers_keys_each_with_a_description() {
    let definitions = &schema()["definitions"];
    let mut of_a_case = keys(&definitions["case"]);
    assert!(
        definitions["case"]["patternProperties"]["^constructor$"].is_object()
            && of_a_case.insert("constructor")
    );
    assert_eq!(of_a_case, KEYS.into_iter().chain(CPP_SOURCE).collect());
    let places = [
        ("document", "{qqqqqq: 1}".to_owned()),
        ("step", relu_with("steps: [{qqqqqq: 1}]")),
        ("state_rule", relu_with("state_map: {a: {qqqqqq: 1}}")),
        ("expect", relu_with("expect: {qqqqqq: 1}")),
        ("tolerance", relu_with("tolerance: {qqqqqq: 1}")),
        ("only_with", relu_with("only_with: {qqqqqq: 1}")),
        ("lower", relu_with("lower: {qqqqqq: 1}")),
        ("inner_module", relu_with("inputs: [{module_name: ReLU, qqqqqq: 1}]")),
        ("tensor", relu_with("inputs: [{shape: [1], qqqqqq: 1}]")),
        ("transform", relu_with("inputs: [{shape: [1], then: [{qqqqqq: 1}]}]")),
    ];
    for (name, spec) in &places {
        assert_eq!(keys(&definitions[name]), offered_by_reader(spec).iter().map(String::as_str).collect());
    }
    for (name, definition) in definitions.as_object().unwrap() {
        let is_checked = name == "case" || places.iter().any(|(place, _)| place == name);
        assert_eq!(definition["additionalProperties"] == false, is_checked, "{name}");
        for (key, property) in definition["properties"].as_object().into_iter().flatten() {
            assert!(property["description"].is_string(), "{name}.{key}");
        }
    }
}

#[test]
fn offers_the_readers_choices() {
    let definitions = &schema()["definitions"];
    let choices = |pointer: &str| -> Vec<String> {
        serde_json::from_value(definitions.pointer(pointer).unwrap()["enum"].clone()).unwrap()
    };
    assert_eq!(choices("/mode"), offered_by_reader(&relu_with("mode: qqqqqq")));
    assert_eq!(choices("/layout"), Layout::ALL.map(Layout::name));
    assert_eq!(
        choices("/case/properties/state/anyOf/0/anyOf/0"),
        offered_by_reader(&relu_with("state: qqqqqq"))
    );
    let fills = offered_by_reader(&relu_with("inputs: [{shape: [1], fill: qqqqqq}]"));
    assert_eq!(choices("/tensor/properties/fill/anyOf/0"), fills[..fills.len() - 1]);

    let names = |dtypes: &[DType]| dtypes.iter().map(DType::to_string).collect::<BTreeSet<_>>();
    let mut dtypes = BTreeSet::from_iter(choices("/floating/anyOf/0"));
    assert_eq!(dtypes, names(&DType::FLOATING));
    dtypes.extend(choices("/tensor/properties/dtype/anyOf/1"));
    assert_eq!(dtypes, names(&DType::ALL));
    for platform in choices("/only_with/properties/platform/anyOf/0") {
        cases(relu_with(&format!("only_with: {{platform: {platform}}}")));
    }
}

#[test]
fn offers_the_catalogs_names_and_keywords() {
    let definitions = &schema()["definitions"];
    let offers = |kind: &str, name: &str| {
        definitions[kind]["anyOf"][0]["enum"].as_array().unwrap().contains(&name.into())
    };
    assert!(offers("module", "Conv2d") && offers("function", "conv2d") && !offers("module", "conv2d"));
    let rules = definitions["case"]["allOf"].as_array().unwrap();
    let linear =
        rules.iter().find(|rule| rule["if"]["properties"]["module_name"]["const"] == "Linear").unwrap();
    let options = &linear["then"]["properties"]["options"];
    assert_eq!(keys(options), ["in_features", "out_features", "bias", "dtype"].into());
}
