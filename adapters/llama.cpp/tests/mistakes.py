"""Each mistake of a converter must fail at each precision, and be named. Takes nnparity and the side."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CAUSES = {
    "unpermuted": r"layers\.0\.self_attn\.q_proj\.weight` .*RoPE's other pairing",
    "swapped": r"gate_proj\.weight` and `.*up_proj\.weight` are swapped",
    "base": r"`rope_theta` is taken as 20000",
    "large": r"layers\.1\.self_attn\.o_proj\.weight` is multiplied by 1\.[12]",
}

nnparity, side = sys.argv[1:]
wrong = 0
for mistake, cause in CAUSES.items():
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [
            nnparity,
            "run",
            HERE.parent / "miniatures.yaml",
            "--subject",
            side,
            "--filter",
            "_long_cached",
        ]
        variables = {"NNPARITY_CONVERTER": str(HERE / "wrong_converter.py"), "MISTAKE": mistake}
        subprocess.run(
            [*command, "--report-json", report], env=os.environ | variables, stdout=subprocess.DEVNULL
        )
        cases = json.loads(report.read_bytes())["cases"]
    assert len(cases) == 5
    for case in cases:
        print(mistake, case["name"], case["status"], case["cause"], sep=" | ")
        wrong += case["status"] != "mismatch" or not re.search(cause, case["cause"] or "")
sys.exit(f"{wrong} cases passed, or got another cause" if wrong else 0)
