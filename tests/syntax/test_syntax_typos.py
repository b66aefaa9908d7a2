"""The search against a table of typos, one a line."""

import re
from pathlib import Path

import pytest

from heal_action.core.evidence import Confidence
from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.project_style import ProjectStyle
from heal_action.search.syntax.ranking import rank

TABLE = Path(__file__).with_name("typos.txt").read_text(encoding="utf-8")
ROWS = re.findall(r"^(.*)  ([⇒⇢])  (.*)$", TABLE.partition("\n")[2], re.MULTILINE)


def unfolded(cell):
    return cell.replace("⏎", "\n").replace("⇥", "\t") + "\n"


@pytest.mark.parametrize(("broken", "arrow", "repaired"), ROWS, ids=[row[0] for row in ROWS])
def test_typo(broken, arrow, repaired):
    best = rank(unfolded(broken), Grammar(), ProjectStyle(unfolded(broken)))[0]

    assert best.text == unfolded(repaired)
    assert (best.confidence is Confidence.GUESS) == (arrow == "⇢")


@pytest.mark.parametrize("repaired", [row[2] for row in ROWS])
def test_valid_code_has_no_candidates(repaired):
    assert rank(unfolded(repaired), Grammar(), ProjectStyle("")) == []
