"""Prints how near to their limits the passing cases of some JSON reports came, by the type in their names."""

import json
import sys
from pathlib import Path


def main() -> None:
    ratios: dict[str, list[float]] = {dtype: [] for dtype in ("f32", "c64", "f16", "bf16")}
    redrawn = 0
    for path in sys.argv[1:]:
        for case in json.loads(Path(path).read_text())["cases"]:
            redrawn += any(note.startswith("this is draw") for note in case["notes"])
            for dtype in ratios.keys() & case["name"].split("_"):
                ratios[dtype].append(case["error_ratio"])
    print("| Type | Runs | Median | 99th percentile | Largest |\n|---|--:|--:|--:|--:|")
    for dtype, found in ratios.items():
        ranked = sorted(found)
        shares = " | ".join(f"{ranked[int(share * (len(ranked) - 1))]:.2f}" for share in (0.5, 0.99, 1))
        print(f"| `{dtype}` | {len(ranked):,} | {shares} |")
    print(f"{redrawn} runs were drawn again")


if __name__ == "__main__":
    main()
