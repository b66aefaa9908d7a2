"""Every rule must fit its own pattern, and give code that parses."""

import ast

import pytest

from heal_action.analysis.scopes import scopes_of
from heal_action.diagnose.removals import calls, libraries, python
from heal_action.edits import templates
from heal_action.project.source import Source

RULES = [*python.PYTHON_3, *python.PYTHON_2, *libraries.RULES, *calls.RULES]


def rewritten(code, old, new):
    source = Source("a.py", code.encode())
    name = old.partition("(")[0]
    node = next(node for node in scopes_of(source).nodes if isinstance(node, ast.expr) and ast.unparse(node) == name)
    matched = templates.match(source, old, node)
    edits = matched and templates.rewrite(source, *matched, new, lambda name: name.removeprefix("builtins."))
    return None if edits is None else source.edited(edits).text


def test_each_rule_turns_its_pattern_into_its_template():
    for rule in RULES:
        assert ast.dump(ast.parse(rewritten(rule.old, rule.old, rule.new))) == ast.dump(ast.parse(rule.new)), rule


@pytest.mark.parametrize(
    ("code", "old", "new", "expected"),
    [
        ("f(a or b)", "f(x)", "x.item()", "(a or b).item()"),
        ("f(y=2, x=1)", "f(x, y)", "g(x, y)", "g(1, 2)"),
        ("f(\n    a,  # Why.\n    b,\n)", "f(x, y)", "g(x, y)", "g(\n    a,  # Why.\n    b,\n)"),
        ("f(a,  # Why.\n  b)", "f(x, y)", "g(y)", None),
        ("f(read())", "f(x)", "x + x", None),
        ("f(*both)", "f(x)", "g(x)", None),
        ("f(a, extra=1)", "f(x)", "g(x)", None),
        ("f(x for x in y)", "f(x)", "g(x, 1)", "g((x for x in y), 1)"),
    ],
)
def test_arguments_keep_their_meaning(code, old, new, expected):
    assert rewritten(code, old, new) == expected
