"""Matches a rule's pattern against code, and rewrites the code by its template."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import cache

from heal_action.core.records import Edit
from heal_action.diagnose.removals.usage import Usage

Argument = ast.expr | ast.keyword
Bound = dict[str, list[Argument]]
"""What each name of a pattern matched. Only `rest` may have other than one."""

_TIGHT = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp)
_OPERATORS = (ast.Attribute, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Await, ast.Starred)
_LAYOUT = re.compile(r"#.*|\s+|,(?=\s*\))")


@cache
def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def match(usage: Usage, pattern: str, node: ast.expr) -> tuple[ast.expr, Bound] | None:
    """Given the node for the pattern's leading dotted name: the node for the whole pattern, and its arguments."""
    if not isinstance(getattr(node, "ctx", None), ast.Load):
        return None
    bound: Bound = {"self": [node.value]} if pattern.startswith("self.") and isinstance(node, ast.Attribute) else {}
    call = next((each for each in ast.walk(expression(pattern)) if isinstance(each, ast.Call)), None)
    if call is None:
        return node, bound
    actual = usage.parents[node]
    if (
        not isinstance(actual, ast.Call)
        or actual.func is not node
        or (arguments := _arguments(usage, call, actual)) is None
    ):
        return None
    if not isinstance(outer := expression(pattern), ast.Attribute):
        return actual, bound | arguments
    taken = usage.parents[actual]
    return (taken, bound | arguments) if isinstance(taken, ast.Attribute) and taken.attr == outer.attr else None


def _arguments(usage: Usage, pattern: ast.Call, call: ast.Call) -> Bound | None:
    positional, keywords = list(call.args), {each.arg or f"**{at}": each for at, each in enumerate(call.keywords)}
    pairs: list[tuple[ast.expr, ast.expr | None]] = []
    for wanted in (each for each in pattern.args if not isinstance(each, ast.Starred)):
        named = None if positional else keywords.pop(getattr(wanted, "id", ""), None)
        pairs.append((wanted, positional.pop(0) if positional else getattr(named, "value", None)))
    for each in pattern.keywords:
        named = keywords.pop(each.arg or "", None)
        pairs.append((each.value, named.value if named else None))
    bound: Bound = {}
    for wanted, given in pairs:
        if given is None or isinstance(given, ast.Starred):
            return None
        if isinstance(wanted, ast.Name):
            bound[wanted.id] = [given]
        elif ast.unparse(wanted) not in (ast.unparse(given), usage.names.get(given)):
            return None
    if any(isinstance(each, ast.Starred) for each in pattern.args):
        return bound | {"rest": [*positional, *keywords.values()]}
    return None if positional or keywords else bound


def needs(pattern: str, template: str) -> list[str]:
    """The dotted names that a template brings in; a built-in one starts with `builtins`."""
    parameters = {"self", *re.findall(r"\w+", pattern.partition("(")[2].rpartition(")")[0])}
    return [name for name, _ in _leaves(expression(template), parameters) if name not in parameters]


def _leaves(node: ast.AST, parameters: set[str]) -> Iterator[tuple[str, ast.expr]]:
    dotted = ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""
    if isinstance(node, ast.Starred) or (isinstance(node, ast.Name) and node.id in parameters):
        yield ast.unparse(node).lstrip("*"), node
    elif isinstance(node, ast.expr) and re.fullmatch(r"[\w.]+", dotted) and dotted.partition(".")[0] not in parameters:
        yield (f"builtins.{dotted}" if dotted in vars(__import__("builtins")) else dotted), node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _leaves(child, parameters)


def rewrite(
    usage: Usage, node: ast.expr, bound: Bound, template: str, spell: Callable[[str], str | None]
) -> tuple[Edit, ...] | None:
    """None if a name cannot be spelled here, an argument would be evaluated twice, or a comment would be lost."""
    tree = expression(template)
    parents = {child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)}
    if usage.source.text.count('"') > usage.source.text.count("'") and not _in_f_string(usage, node):
        template = template.replace("'", '"')
    texts, arguments, done = [""], [], 0
    for name, leaf in sorted(_leaves(tree, set(bound)), key=lambda pair: pair[1].col_offset):
        texts[-1] += template[done : leaf.col_offset]
        done = leaf.end_col_offset or 0
        if name not in bound:
            if not (spelling := spell(name)):
                return None
            texts[-1] += spelling
        elif not bound[name]:
            done += 2 * (texts[-1].endswith("(") and template[done] == ",")
            texts[-1] = texts[-1].removesuffix(", ")
        for at, argument in enumerate(bound.get(name, ())):
            bracketed = name != "rest" and _needs_brackets(argument, leaf, parents.get(leaf))
            texts[-1] += ", " * bool(at) + "(" * bracketed
            arguments.append(argument)
            texts.append(")" * bracketed)
    texts[-1] += template[done:]
    if _needs_brackets(tree, node, usage.parents[node]):
        texts[0] = f"({texts[0]}"
        texts[-1] += ")"
    if any(arguments.count(each) > 1 and not _is_inert(each) for each in arguments):
        return None
    return _edits(usage, node, texts, arguments)


def _in_f_string(usage: Usage, node: ast.AST) -> bool:
    return any(isinstance(parent, ast.JoinedStr) for _, parent in usage.ancestry(node))


def _is_inert(node: ast.AST) -> bool:
    return not any(isinstance(each, ast.Call | ast.Await | ast.Yield | ast.NamedExpr) for each in ast.walk(node))


def _needs_brackets(value: Argument, place: ast.AST, parent: ast.AST | None) -> bool:
    if isinstance(value, ast.Constant):
        return isinstance(parent, ast.Attribute) and isinstance(value.value, int)
    if isinstance(value, ast.Yield | ast.NamedExpr):
        return True
    is_operand = isinstance(parent, _OPERATORS) or (isinstance(parent, ast.Subscript) and parent.value is place)
    is_negated = isinstance(getattr(parent, "op", None), ast.Not)
    return is_operand and not is_negated and not isinstance(value, (*_TIGHT, ast.Tuple))


def _edits(usage: Usage, node: ast.expr, texts: list[str], arguments: list[Argument]) -> tuple[Edit, ...] | None:
    """Arguments that keep their order are left where they are, so that other edits can reach into them."""
    source = usage.source
    starts = [source.start(node), *(source.end(each) for each in arguments)]
    ends = [*(source.start(each) for each in arguments), source.end(node)]
    if any(start > end for start, end in zip(starts, ends, strict=True)) or any(
        isinstance(each, ast.GeneratorExp) for each in arguments
    ):
        whole = "".join(text + source.segment(each) for text, each in zip(texts, arguments, strict=False)) + texts[-1]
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
