import argparse
import ast
import random
import re
import textwrap
import warnings
from pathlib import Path

import pytest

from heal_action.core.evidence import Confidence
from heal_action.search.syntax import outline, search
from heal_action.search.syntax.foreign import placeholder
from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.project_style import Corpus, ProjectStyle
from heal_action.search.syntax.ranking import rank


def candidates(text, committed="", others=(), grammar=None):
    return rank(text, grammar or Grammar(), ProjectStyle(text, committed, Corpus(lambda: others)))


def long_file(methods=750):
    return "class Shop:\n" + "".join(
        f"    def price_{n}(self, item):\n        net = self.lookup(item, {n})\n        return round(net, 2)\n\n"
        for n in range(methods)
    )


def test_the_only_candidate_is_sure_and_a_leading_one_likely():
    assert candidates("if ready\n    go()\n")[0].confidence is Confidence.SURE
    first, second, *_ = candidates("show(len(name, size)\n")
    assert (first.text, first.confidence) == ("show(len(name), size)\n", Confidence.LIKELY)
    assert second.confidence is Confidence.GUESS


def test_the_usual_place_alone_does_not_settle_a_bracket():
    first = candidates("show(find(name, size)\n")[0]
    assert (first.text, first.confidence) == ("show(find(name, size))\n", Confidence.GUESS)
    assert "`show(find(name), size)`" in first.reason


@pytest.mark.parametrize(
    ("broken", "evidence"),
    [
        ("go(a b)\n", {"committed": "go(a, b)\n"}),
        ("go(a b)\n", {"others": ["def go(a, b):\n    pass\n"]}),
        ("if m = find(a):\n    go()\n", {"committed": "if m == find(a):\n    stop()\n"}),
        ("print a\n", {"others": ["a = 1\n"]}),
    ],
)
def test_evidence_settles_a_second_reading(broken, evidence):
    assert candidates(broken)[0].confidence is Confidence.GUESS
    assert candidates(broken, **evidence)[0].confidence is not Confidence.GUESS


@pytest.mark.parametrize("line", ["lazy import json", "lazy from a import b", "a = [*b for b in c]", 'a = t"{b}"'])
def test_newer_syntax_after_a_typo_is_not_bent(line):
    assert candidates(f"if a\n    go()\n{line}\n", grammar=Grammar(version=(3, 11))) == []


@pytest.mark.parametrize("blank", ["{{ name }}", "{{ a.b | upper }}", "{% if a %}", "${a}", "<%= a %>", "%(a)s", "@A@"])
def test_a_placeholder_counts_only_in_code(blank):
    assert placeholder(f"a = {blank}\n")[0] == blank
    assert not placeholder(f"a = '{blank}'  # {blank}\n")


def test_a_line_that_cuts_off_an_else_goes_back_into_its_block():
    valid = "def f(p):\n    if p:\n        p.pop()\n        p.sort()\n    else:\n        p = []\n    return p\n"
    broken = valid.replace("    p.sort()", "p.sort()")

    best = candidates(broken)[0]
    assert best.text == valid
    assert best.confidence is not Confidence.GUESS
    assert candidates(broken.replace("p.pop()", "return p"))[0].confidence is Confidence.GUESS


def test_close_candidates_are_guesses():
    first = candidates("sizes = [[1, 2, 3]\n")[0]
    assert first.confidence is Confidence.GUESS
    assert "another repair" in first.reason


@pytest.mark.parametrize(
    "evidence",
    [
        {"others": ["def find(name):\n    return name\n"]},
        {"others": ["class find:\n    def __init__(self, name):\n        pass\n"]},
        {"others": ["keep(find(name), size)\n"]},
        {"committed": "show(find(name), size)\n"},
    ],
)
def test_the_project_outranks_the_usual_typo(evidence):
    best = candidates("show(find(name, size)\n", **evidence)[0]
    assert best.text == "show(find(name), size)\n"
    assert best.confidence is not Confidence.GUESS


def test_history_does_not_undo_the_authors_change():
    best = candidates("show(find(name), size, colour\n", committed="show(find(name), size)\n")[0]
    assert best.text == "show(find(name), size, colour)\n"


def test_the_reason_names_the_evidence():
    assert "`len`" in candidates("show(len(items, 3)\n")[0].reason


def test_candidates_that_differ_only_in_formatting_count_once():
    best = candidates("sizes = (1, 2\n")[0]
    assert (best.text, best.confidence) == ("sizes = (1, 2)\n", Confidence.SURE)
    trees = [ast.dump(ast.parse(candidate.text)) for candidate in candidates("total = ((a + b)\n")]
    assert len(trees) == len(set(trees))


def test_a_long_file_costs_little_more_than_reading_it():
    valid, grammar = long_file(), Grammar()
    broken = valid.replace("(item, 400)", "(item, 400").replace("price_700(self, item):", "price_700(self, item)")

    assert candidates(broken, grammar=grammar)[0].text == valid
    assert grammar.work < 15 * len(valid)


def test_a_typo_in_a_long_literal():
    valid = "RATES = {\n" + "".join(f'    "c{n}": ({n}, [1, 2]),\n' for n in range(400)) + "}\n"
    for typo in ("(200, [1, 2],", "(200, [1, 2),", "(200, [1, 2])", "(200, [1, 2])),", "200, [1, 2]),"):
        assert candidates(valid.replace("(200, [1, 2]),", typo))[0].text == valid, typo


def test_a_whole_python_2_file():
    old = "".join(f"def show_{n}(x):\n    print 'row {n}', x\n\n" for n in range(150))
    best = candidates(old)[0]
    assert best.text == re.sub(r"print (.*)", r"print(\1)", old)
    assert best.confidence is not Confidence.GUESS
    assert best.summary == "Call `print` as a function (150 times)"


def test_work_is_bounded(monkeypatch):
    monkeypatch.setattr(search, "MAX_FILE_WORK", 50_000)
    grammar = Grammar()
    assert candidates("".join(f"go(a{n} b, [c{n}, d)\n" for n in range(500)), grammar=grammar) == []
    assert grammar.work < 200_000


@pytest.mark.parametrize("text", ["(" * 5000, "x = " + "[" * 300 + "]" * 299, "'" * 1001, "\\", "\f", "@", "a " * 5000])
def test_absurd_text_is_survived(text):
    for candidate in candidates(text):
        compile(candidate.text, "x", "exec")


def test_real_code_has_no_fault():
    assert isinstance(outline.read(Path(argparse.__file__).read_text(encoding="utf-8"), Grammar()), list)


def test_random_damage_loses_no_word_and_every_candidate_compiles():
    valid = Path(textwrap.__file__).read_text(encoding="utf-8")
    valid, chance = valid[valid.index("def dedent") :], random.Random(1)
    marks = [match.start() for match in re.finditer(r"[^\w\s]", valid)]
    repaired = 0
    for at in chance.sample(marks, 80):
        broken = valid[:at] + chance.choice(["", "", *"()[]:,'\"="]) + valid[at + 1 :]
        for candidate in candidates(broken):
            with warnings.catch_warnings(action="ignore"):
                compile(candidate.text, "x", "exec")
            if candidate.confidence is not Confidence.GUESS:
                repaired += 1
                assert re.findall(r"\w+", candidate.text) == re.findall(r"\w+", broken)
    assert repaired > 12
