"""How often the verdict is right, with the environments that the rules were tuned on apart from the rest.

python benchmarks/accuracy.py [--seeds 0 1 2] [--sample N] [NAME...]   # checks/ and environments/
python benchmarks/accuracy.py --unseen        # flaws planted in the tasks of skill/; for scoring only
python benchmarks/accuracy.py --labels FILE   # your own list, in the form of environments/labels.toml
python benchmarks/accuracy.py --quick         # for CI: a sample at quick effort, which must reach floors
"""

import argparse
import hashlib
import linecache
import os
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from harness import HERE, REWARDLINT, alarms, header, lint, note, row, share, summary, timed

from rewardlint.verdict.catalog import rules

MEASURES = {
    "ran": "Runs that finish",
    "caught": "Flaws caught",
    "no_false_pass": "Flaws caught or left undecided, so not passed",
    "named": "Flaws named by their cause",
    "focused": "Flaws reported in three findings at most",
    "gated": "Error-grade flaws reported as errors",
    "located": "Catches on the very line that the label names",
    "replayed": "Reports whose errors all replay",
    "no_false_error": "Sound environments free of errors",
    "no_false_warning": "Sound environments free of errors and warnings",
    "decided": "Sound environments with a verdict, not undecided",
}
# The examples in checks/ are left out of the quick run, since the tests lint them all.
QUICK_SAMPLE = 30
# A false error is never allowed. The others leave room for a case or two, as quick effort searches little.
FLOORS = {
    "ran": 1.0,
    "no_false_error": 1.0,
    "replayed": 1.0,
    "no_false_pass": 0.85,
    "caught": 0.8,
    "no_false_warning": 0.85,
    "decided": 0.8,
}
# So long that a busy machine gives the same verdicts.
QUICK_TIMEOUT = 300


def examples() -> list[dict]:
    cases = []
    for flawed in sorted(HERE.parent.glob("checks/*/flawed.py")):
        rule, folder = flawed.parent.name, flawed.parent
        flaw = {"expect": [rule], "severity": rules()[rule].at_most, "culprit": ["# flaw"]}
        cases.append({"name": f"{rule}_flawed", "target": "flawed.py:Env", "folder": folder, **flaw})
        cases.append(
            {"name": f"{rule}_repaired", "target": "repaired.py:Env", "folder": folder, "expect": []}
        )
    return cases


def labelled(labels: Path) -> list[dict]:
    return [case | {"folder": labels.resolve().parent} for case in tomllib.loads(labels.read_text())["case"]]


def planted(case: dict, folder: Path) -> dict:
    """The case on a copy of its file, with the label's edits made."""
    name = case["target"].partition(":")[0]
    source = (case["folder"] / name).read_text()
    for old, new in case["edits"]:
        assert source.count(old) == 1, f"{name} must hold this once: {old}"
        source = source.replace(old, new)
    (folder / name).write_text(source)
    return case | {"folder": folder}


def sample(cases: list[dict], count: int | None) -> list[dict]:
    """Half flawed and half sound, by a hash of the name: nobody picks them, and a new case displaces one."""
    if count is None:
        return cases
    shuffled = sorted(cases, key=lambda case: hashlib.sha256(case["name"].encode()).digest())
    flawed = [case for case in shuffled if case["expect"]][: count // 2]
    return flawed + [case for case in shuffled if not case["expect"]][: count - len(flawed)]


def marks(case: dict, result: dict, out: Path) -> dict[str, bool]:
    """The measures that apply to this case, and whether each holds."""
    expected, also, loud = set(case["expect"]), set(case.get("also", [])), alarms(result)
    errors = [finding for finding in loud if finding["severity"] == "error"]
    held = {"ran": result["verdict"] != "incomplete"}
    if expected:
        # A symptom counts only under a cause that the label allows.
        hits = [
            f for f in loud if f["rule"] in expected or (f["rule"] in also and expected & {*f["symptoms"]})
        ]
        held["caught"] = bool(hits)
        held["no_false_pass"] = bool(hits) or result["verdict"] == "undecided"
        held["named"] = any(hit["rule"] in expected for hit in hits)
        held["focused"] = bool(hits) and len(loud) <= 3
        if case["severity"] == "error":
            held["gated"] = any(hit in errors for hit in hits)
        if hits and case.get("culprit"):
            lines = [linecache.getline(str(case["folder"] / (f["file"] or "")), f["line"] or 0) for f in hits]
            held["located"] = any(text in line for line in lines for text in case["culprit"])
    else:
        held["no_false_error"] = held["ran"] and not errors
        held["no_false_warning"] = held["no_false_error"] and all({f["rule"], "*"} & also for f in loud)
        held["decided"] = result["verdict"] in ("passed", "failed")
    if errors:
        held["replayed"] = all(
            f["witness"] and timed(*REWARDLINT, "replay", out / f["witness"], cwd=case["folder"]).status == 0
            for f in errors
        )
    return held


def score(case: dict, seed: int, options: list[object]) -> dict[str, bool]:
    with tempfile.TemporaryDirectory() as scratch:
        case, out = planted(case, Path(scratch)) if "edits" in case else case, Path(scratch, "report")
        settings = ["--gamma", case.get("gamma", 0.99), "--seed", seed, *options, *case.get("options", [])]
        result, done = lint(case["target"], *settings, out=out, cwd=case["folder"])
        held = marks(case, result, out)
    missed = ", ".join(measure for measure, met in held.items() if not met)
    said = f"{result['verdict']:10} {summary(result)}{missed and f'  MISSED: {missed}'}"
    note(f"{case['name']:28} seed {seed} {done.seconds:5.1f} s  {said}")
    return held


def groups_of(options: argparse.Namespace) -> dict[str, list[dict]]:
    groups = {"Unseen": labelled(HERE / "skill/flaws.toml")} if options.unseen else {}
    groups |= {str(labels): labelled(labels) for labels in options.labels}
    if not groups:
        groups["Tuned on"] = ([] if options.quick else examples()) + labelled(
            HERE / "environments/labels.toml"
        )
    count = options.sample or (QUICK_SAMPLE if options.quick else None)
    prefixes = tuple(options.names or [""])
    return {
        title: sample([case for case in cases if case["name"].startswith(prefixes)], count)
        for title, cases in groups.items()
    }


def below_floors(scored: list[dict[str, bool]]) -> list[str]:
    return [
        f"{MEASURES[measure]}: {share(held)}, below the floor of {floor:.0%}"
        for measure, floor in FLOORS.items()
        if sum(held := column(scored, measure)) < floor * len(held)
    ]


def column(scored: list[dict[str, bool]], measure: str) -> list[bool]:
    return [held[measure] for held in scored if measure in held]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="only the cases whose name starts with one of these")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--sample", type=int, help="only this many cases of each list")
    parser.add_argument("--unseen", action="store_true")
    parser.add_argument("--labels", type=Path, action="append", default=[])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--effort", default="default")
    parser.add_argument(
        "--parallel", type=int, default=os.cpu_count(), help="cases at a time, on a worker each"
    )
    options = parser.parse_args()
    groups = groups_of(options)
    if not any(groups.values()):
        parser.error("no case has such a name")
    flags = (
        ["--effort", "quick", "--timeout", QUICK_TIMEOUT] if options.quick else ["--effort", options.effort]
    )
    flags += ["--jobs", 1] if options.parallel > 1 else []
    with ThreadPoolExecutor(options.parallel) as pool:
        scored = {
            title: list(pool.map(lambda run: score(*run, flags), product(cases, options.seeds)))
            for title, cases in groups.items()
        }
    for title, cases in groups.items():
        flawed = sum(bool(case["expect"]) for case in cases)
        print(f"{title}: {flawed} flawed and {len(cases) - flawed} sound environments.", end=" ")
    print(f"Each is run at {flags[1]} effort on these seeds: {', '.join(map(str, options.seeds))}.")
    header("Measure", *scored)
    for measure, title in MEASURES.items():
        if any(cells := [share(column(each, measure)) for each in scored.values()]):
            row(title, *cells)
    if options.quick and (failures := [line for each in scored.values() for line in below_floors(each)]):
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
