//! A JSON Schema of specs, for editors: `schema.yaml`, with the catalog's names and keywords.

use serde_json::{Map, Value, json};

use super::fields::CPP_SOURCE;
use super::yaml;
use crate::catalog::{self, Entry, Parameter};
use crate::value::Kind;

pub(crate) fn schema() -> Value {
    let mut schema = yaml::to_json(include_str!("schema.yaml")).expect("the schema is valid YAML");
    let definitions = &mut schema["definitions"];
    for (key, kind) in [("module", Kind::Module), ("function", Kind::Function)] {
        let entries = catalog::entries().iter().filter(|entry| entry.kind == kind);
        // Any other name may be the user's own.
        definitions[key] = json!({"anyOf": [{"enum": entries.map(|entry| entry.name).collect::<Vec<_>>()}, {"type": "string"}]});
    }
    let case = &mut definitions["case"];
    for (_, property) in case["properties"].as_object_mut().into_iter().flatten() {
        allow_null(property);
    }
    // yaml-language-server 1.25 stops listing keys at one that every JavaScript object has.
    let constructor = case["properties"].as_object_mut().and_then(|keys| keys.shift_remove("constructor"));
    case["patternProperties"]["^constructor$"] = constructor.into();
    for key in CPP_SOURCE {
        case["properties"][key] = json!({"description": "C++ source is ignored", "doNotSuggest": true});
    }
    case["allOf"] = catalog::entries().iter().filter_map(keywords).collect();
    schema
}

/// `null` drops a default.
fn allow_null(property: &mut Value) {
    let description = property.as_object_mut().and_then(|keys| keys.shift_remove("description"));
    *property =
        json!({"description": description, "anyOf": [property.take(), {"$ref": "#/definitions/none"}]});
}

/// Offers an entry's keywords wherever a case that names it takes them.
fn keywords(entry: &Entry) -> Option<Value> {
    let (key, places): (_, &[_]) = match entry.kind {
        Kind::Function => ("functional_name", &[("kwargs|options|matrix", &entry.call)]),
        _ => (
            "module_name",
            &[
                ("constructor_args|constructor_kwargs|options|matrix", &entry.constructor),
                ("kwargs", &entry.call),
            ],
        ),
    };
    let mut properties = Map::new();
    for (keys, signature) in places {
        let offered = signature.parameters().iter().filter(|parameter| is_offered(parameter));
        let offered: Map<_, _> =
            offered.map(|parameter| (parameter.name.to_owned(), described(parameter))).collect();
        for key in keys.split('|').filter(|_| !offered.is_empty()) {
            properties.insert(key.to_owned(), json!({"properties": offered}));
        }
    }
    let names_it = json!({"required": [key], "properties": {key: {"const": entry.name}}});
    (!properties.is_empty()).then(|| json!({"if": names_it, "then": {"properties": properties}}))
}

fn is_offered(parameter: &Parameter) -> bool {
    !parameter.deprecated
        && !parameter.name.starts_with('_')
        && !["device", "input"].contains(&parameter.name)
}

fn described(parameter: &Parameter) -> Value {
    let default = parameter.default.as_ref().map(|default| format!("Default: {default}"));
    json!({"description": default.as_deref().unwrap_or("Required")})
}
