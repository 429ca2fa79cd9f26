"""Validates specs with a real JSON Schema validator: schema.py NNPARITY SPEC..."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import yaml

schema = json.loads(subprocess.check_output([sys.argv[1], "schema"]))
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)


def errors(text):
    # JSON makes every key a string, as an editor does.
    documents = json.loads(json.dumps(list(yaml.safe_load_all(text))))
    found = [error for document in documents for error in validator.iter_errors(document)]
    return [f"{error.json_path}: {error.message}" for error in found]


for slip in ["has_party: false", "dtype: f17", "inputs: [{shape: [2], sdt: 1}]", "no_grad: maybe"]:
    assert errors(f"- {{module_name: ReLU, {slip}}}"), f"the schema accepts {slip}"
wrong = [f"{path}: {error}" for path in sys.argv[2:] for error in errors(Path(path).read_bytes())]
assert sys.argv[2:] and not wrong, "\n".join(wrong)
