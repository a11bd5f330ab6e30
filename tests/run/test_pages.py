"""The pages under checks/."""

import re
import runpy
from pathlib import Path

from rewardlint.verdict.catalog import rules

CHECKS = Path(__file__).parents[2] / "checks"
PAGES = runpy.run_path(str(CHECKS / "pages.py"))["pages"]()


def test_the_committed_pages_are_current():
    stale = [
        str(path.relative_to(CHECKS.parent))
        for path, text in PAGES.items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    ]
    assert not stale, f"Run `python checks/pages.py` to regenerate {', '.join(stale)}."


def test_there_is_a_folder_for_each_rule_and_no_other():
    assert {path.parent.name for path in CHECKS.glob("*/flawed.py")} == set(rules())


def test_every_link_leads_to_a_file():
    links = [path.parent / link for path, text in PAGES.items() for link in re.findall(r"]\((\S+?)\)", text)]
    assert len(links) >= 4 * len(rules())
    assert [link for link in links if not link.is_file()] == []
