"""Syntax repairs through the whole product."""

import shutil
import sys
from pathlib import Path

import pytest

STATIC = ("fix", "--no-run", "--only", "syntax")


def other_python(*versions):
    """Looked up before the tests' own `PATH` is in place."""
    for version in versions:
        if found := sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python")):
            return str(found[0])
    return next(
        filter(None, (shutil.which(f"python{version}", path="/usr/bin:/usr/local/bin") for version in versions)), None
    )


NEWER, OLDER = other_python("3.14", "3.13", "3.12"), other_python("3.9")


@pytest.mark.parametrize(
    ("broken", "repaired"),
    [
        (b"if a\r\n\tb = [\r\n\t\t1,\r\nc = 2\r\n", b"if a:\r\n\tb = [\r\n\t\t1,\r\n\t]\r\nc = 2\r\n"),
        (b"a = 1\r\nif a\n    b = 2\r\nif b\r\n    c = 3", b"a = 1\r\nif a:\n    b = 2\r\nif b:\r\n    c = 3"),
        ("\ufeffé = len('茶🍵'  # thé\n".encode(), "\ufeffé = len('茶🍵')  # thé\n".encode()),
        (b"if a\r    if b\r\n        c\n", b"if a:\r    if b:\r\n        c\n"),
        (
            b"#!/bin/python\n# coding=sjis\nif '\x93\xfa'\n b # \x93\xfaa",
            b"#!/bin/python\n# coding=sjis\nif '\x93\xfa':\n b # \x93\xfaa",
        ),
        (b"# coding: latin-1\nprint 'th\xe9'\n", b"# coding: latin-1\nprint('th\xe9')\n"),
        ("if a:\n\u00a0\u00a0\u00a0\u00a0b =\u200b 1\n".encode(), b"if a:\n    b = 1\n"),
    ],
)
def test_bytes_outside_the_edit_stay(repo, broken, repaired):
    repo.commit()
    repo.write({"shop.py": broken})

    assert repo.heal(*STATIC).status == 0
    assert (repo.root / "shop.py").read_bytes() == repaired


def test_tests_overrule_the_leading_candidate(repo):
    check = "from shop import total\nassert total(max, lambda a, b=0: a + b) == 5\n"
    repo.commit({"shop.py": "", "check.py": check})
    repo.write({"shop.py": "def total(pick, add):\n    return add(pick([1, 2], 3)\n"})

    outcome = repo.heal("fix", "--run", "python check.py", "--apply-suggestions")

    assert outcome.status == 0, outcome.output
    assert "add(pick([1, 2]), 3)" in repo.read("shop.py")


def test_a_file_outside_the_scope_is_repaired_where_the_traceback_points(repo):
    repo.commit({"shop.py": "def total()\n    return 1\n"})
    repo.write({"main.py": "import shop\n\nshop.total()\n"})

    assert repo.heal("run", "main.py").status == 0
    assert repo.read("shop.py") == "def total():\n    return 1\n"


def test_absurd_nesting_is_explained(repo):
    repo.commit()
    repo.write({"deep.py": "a = " + "[" * 500 + "]" * 499 + "\n"})
    before = repo.snapshot()

    outcome = repo.heal(*STATIC)

    assert (outcome.status, repo.snapshot()) == (1, before)
    assert "nested more deeply" in outcome.output


NEW_SYNTAX = """\
type Row = list[int]
def first[T](rows: list[T]) -> T{colon}
    print(f"{{rows["a"]}} {{", ".join(rows)}} {{rows[")"]}}")
    return rows[0]
"""


@pytest.mark.skipif(not NEWER, reason="needs Python 3.12 or later")
def test_what_a_newer_python_accepts_is_left_alone(repo):
    repo.commit()
    repo.write({"shop.py": NEW_SYNTAX.format(colon="")})

    outcome = repo.heal(*STATIC, "--python", NEWER)

    assert outcome.status == 0, outcome.output
    assert repo.read("shop.py") == NEW_SYNTAX.format(colon=":")


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="needs a Python without type parameters")
@pytest.mark.parametrize("typo", ["", "if a\n    b = 1\n"])
def test_syntax_too_new_for_every_python_is_not_a_typo(repo, typo):
    repo.commit()
    repo.write({"shop.py": typo + "def first[T](rows: list[T]) -> T:\n    return rows[0]\n"})
    before = repo.snapshot()

    outcome = repo.heal(*STATIC, "--apply-suggestions")

    assert (outcome.status, repo.snapshot()) == (1, before)
    assert typo or "3.12" in outcome.output


@pytest.mark.skipif(not OLDER, reason="needs Python 3.9")
def test_an_older_python_gets_repairs_and_an_explanation(repo):
    matching = "match 1:\n    case 1:\n        pass\n"
    repo.commit()
    repo.write({"new.py": matching, "typo.py": "if 1\n    pass\n"})

    outcome = repo.heal(*STATIC, "--apply-suggestions", "--python", OLDER)

    assert (repo.read("new.py"), repo.read("typo.py")) == (matching, "if 1:\n    pass\n")
    assert "3.10" in outcome.output
