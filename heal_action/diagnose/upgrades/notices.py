"""What a release says about something that it deprecates: in its warnings, its decorators and its docstrings."""

import ast
import re
from collections.abc import Iterable, Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, is_docstring, last_name
from heal_action.diagnose.upgrades.interfaces import Api

IS_NOTICE = re.compile(r"deprecat|removed|renamed|no longer|instead|\bmoved\b|superseded|going away", re.IGNORECASE)
_WARNS = re.compile(r"warn|deprecat|renam|legacy|moved", re.IGNORECASE)
_NAMES_THE_SUCCESSOR = re.compile(r"alternative|replacement|new_name|(use_)?instead|successor")
_CONSTRUCTORS = ("__init__", "__new__", "__init_subclass__")
_DIRECTIVE = re.compile(r"(?m)^\.\. deprecated:: ?\S*(.*(?:\n(?:[ \t]+.*)?)*)")


def about(api: Api) -> list[str]:
    """Those that concern it as a whole, and not one way to call it."""
    texts = list(api.symbol.warnings)
    if api.definition:
        node = api.definition.node
        inner = [each for each in node.body if isinstance(each, Function) and each.name in _CONSTRUCTORS]
        for each in (node, *inner):
            always_runs = [
                line for line in each.body if isinstance(line, ast.Expr | ast.Assign) and not is_docstring(line)
            ]
            texts += _notices([*each.decorator_list, *always_runs])
        texts += (f"Deprecated. {text}" for text in _DIRECTIVE.findall(ast.get_docstring(node) or ""))
    return list(dict.fromkeys(" ".join(text.split()) for text in texts))


def about_keyword(api: Api, keyword: str) -> list[str]:
    """Also from the functions of its file that it passes the keyword on to."""
    if not api.definition:
        return []
    source, node = api.definition
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    given = {call: [*map(identifier, call.args), *(each.arg for each in call.keywords)] for call in calls}
    helpers = {identifier(call.func) for call, names in given.items() if keyword in names}
    others = [each for each in scopes_of(source).functions if each.name in helpers - set(_CONSTRUCTORS)]
    texts = _notices(part for each in (node, *others) for part in (*each.decorator_list, *each.body))
    return list(dict.fromkeys(" ".join(text.split()) for text in texts if re.search(rf"\b{keyword}\b", text)))


def has_deprecating_decorator(api: Api) -> bool:
    marks = api.definition.node.decorator_list if api.definition else []
    return any(_WARNS.search(last_name(each)) for each in marks)


def is_warning(statement: ast.stmt) -> bool:
    """A statement that gives a warning, or only words one."""
    match statement:
        case ast.Expr(ast.Call(callee)):
            return bool(_WARNS.search(identifier(callee)))
        case ast.Assign(value=value):
            return bool(IS_NOTICE.search(_text(value)))
    return False


def _notices(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Call) and _WARNS.search(identifier(node.func)):
            yield from _of_helper(node)
        if text := _text(node):
            yield from [text] if IS_NOTICE.search(text) and " " in text else ()
        elif not is_docstring(node):
            yield from _notices(ast.iter_child_nodes(node))


def _of_helper(call: ast.Call) -> Iterator[str]:
    """A library's own helper makes the sentence from its arguments."""
    given = {each.arg or "": _text(each.value) for each in call.keywords}
    words = [_text(each) for each in call.args]
    for name, text in given.items():
        if text and _NAMES_THE_SUCCESSOR.fullmatch(name):
            yield f"Deprecated. {text}" if text.lower().startswith("use ") else f"Deprecated. Use {text} instead."
    if re.search(r"arg|param|keyword", identifier(call.func)):
        pairs = [[word for word in (*words, *given.values()) if word.isidentifier()]]
        pairs += [[name, text] for name, text in given.items()]
        for mapping in (each for each in call.args if isinstance(each, ast.Dict)):
            pairs += [[_text(key), _text(value)] for key, value in zip(mapping.keys, mapping.values, strict=True)]
        yield from (f"`{pair[0]}` is renamed to `{pair[1]}`." for pair in pairs if len(pair) == 2 and all(pair))
    elif len(words) == 3 and re.fullmatch(r"[\w.]+( or [\w.]+)*", words[2]) and not words[2][0].isdigit():
        yield f"{words[0]} is deprecated. Use {words[2]} instead."


def _text(node: ast.AST | None) -> str:
    """A string, with `…` for what is filled in later. Empty for any other code."""
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(_text(part) or "…" for part in parts)
        case ast.BinOp(left, ast.Add(), right) if _text(left):
            return _text(left) + (_text(right) or "…")
        case ast.BinOp(text, ast.Mod()) | ast.Call(ast.Attribute(text, "format")):
            return re.sub(r"%(\(\w+\))?[sr]|\{[^}]*\}", "…", _text(text))
    return ""
