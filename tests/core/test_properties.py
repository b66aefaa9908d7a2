"""Properties that hold for any input. The examples are the same on every run."""

import subprocess

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from heal_action.core.records import Edit
from heal_action.core.redaction import Redactor
from heal_action.execute import tracebacks
from heal_action.project import diffs
from heal_action.project.source import Source, split_lines

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
)

ENCODINGS = {
    "utf-8": (b"", "aé€\u2028\x85𝄞"),
    "utf-8-sig": (b"\xef\xbb\xbf", "aé€\u2028"),
    "latin-1": (b"# coding: latin-1\n", "aé\x85ÿ"),
    "cp1252": (b"# -*- coding: cp1252 -*-\r\n", "aé€"),
    "shift_jis": (b"#!/usr/bin/python\n# coding=shift_jis\n", "a日本語"),
}


@st.composite
def files(draw):
    """A file's head, its encoding, and pieces of text that it can hold."""
    encoding = draw(st.sampled_from(sorted(ENCODINGS)))
    head, letters = ENCODINGS[encoding]
    text = st.lists(st.sampled_from([*letters, " ", "\t", "\x0c", "\n", "\r\n", "\r"]), max_size=15).map("".join)
    return head, encoding.removesuffix("-sig"), draw(st.tuples(text, text, text)), draw(st.text(letters, max_size=5))


@seeded
@given(files())
def test_an_edit_changes_only_its_span(file):
    head, encoding, (before, old, after), new = file
    source = Source("a.py", head + (before + old + after).encode(encoding))
    end = len(source.text) - len(after)

    edited = source.edited([Edit("a.py", end - len(old), end, new)])

    assert edited.data == head + (before + new + after).encode(encoding)


@seeded
@given(st.text("a\r\n\v\f\x1c\x1d\x1e\x85\u2028\u2029", max_size=6))
def test_lines_end_only_where_python_ends_them(text):
    assert split_lines(text) == [line.decode() for line in text.encode().splitlines(keepends=True)]


LINES = st.lists(st.sampled_from(["a", "b", "é", "", " c"]), max_size=12)


@seeded
@given(LINES, LINES, st.sampled_from(["\n", "\r\n", "\r"]))
def test_the_edits_between_two_texts_turn_one_into_the_other(old, new, newline):
    source, wanted = Source("a.py", newline.join([*old, "", ""]).encode()), newline.join(new)

    assert source.edited(diffs.edits_between(source, wanted)).text == wanted


BYTES = st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"c\r\n", b"\r", b"\xff", b"-- x\n"]), max_size=20).map(
    b"".join
)


@settings(seeded, max_examples=60)
@given(BYTES, BYTES)
def test_git_applies_every_patch(repo, old, new):
    repo.write({"a.py": old})

    if patch := diffs.patch("a.py", old, new):
        subprocess.run(["git", "apply", "--whitespace=nowarn"], cwd=repo.root, input=patch, check=True)

    assert (repo.root / "a.py").read_bytes() == new


@settings(seeded, max_examples=12)
@given(files(), st.sampled_from(["\n", "\r\n", "\r"]))
def test_a_repair_is_exact_is_not_repeated_and_can_be_undone(repo, file, newline):
    head, encoding, _, word = file
    good = head + f"WORD = '{word}'{newline}def f(x):{newline}    return x  # {word}".encode(encoding)
    broken = good.replace(b"f(x):", b"f(x)")
    repo.write({"a.py": broken, ".git/heal/healing-log.jsonl": b""})

    assert repo.heal("--no-run").status == 0
    assert (repo.root / "a.py").read_bytes() == good
    assert repo.heal("--no-run").fixes == []
    assert repo.heal("undo").status == 0
    assert (repo.root / "a.py").read_bytes() == broken


PIECES = ['  File "', "a.py", '", line ', "7", "9" * 30, ", in f", "\n", "E   ", "ValueError", ": ", "  | ", "a.py:3: "]
PIECES += ["Traceback (most recent call last):", "During handling of the above", "\x1b[31m", "\0", "\ud800", "name 'x'"]


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_output_can_be_parsed_and_redacted(text):
    failure = tracebacks.parse(text)

    assert failure is None or all(frame.line < 10**9 for frame in failure.frames)
    assert Redactor({"A_TOKEN": "ValueError"})(text).encode().count(b"ValueError") == 0


@pytest.mark.parametrize(
    "text",
    [
        'Traceback (most recent call last):\n  File "a.py", line 3, in f\n    x\n    ^\n'
        "NameError: name 'x' is not defined. Did you mean: 'y'?\n",
        '  File "b.py", line 1, in g\nKeyError: 1\n\n'
        "During handling of the above exception, another exception occurred:"
        '\n\nTraceback (most recent call last):\n  File \x1b[35m"a.py"\x1b[0m, line 3, in f\n'
        "NameError: name 'x' is not defined\n",
        '    | Traceback (most recent call last):\n    |   File "a.py", line 3, in f\n'
        "    | NameError: name 'x' is not defined\n    +------\n",
        "test_a.py:9: in test_f\n    f()\na.py:3: in f\n    x\nE   NameError: name 'x' is not defined\n",
        "    def f():\n>       x\nE       NameError: name 'x' is not defined\n\na.py:3: NameError\n",
    ],
    ids=["plain", "chained and coloured", "in a group", "pytest short", "pytest long"],
)
def test_printed_tracebacks_are_read(text):
    failure = tracebacks.parse(text)

    assert (failure.exception, failure.message, failure.name) == ("NameError", "name 'x' is not defined", "x")
    assert (failure.frames[-1].path, failure.frames[-1].line) == ("a.py", 3)
