import ast
import textwrap

import pytest

from heal_action.analysis import syntax_tree
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source


def source_of(text):
    return Source("a.py", textwrap.dedent(text).encode())


def marked(scopes):
    """The argument of the call `here(...)`."""
    return next(call.args[0] for call in scopes.all(ast.Call) if syntax_tree.identifier(call.func) == "here")


@pytest.mark.parametrize(
    ("text", "binder"),
    [
        ("x = 1\ndef f():\n    here(x)", "Module"),
        ("x = 1\ndef f():\n    here(x)\n    x = 2", "f"),
        ("def f(x):\n    def g():\n        here(x)", "f"),
        ("def f():\n    global x\n    x = 1\n    here(x)", "Module"),
        ("def f():\n    x = 1\n    def g():\n        nonlocal x\n        x = 2\n        here(x)", "f"),
        ("class C:\n    x = 1\n    here(x)", "C"),
        ("class C:\n    x = 1\n    def f(self):\n        here(x)", None),
        ("class C:\n    x = 1\n    y = [1 for _ in here(x)]", "C"),
        ("class C:\n    x = 1\n    y = [here(x) for _ in ()]", None),
        ("x = 1\n[x for x in here(x)]", "Module"),
        ("[here(x) for x in ()]", "ListComp"),
        ("[x for x in ()]\nhere(x)", None),
        ("def f():\n    [(x := y) for y in ()]\n    here(x)", "f"),
        ("def f(x=here(x)): ...", None),
        ("def f(x: here(x)): ...", None),
        ("@here(x)\ndef f(x): ...", None),
        ("lambda x: here(x)", "Lambda"),
        ("import x.y\nhere(x)", "Module"),
        ("import x as y\nhere(x)", None),
        ("def f():\n    try: ...\n    except E as x: here(x)", "f"),
        ("def f(v):\n    match v:\n        case {**x}: here(x)", "f"),
    ],
)
def test_a_name_is_bound_where_python_would_look(text, binder):
    scopes = scopes_of(source_of(text))
    scope = scopes.binder(marked(scopes), "x")

    assert (scope and getattr(scope, "name", type(scope).__name__)) == binder


@pytest.mark.parametrize(
    ("method", "receiver"),
    [
        ("def f(this): here(1)", "this"),
        ("def f(self):\n        def g(other): here(1)", "self"),
        ("@staticmethod\n    def f(value): here(1)", None),
        ("def f(): here(1)", None),
    ],
)
def test_the_receiver_is_the_first_parameter_of_the_method(method, receiver):
    scopes = scopes_of(source_of(f"class C:\n    {method}"))
    found = scopes.receiver(marked(scopes))

    assert (found and found[0].arg) == receiver


def test_reads_leave_out_a_variable_of_the_same_name():
    scopes = scopes_of(source_of("x = 1\nx\ndef f(x):\n    x\ndef g():\n    x, y"))

    assert [node.lineno for node in scopes.reads(scopes.tree, "x")] == [2, 6]
    assert [node.lineno for node in scopes.reads(None, "y")] == [6]


def test_imports_know_what_they_bind_and_load():
    scopes = scopes_of(source_of("import a.b\nimport a.c as d\ndef f():\n    from .e import g as h"))

    assert [(name.local, name.target, name.loaded) for name in scopes.imports] == [
        ("a", "a", "a.b"),
        ("d", "a.c", "a.c"),
        ("h", ".e.g", ".e.g"),
    ]


def test_a_line_belongs_to_its_innermost_statement():
    source = source_of("@mark\ndef f():\n    if x:\n        g(\n        )")
    statements = scopes_of(source).statements

    assert [type(statements[line]) for line in (1, 3, 5)] == [ast.FunctionDef, ast.If, ast.Expr]
    assert [syntax_tree.statement_lines(source, line) for line in (1, 3, 5)] == [(1, 2), (3, 3), (4, 5)]


def test_a_file_that_does_not_parse_has_no_bindings():
    assert scopes_of(source_of("x = (")).bindings() == {}
