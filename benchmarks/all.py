"""Run every benchmark, one after another: python benchmarks/all.py --data FOLDER

FOLDER holds CSV tables whose last column is "label", and in its folder "regression" tables whose
last column is a number. The whole run takes about an hour.
"""

import shlex
import subprocess
import sys
from pathlib import Path

from _measuring import options_parser


def commands(data: str) -> list[list[str]]:
    tightness = ["tightness.py", "--data", data, "--jobs", "2"]
    text = ["text.py", "--data", f"{data}/text"]
    return [
        tightness,
        [*tightness, "--first-seed", "5"],
        *([*tightness, "--scenario", name] for name in ("small", "large", "blanked", "thinned")),
        *(
            [*tightness, "--method", name]
            for name in ("compression", "refit", "progressive", "rules")
        ),
        ["tightness.py", "--jobs", "2"],
        ["learner_scale.py"],
        ["learner_scale.py", "--shape", "1000000", "20", "2"],
        ["regression.py", "--data", f"{data}/regression"],
        ["regression.py", "--generated"],
        ["regression.py", "--long", "1000000"],
        ["members.py", "--data", data],
        text,
        [*text, "--encoder", "Xenova/all-MiniLM-L6-v2"],
        [*text, "--long"],
        ["threshold.py"],
        ["abstention.py"],
        ["rule_bounds.py", "--data", data],
        ["rule_search.py", "--data", data],
        ["dimensions.py", "--times", "21"],
        ["dimensions.py", "--large"],
        ["decisions.py"],
        ["rademacher.py"],
        ["uniform_bounds.py"],
        ["margins.py"],
        ["audit.py"],
        ["monitor.py"],
        ["growth.py"],
        ["startup.py"],
    ]


def main() -> int:
    parser = options_parser(__doc__)
    parser.add_argument("--data", required=True, metavar="FOLDER")
    failures = 0
    for script, *arguments in commands(parser.parse_args().data):
        print(f"\n## {shlex.join([script, *arguments])}\n", flush=True)
        failures += (
            subprocess.call([sys.executable, Path(__file__).with_name(script), *arguments]) != 0
        )
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
