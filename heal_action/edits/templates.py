"""Matches code against a pattern such as `f(a, *rest)`, and rewrites it by a template such as `a.g(*rest)`.

In a pattern, `self` is any receiver, a name binds an argument, a constant or dotted name must match, and `*rest` takes
the other arguments.
"""

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from functools import cache

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import has_side_effects
from heal_action.core.records import Edit
from heal_action.project.source import Source

Argument = ast.expr | ast.keyword
Bound = dict[str, list[Argument]]
"""What each name of a pattern matched. Only `rest` may have other than one."""

_NEED_NO_BRACKETS = ast.Name | ast.Attribute | ast.Call | ast.Subscript
_DISPLAYS = ast.List | ast.Dict | ast.Set | ast.Tuple | ast.ListComp | ast.DictComp
_OPERATORS = (ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Await, ast.Starred)
_LAYOUT = re.compile(r"#.*|\s+|,(?=\s*\))")


@cache
def _parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def match(source: Source, pattern: str, node: ast.expr) -> tuple[ast.expr, Bound] | None:
    """Given the node for the pattern's leading dotted name: the node for the whole pattern, and its arguments."""
    if not isinstance(getattr(node, "ctx", None), ast.Load):
        return None
    bound: Bound = {"self": [node.value]} if pattern.startswith("self.") and isinstance(node, ast.Attribute) else {}
    outer = _parse(pattern)
    if not (call := next((part for part in ast.walk(outer) if isinstance(part, ast.Call)), None)):
        return node, bound
    parents = scopes_of(source).parents
    actual = parents[node]
    if not isinstance(actual, ast.Call) or actual.func is not node:
        return None
    if (arguments := _match_arguments(source, call, actual)) is None:
        return None
    if not isinstance(outer, ast.Attribute):
        return actual, bound | arguments
    member = parents[actual]
    return (member, bound | arguments) if isinstance(member, ast.Attribute) and member.attr == outer.attr else None


def _match_arguments(source: Source, pattern: ast.Call, call: ast.Call) -> Bound | None:
    signature = Signature.of_pattern(pattern)
    passed = bind(signature, call)
    if len(passed.arguments) < len(signature.names) or (passed.extra and not signature.has_varargs):
        return None
    bound: Bound = {"rest": list(passed.extra)} if signature.has_varargs else {}
    expected = [node for node in pattern.args if not isinstance(node, ast.Starred)]
    expected += [keyword.value for keyword in pattern.keywords]
    for parameter, wanted in zip(signature.names, expected, strict=True):
        given = passed.arguments[parameter]
        if isinstance(wanted, ast.Name):
            bound[wanted.id] = [given]
        elif ast.unparse(wanted) not in (ast.unparse(given), qualified_names(source).get(given)):
            return None
    return bound


def introduced_names(pattern: str, template: str) -> list[str]:
    """The dotted names that a template brings in; a built-in one starts with `builtins`."""
    parameters = {"self", *re.findall(r"\w+", pattern.partition("(")[2].rpartition(")")[0])}
    return [name for name, _ in _leaves(_parse(template), parameters) if name not in parameters]


def _leaves(node: ast.AST, parameters: set[str]) -> Iterator[tuple[str, ast.expr]]:
    dotted = ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""
    if isinstance(node, ast.Starred) or (isinstance(node, ast.Name) and node.id in parameters):
        yield ast.unparse(node).lstrip("*"), node
    elif isinstance(node, ast.expr) and re.fullmatch(r"[\w.]+", dotted) and dotted.partition(".")[0] not in parameters:
        yield (f"builtins.{dotted}" if dotted in vars(builtins) else dotted), node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _leaves(child, parameters)


def rewrite(
    source: Source, node: ast.expr, bound: Bound, template: str, write_name: Callable[[str], str | None]
) -> tuple[Edit, ...] | None:
    """None if a name cannot be written here, an argument would be evaluated twice, or a comment would be lost."""
    tree = _parse(template)
    parents = {child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)}
    in_f_string = any(isinstance(outer, ast.JoinedStr) for outer in scopes_of(source).ancestors(node))
    if source.text.count('"') > source.text.count("'") and not in_f_string:
        template = template.replace("'", '"')
    # `texts` holds the code before, between and after the matched `arguments`.
    texts, arguments, done = [""], [], 0
    for name, leaf in sorted(_leaves(tree, set(bound)), key=lambda pair: pair[1].col_offset):
        texts[-1] += template[done : leaf.col_offset]
        done = leaf.end_col_offset or 0
        if name not in bound:
            if not (written := write_name(name)):
                return None
            texts[-1] += written
        elif not bound[name]:
            done += 2 * (texts[-1].endswith("(") and template[done] == ",")
            texts[-1] = texts[-1].removesuffix(", ")
        for at, argument in enumerate(bound.get(name, ())):
            bracketed = name != "rest" and needs_brackets(argument, leaf, parents.get(leaf))
            texts[-1] += ", " * bool(at) + "(" * bracketed
            arguments.append(argument)
            texts.append(")" * bracketed)
    texts[-1] += template[done:]
    if needs_brackets(tree, node, scopes_of(source).parents[node]):
        texts[0] = f"({texts[0]}"
        texts[-1] += ")"
    if any(arguments.count(argument) > 1 and has_side_effects(argument) for argument in arguments):
        return None
    return _edits(source, node, texts, arguments)


def needs_brackets(value: Argument, place: ast.AST, parent: ast.AST | None) -> bool:
    if isinstance(value, ast.Constant):
        return isinstance(parent, ast.Attribute) and isinstance(value.value, int)
    if isinstance(value, ast.Yield | ast.NamedExpr):
        return True
    if isinstance(value, ast.BoolOp | ast.IfExp | ast.Lambda):
        is_condition = isinstance(parent, ast.comprehension) and not isinstance(value, ast.BoolOp)
        if is_condition or isinstance(parent, ast.BoolOp | ast.IfExp | ast.UnaryOp):
            return True
    is_head = getattr(parent, "func", None) is place or (isinstance(parent, ast.Subscript) and parent.value is place)
    is_operand = is_head or isinstance(parent, _OPERATORS)
    is_negated = isinstance(getattr(parent, "op", None), ast.Not)
    return is_operand and not is_negated and not isinstance(value, _NEED_NO_BRACKETS | _DISPLAYS)


def _edits(source: Source, node: ast.expr, texts: list[str], arguments: list[Argument]) -> tuple[Edit, ...] | None:
    """Arguments that keep their order are left where they are, so that other edits can reach into them."""
    starts = [source.start(node), *map(source.end, arguments)]
    ends = [*map(source.start, arguments), source.end(node)]
    is_reordered = any(start > end for start, end in zip(starts, ends, strict=True))
    if is_reordered or any(isinstance(argument, ast.GeneratorExp) for argument in arguments):
        pairs = zip(texts, arguments, strict=False)
        whole = "".join(text + source.segment(argument) for text, argument in pairs) + texts[-1]
        starts, ends, texts = starts[:1], ends[-1:], [whole]
    edits = []
    for start, end, text in zip(starts, ends, texts, strict=True):
        old = source.text[start:end]
        if _LAYOUT.sub("", old) != _LAYOUT.sub("", text):
            if old.count("#") > text.count("#"):
                return None
            edits.append(Edit(source.path, start, end, _with_line_break(old, text)))
    return tuple(edits)


def _with_line_break(old: str, new: str) -> str:
    """Keeps a line break that followed an opening bracket or a comma."""
    layout = re.search(r"[(,](\s*\n[ \t]*)\Z", old)
    return new.rstrip() + layout[1] if layout and new.rstrip().endswith(("(", ",")) else new
