"""How often the verdict is right, on the example pairs in checks/ and the environments in environments/.

python benchmarks/accuracy.py [--effort quick] [--seed N] [NAME...]
"""

import argparse
import linecache
import tempfile
import tomllib
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import rewardlint
from rewardlint.evidence.report import Result
from rewardlint.verdict.catalog import rules

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "checks"


def labelled() -> list[dict]:
    cases = []
    for folder in sorted(path.parent for path in EXAMPLES.glob("*/flawed.py")):
        rule = folder.name
        flaw = {
            "expect": [rule],
            "severity": rules()[rule].at_most,
            "culprit": ["# flaw"],
        }
        cases.append({"name": f"{rule} flawed", "target": f"{folder / 'flawed.py'}:Env", **flaw})
        cases.append({"name": f"{rule} repaired", "target": f"{folder / 'repaired.py'}:Env", "expect": []})
    return cases + tomllib.loads((HERE / "environments/labels.toml").read_text())["case"]


def marks(case: dict, result: Result, out: Path) -> dict[str, bool]:
    loud = [finding for finding in result.findings if finding.severity != "note"]
    errors = [finding for finding in loud if finding.severity == "error"]
    held = {}
    if case["expect"]:
        hits = [finding for finding in loud if {finding.rule, *finding.symptoms} & set(case["expect"])]
        held["flaws caught"] = bool(hits)
        held["named by their cause"] = any(finding.rule in case["expect"] for finding in hits)
        held["with three findings at most"] = len(loud) <= 3
        if case["severity"] == "error":
            held["error-grade flaws reported as errors"] = any(finding in errors for finding in hits)
        if hits:
            lines = [linecache.getline(str(Path(hit.file or "").resolve()), hit.line or 0) for hit in hits]
            held["catches on the faulty line"] = any(
                text in line for line in lines for text in case["culprit"]
            )
    else:
        held["sound environments free of errors"] = not errors
        held["sound environments free of warnings"] = all(f.rule in case.get("also", []) for f in loud)
    if errors:
        held["reports whose errors replay"] = all(rewardlint.replay(out / f.witness).holds for f in errors)
    return held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the cases whose name starts with one of these")
    parser.add_argument("--effort", default="default")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    totals = defaultdict(list)
    for case in labelled():
        if options.names and not case["name"].startswith(tuple(options.names)):
            continue
        with tempfile.TemporaryDirectory() as out, chdir(HERE / "environments"):
            settings = {"effort": options.effort, "seed": options.seed, "gamma": case.get("gamma", 0.99)}
            flags = case.get("options", [])
            settings |= {
                flag.removeprefix("--"): value for flag, value in zip(flags[::2], flags[1::2], strict=True)
            }
            [result] = rewardlint.lint(case["target"], config=False, out=out, **settings).results
            held = marks(case, result, Path(out))
        for measure, met in held.items():
            totals[measure].append(met)
        said = " ".join(f"{finding.rule}:{finding.severity}" for finding in result.findings)
        missed = "; ".join(measure for measure, met in held.items() if not met)
        print(
            f"{case['name']:28} {result.seconds:5.1f} s  {said:44} {missed and f'MISSED: {missed}'}",
            flush=True,
        )
    for measure, met in totals.items():
        print(f"{sum(met):3}/{len(met):<3} {measure}")


if __name__ == "__main__":
    main()
