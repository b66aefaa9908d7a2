"""Rewriting the arguments of a call."""

import ast

import pytest

from heal_action.edits.arguments import Argument, arguments_of, with_arguments
from heal_action.project.source import Source


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("f()", ["x"], "f(x)"),
        ("f(a)", [], "f()"),
        ("f(a, b, c)", [1, 2], "f(b, c)"),
        ("f((a), (b + 1))", [1, 0], "f((b + 1), (a))"),
        ("f(a == 1, b = 2, **c)", [("k", 0), 1, 2], "f(k=a == 1, b = 2, **c)"),
        ("f(x for x in y)", [0, "z"], "f((x for x in y), z)"),
        ("f('#,', 'é')", [1], "f('é')"),
        ("f(a,\n  b, c)", [0, 2], "f(a,\n  c)"),
        ("f(\n    a,\n    b,\n)", ["x", 0, "y", 1], "f(\n    x,\n    a,\n    y,\n    b,\n)"),
        ("f(\n    a,  # one\n    b,  # two\n)", [1, 0], "f(\n    b,  # two\n    a,  # one\n)"),
        ("f(\n    a,  # one\n    b,  # two\n)", [0], "f(\n    a,  # one\n)"),
        ("f(a,  # one\n  b)", [0], "f(a  # one\n)"),
        ("f(\n    a,\n    # why\n    b,\n    c\n)", [0, 1], "f(\n    a,\n    # why\n    b\n)"),
    ],
)
def test_the_layout_of_what_stays_is_kept(before, wanted, after, newline):
    source = Source("a.py", f"{before}\n".replace("\n", newline).encode())
    call = next(node for node in ast.walk(source.tree) if isinstance(node, ast.Call))
    old = arguments_of(call)

    def argument(each):
        if isinstance(each, tuple):
            return Argument(each[0], old[each[1]].value)
        return old[each] if isinstance(each, int) else Argument(None, each)

    edit = with_arguments(source, call, list(map(argument, wanted)))

    assert source.edited([edit]).text == f"{after}\n".replace("\n", newline)
