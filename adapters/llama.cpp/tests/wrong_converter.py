"""The converter with the mistake that MISTAKE names."""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import convert

given, mistake = convert.arguments(), os.environ["MISTAKE"]
config = json.loads((given.checkpoint / "config.json").read_bytes())
if mistake == "unpermuted":
    convert.in_pairs = lambda weight, size: weight
weights = convert.for_ggml(convert.read_weights(given.checkpoint), config)
if mistake == "swapped":
    for gate in [name for name in weights if "ffn_gate" in name]:
        up = gate.replace("gate", "up")
        weights[gate], weights[up] = weights[up], weights[gate]
if mistake == "base":
    config["rope_theta"] *= 2
if mistake == "large":
    weights["blk.1.attn_output.weight"] = weights["blk.1.attn_output.weight"] * 1.2
convert.save(weights, config, given)
