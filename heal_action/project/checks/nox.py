"""Reads the sessions of a `noxfile.py`, which is never run."""

import ast
import re
from collections.abc import Iterator

from heal_action.project.checks.files import Files
from heal_action.project.checks.steps import CONDITIONAL, UNKNOWN, Step, own_and_passed
from heal_action.project.source import parse

_Names = dict[str, list[str]]


def names(files: Files, start: Step) -> list[str]:
    return list(_sessions(_tree(files, start)))


def steps(files: Files, step: Step) -> Iterator[Step]:
    own, passed = own_and_passed(step.words)
    tree = _tree(files, step)
    sessions, known = _sessions(tree), {"session.posargs": passed}
    for node in tree.body:
        _assign(node, known)
    selected = re.search(r"(?:^|\0)(?:-s|-e|--sessions?)[\0=]((?:[^-\0][^\0]*\0?)+)", "\0".join(own))
    chosen = selected[1].strip("\0").split("\0") if selected else step.env.get("NOXSESSION", "").split()
    if tags := {word for word in own if word[:1] != "-"} if {"-t", "--tags"}.intersection(own) else None:
        chosen = [name for name, (_, options) in sessions.items() if tags.intersection(options.get("tags", ()))]
    defaults = [name for name, (_, options) in sessions.items() if options.get("default") != ["False"]]
    if {"--install-only", "-l", "--list"}.intersection(own):
        return
    for name in chosen or known.get("nox.options.sessions") or defaults:
        name = name if name in sessions else re.sub(rf"(-(pypy)?[\d.{UNKNOWN}]+t?)?(\(.*)?$", "", name)
        if name in sessions:
            yield from _body(sessions[name][0].body, dict(known), [], step.calls(step.path("noxfile.py"), ""))
        else:
            yield step.but(words=(f"nox -s {name}",))


def _body(body: list[ast.stmt], known: _Names, installed: list[str], step: Step) -> Iterator[Step]:
    for node in body:
        _assign(node, known)
        if isinstance(node, ast.If):
            test = ast.unparse(node.test)
            on_posargs = test.removeprefix("not ") == "session.posargs"
            is_true = bool(known["session.posargs"]) != test.startswith("not ")
            if on_posargs:
                yield from _body(node.body if is_true else node.orelse, known, installed, step)
            elif (branch := _branch(node, test)) is not None:
                yield from _body(branch, known, installed, step)
            else:
                yield from _body(node.body + node.orelse, dict(known), [], step.unless(True, CONDITIONAL))
        elif isinstance(node, ast.With | ast.Try | ast.For):
            moves = [item.context_expr for item in getattr(node, "items", ()) if "chdir" in ast.unparse(item)]
            folder = _value(moves[0].args[0], known) if moves and isinstance(moves[0], ast.Call) else []
            yield from _body(node.body, known, installed, step.inside("".join(folder)))
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
            words = [word for argument in call.args for word in _value(argument, known)]
            if method in ("chdir", "cd"):
                step = step.inside("".join(words))
            elif method == "install":
                installed += re.sub(r"(^|\0)(-[rc])\0", r"\1\2", "\0".join(words)).split("\0")
            elif method == "run":
                place = step.calls(step.origin.file, f"line {node.lineno}", words, via=step.via)
                yield place.but(requirements=tuple(installed), isolated=False, env=step.env | _env(call, known))


def _branch(node: ast.If, test: str) -> list[ast.stmt] | None:
    """The branch that CI takes on Linux, if that can be told."""
    if re.fullmatch(r"'(CI|GITHUB_ACTIONS)' in os.environ|os.(getenv|environ.get)\('(CI|GITHUB_ACTIONS)'\)", test):
        return node.body
    if platform := re.fullmatch(r"sys.platform (==|!=) '(\w+)'", test):
        return node.body if (platform[1] == "==") == (platform[2] == "linux") else node.orelse
    return None


def _env(call: ast.Call, known: _Names) -> dict[str, str]:
    tables = [each.value for each in call.keywords if each.arg == "env" and isinstance(each.value, ast.Dict)]
    pairs = (pair for table in tables for pair in zip(table.keys, table.values, strict=True))
    return {"".join(_value(key, known)): "".join(_value(value, known)) for key, value in pairs if key}


def _assign(node: ast.stmt, known: _Names) -> None:
    if isinstance(node, ast.Assign):
        known[ast.unparse(node.targets[0])] = _value(node.value, known)
    elif isinstance(node, ast.AnnAssign | ast.AugAssign) and node.value:
        name = ast.unparse(node.target)
        known[name] = (known.get(name, [UNKNOWN]) if isinstance(node, ast.AugAssign) else []) + _value(
            node.value, known
        )
    elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
        name, _, method = ast.unparse(call.func).rpartition(".")
        if method in ("append", "extend") and name in known and call.args:
            known[name] = known[name] + _value(call.args[0], known)


def _value(node: ast.expr, known: _Names) -> list[str]:
    match node:
        case ast.Constant(value):
            return [str(value)]
        case ast.List(items) | ast.Tuple(items):
            return [word for item in items for word in _value(item, known)]
        case ast.Starred(inner) | ast.FormattedValue(inner):
            return _value(inner, known)
        case ast.JoinedStr(parts):
            return ["".join(word for part in parts for word in _value(part, known))]
        case ast.BoolOp(ast.Or(), options):
            return next(filter(None, (_value(option, known) for option in options)), [])
        case ast.IfExp(test, first, second) if ast.unparse(test) == "session.posargs":
            return _value(first if known["session.posargs"] else second, known)
    return known.get(ast.unparse(node), [UNKNOWN])


def _tree(files: Files, step: Step) -> ast.Module:
    tree: ast.Module | None = files.parsed(step.path("noxfile.py"), _parse)
    return tree or ast.Module([], [])


def _parse(text: str, path: str) -> ast.Module | None:
    return parse(text)


def _sessions(tree: ast.Module) -> dict[str, tuple[ast.FunctionDef, _Names]]:
    """Each with its decorator's keywords."""
    sessions = {}
    for node in tree.body:
        for decorator in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
            if isinstance(node, ast.FunctionDef) and re.match(r"(\w+\.)?session\b", ast.unparse(decorator)):
                options = {
                    each.arg: _value(each.value, {"session.posargs": []}) for each in getattr(decorator, "keywords", ())
                }
                sessions["".join(options.get("name", node.name))] = node, options
    return sessions
