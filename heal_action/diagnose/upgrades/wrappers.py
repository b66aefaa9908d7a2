"""Turns a deprecated wrapper into a rule: a function's body with its defaults filled in, or a class's base."""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, dotted_name, is_docstring, last_name
from heal_action.core.evidence import Basis
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import interfaces, notices
from heal_action.diagnose.upgrades.interfaces import Api
from heal_action.diagnose.upgrades.release_source import Definition, source_of
from heal_action.execute.releases import Release
from heal_action.execute.session import Session

_HARMLESS_DECORATOR = re.compile(r"deprecat|doc|final|property|dispatch|set_module|Appender|Substitution", re.I)
_SCOPES = (ast.Lambda, ast.comprehension, ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await, ast.JoinedStr)


class _CannotInlineError(Exception):
    pass


def rules(session: Session, name: str, old: Api, new: Release, calls: Sequence[ast.Call]) -> list[Rule]:
    """`name` is dotted, or `self.member`. There is a rule for each way in which `calls` give their arguments."""
    if old.definition and (base := _only_base(old.definition.node)):
        public = _public(session, old.release, old.definition, old.definition.node, dotted_name(base))
        reason = f"In {old.release} `{name}` only adds a warning to `{dotted_name(base)}`."
        return [Rule(name, public, basis=Basis.SAME_DEFINITION, reason=reason)] if public and notices.about(old) else []
    if not (old.definition and isinstance(old.definition.node, Function) and (body := _body(old.definition.node))):
        return []
    try:
        found = list(_Inliner(session, old, old.definition, new).rules(name, body, calls))
    except _CannotInlineError:
        return []
    reason = f"In {old.release} `{name.removeprefix('self.')}` only gives `{ast.unparse(body)[:120]}`."
    return [Rule(pattern, template, basis=Basis.SAME_DEFINITION, reason=reason) for pattern, template in found]


def pattern_of(name: str, signature: Signature, call: ast.Call) -> tuple[str, set[str]] | None:
    """The pattern that matches calls like this one, and the parameters that they give."""
    bound = bind(signature, call)
    if not bound.fits or (bound.unpacks and not (signature.has_varargs or signature.has_kwargs)):
        return None
    arguments = [each if value in call.args else f"{each}={each}" for each, value in bound.arguments.items()]
    at = sum("=" not in each for each in arguments)
    arguments[at:at] = ["*rest"] if bound.extra else []
    return f"{name}({', '.join(arguments)})", {*bound.arguments, *["rest"] * bool(bound.extra)}


def _only_base(node: ast.AST) -> ast.expr | None:
    """Of a class that does nothing but warn, and pass all its arguments on."""
    if not isinstance(node, ast.ClassDef) or len(node.bases) != 1 or not dotted_name(node.bases[0]) or node.keywords:
        return None
    for member in (each for each in node.body if not (is_docstring(each) or isinstance(each, ast.Pass))):
        if not (isinstance(member, Function) and member.name == "__init__" and (call := _body(member))):
            return None
        passed = re.fullmatch(r"super\(.*?\)\.__init__\((.*)\)", ast.unparse(call))
        if not passed or passed[1] != ast.unparse(member.args).removeprefix("self").lstrip(", "):
            return None
    return node.bases[0] if all(_HARMLESS_DECORATOR.search(last_name(each)) for each in node.decorator_list) else None


def _body(function: Function) -> ast.expr | None:
    if isinstance(function, ast.AsyncFunctionDef):
        return None
    if not all(_HARMLESS_DECORATOR.search(last_name(each)) for each in function.decorator_list):
        return None
    rest = [each for each in function.body if not (is_docstring(each) or notices.is_warning(each))]
    match [each for each in rest if not isinstance(each, ast.Import | ast.ImportFrom)]:
        case [ast.Return(ast.expr() as value) | ast.Expr(ast.YieldFrom(value)) | ast.Expr(ast.Call() as value)]:
            return None if any(isinstance(node, _SCOPES) for node in ast.walk(value)) else value
    return None


class _Inliner(ast.NodeTransformer):
    def __init__(self, session: Session, old: Api, definition: Definition, new: Release) -> None:
        self._session, self._old, self._definition, self._new = session, old, definition, new
        assert isinstance(definition.node, Function)
        self._function = definition.node
        self._variadic = {each.arg for each in (self._function.args.vararg, self._function.args.kwarg) if each}
        self._given: set[str] = set()
        self._has_rest = False

    def rules(self, name: str, body: ast.expr, calls: Sequence[ast.Call]) -> Iterator[tuple[str, str]]:
        signature = self._old.signature
        if not self._old.is_callable:
            yield name, self._template(body, set())
        elif signature and isinstance(body, ast.Call) and self._forwards(signature, body, calls):
            yield name, self._template(body.func, set())
        elif signature:
            patterns = dict(filter(None, (pattern_of(name, signature, call) for call in calls)))
            # A longer pattern first, since `*rest` would take its arguments.
            for pattern in sorted(patterns, key=lambda pattern: -len(patterns[pattern] - {"rest"})):
                yield pattern, self._template(body, patterns[pattern])

    def _template(self, node: ast.expr, given: set[str]) -> str:
        self._given, self._has_rest = given, False
        text = ast.unparse(self.visit(deepcopy(node)))
        if "rest" in given and not self._has_rest:
            raise _CannotInlineError
        return text

    def _forwards(self, signature: Signature, body: ast.Call, calls: Sequence[ast.Call]) -> bool:
        """Whether calling its callee directly does the same."""
        values = [getattr(each, "value", each) for each in (*body.args, *body.keywords)]
        names = [each.id if isinstance(each, ast.Name) else "" for each in values]
        if not dotted_name(body.func) or sorted(names) != sorted([*signature.names, *self._variadic]):
            return False
        if not signature.names:
            return True
        if not (target := self._target(body.func)) or not target.signature:
            return False
        own = ast.Call(body.func, body.args[: len(signature.names)], [each for each in body.keywords if each.arg])
        becomes = {ast.unparse(value): name for name, value in bind(target.signature, own).arguments.items()}
        if any(target.defaults.get(becomes.get(name, "")) != value for name, value in self._old.defaults.items()):
            return False
        return all(
            {becomes.get(name): value for name, value in bind(signature, call).arguments.items()}
            == bind(target.signature, call).arguments
            for call in calls
        )

    def _target(self, callee: ast.expr) -> Api | None:
        """As the old release has it."""
        name, release = self._template(callee, set()), self._old.release
        if name.count(".") == 1 and name.startswith("self."):
            return next(iter(self._members(release, name.removeprefix("self."))), None)
        return None if name.startswith("self.") else interfaces.named(self._session, release, name)

    def _members(self, release: Release, name: str) -> list[Api]:
        return interfaces.members(self._session, release, name, f"{self._definition.module}.{self._definition.owner}")

    def _is_kept(self, member: str) -> bool:
        """A plain attribute has no definition to look for."""
        if member in source_of(self._old.release).methods:
            return bool(self._members(self._new, member))
        return source_of(self._new).has_member(member)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        passes_on = [each for each in (*node.args, *node.keywords) if ast.unparse(each).lstrip("*") in self._variadic]
        node.args = [self.visit(each) for each in node.args if each not in passes_on]
        node.keywords = [self.visit(each) for each in node.keywords if each not in passes_on]
        node.func = self.visit(node.func)
        if passes_on and "rest" in self._given:
            self._has_rest = True
            node.args.append(ast.Starred(ast.Name("rest")))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        root, _, members = dotted_name(node).partition(".")
        if root and root not in self._own_names:
            return ast.Name(self._public(f"{root}.{members}"))
        is_own = isinstance(node.value, ast.Name) and node.value.id == "self"
        if node.attr.startswith("_") or (is_own and not self._is_kept(node.attr)):
            raise _CannotInlineError
        return ast.Attribute(self.visit(node.value), node.attr)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._given or (node.id == "self" and self._old.is_member):
            return node
        if node.id not in self._own_names:
            return ast.Name(self._public(node.id))
        if node.id not in self._old.defaults:
            raise _CannotInlineError
        default: ast.expr = self.visit(ast.parse(self._old.defaults[node.id], mode="eval").body)
        return default

    @property
    def _own_names(self) -> set[str]:
        return {each.arg for each in ast.walk(self._function.args) if isinstance(each, ast.arg)}

    def _public(self, written: str) -> str:
        if not (name := _public(self._session, self._old.release, self._definition, self._function.body[-1], written)):
            raise _CannotInlineError
        return name


def _public(session: Session, old: Release, definition: Definition, place: ast.AST, written: str) -> str:
    """The name by which a project can get, from the new release, what the old code has `written`. Empty if none."""
    root = written.partition(".")[0]
    imported = scopes_of(definition.source).lookup_imports(place, root)
    if not imported and written in vars(builtins) and written != "super":
        return written
    origins = [each.target for each in imported if each and not each.target.startswith(".")]
    names = [origin + written.removeprefix(root) for origin in origins or [f"{definition.module}.{root}"]]
    before = interfaces.describe(session, old, names)
    options = [each for name in names for each in (*before[name].aliases, name) if "._" not in f".{each}"]
    now = interfaces.describe(session, None, options)
    return next((each for each in options if now[each].kind and not now[each].warnings), "")
