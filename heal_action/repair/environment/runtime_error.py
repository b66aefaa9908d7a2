"""Explains a plain runtime error from the values in its frame."""

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from heal_action.core.records import Failure, Frame, Value
from heal_action.diagnose import environment_faults
from heal_action.project.dependencies import locked_install
from heal_action.repair import Context, Explanation, Finding, Kind, Stage, Tier, repairer


class FailingLine(NamedTuple):
    failure: Failure
    frame: Frame
    nodes: list[ast.expr]
    """The expressions on the failing line."""

    def value(self, node: ast.expr) -> Value | None:
        if isinstance(node, ast.Constant):
            return Value(type(node.value).__name__, "builtins", repr(node.value))
        return self.frame.values.get(ast.unparse(node))


@repairer("environment.runtime-error", Stage.EXPLAIN, tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    failure = finding.failure
    if finding.kind is Kind.UNMET_CRITERION:
        yield Explanation("It finished, but did not meet its success criteria.", "Check its output and its input.")
    elif not failure:
        if error_line := environment_faults.read(finding, context).error_line:
            yield Explanation(error_line, "heal edits only Python, so correct this by hand.")
    elif failure.kind is Kind.MISSING_MODULE and f"src/{finding.name}/__init__.py" in context.project.python_files:
        cause = f"src/{finding.name} is not installed, and `src` is not on the import path."
        command = locked_install(context.project) or "pip install -e ."
        yield Explanation(cause, f"Install the project into its environment, as with `{command}`.")
    elif frame := failure.place:
        source = context.project.readable(frame.path)
        nodes = [node for node in ast.walk(source.tree) if isinstance(node, ast.expr)] if source and source.tree else []
        on_line = [node for node in nodes if node.lineno <= frame.line <= (node.end_lineno or 0)]
        # What a library raised is not about the operators on this line.
        line = FailingLine(failure, frame, on_line if frame is failure.frames[-1] else [])
        if explanation := _explain(line):
            yield explanation


def _explain(line: FailingLine) -> Explanation | None:
    match line.failure.kind:
        case Kind.DIVISION_BY_ZERO:
            return _division(line)
        case Kind.MISSING_KEY:
            return _key(line)
        case Kind.BAD_INDEX:
            return _index(line)
        case Kind.MISSING_FILE if path := line.failure.facts.path:
            advice = "Create it or correct the path. A relative path starts from the working folder, not the script's."
            return Explanation(f"{path} does not exist.", advice)
        case Kind.NO_INPUT:
            advice = "Pass the input as an argument or a file."
            return Explanation("It reads standard input, and heal gives it none.", advice)
        case Kind.INFINITE_RECURSION:
            cause = f"`{line.frame.function}` keeps being called from within itself."
            return Explanation(cause, "Check its base case.")
    return _wrong_type(line)


def _division(line: FailingLine) -> Explanation | None:
    dividing = (ast.Div, ast.FloorDiv, ast.Mod)
    divisors = [node.right for node in line.nodes if isinstance(node, ast.BinOp) and isinstance(node.op, dividing)]
    zeros = [node for node in divisors if not (value := line.value(node)) or value.text in ("0", "0.0", "False", "")]
    if len(zeros) != 1:
        return None
    if isinstance(zeros[0], ast.Constant):
        return Explanation("This line always divides by zero.", "Write the divisor that was meant.")
    divisor = ast.unparse(zeros[0])
    return Explanation(f"The divisor `{divisor}` is zero.", "Find out why, or decide what the result should be then.")


def _lookups(line: FailingLine, types: tuple[str, ...]) -> list[tuple[ast.Subscript, Value]]:
    subscripts = [node for node in line.nodes if isinstance(node, ast.Subscript)]
    known = [(node, value) for node in subscripts if (value := line.value(node.value)) and value.type in types]
    return known if len(subscripts) == 1 else []


def _key(line: FailingLine) -> Explanation | None:
    for node, value in _lookups(line, ("dict",)):
        near = get_close_matches(line.failure.facts.key, re.findall(r"('[^']*'):", value.text), n=1, cutoff=0.75)
        hint = f" It has {near[0]}." if near else ""
        advice = "Correct the key or the data, or decide what should happen when it is absent."
        return Explanation(f"`{ast.unparse(node.value)}` has no key {line.failure.facts.key}.{hint}", advice)
    return None


def _index(line: FailingLine) -> Explanation | None:
    for node, value in _lookups(line, ("list", "tuple", "str", "bytes")):
        index = line.value(node.slice)
        position = index.text if index and index.text else f"`{ast.unparse(node.slice)}`"
        holds = f"; it holds {value.text}" if value.text else ""
        advice = "Correct the index, or find out why there are so few items."
        return Explanation(f"`{ast.unparse(node.value)}` has no item at {position}{holds}.", advice)
    return None


def _wrong_type(line: FailingLine) -> Explanation | None:
    if line.failure.exception not in ("TypeError", "AttributeError"):
        return None
    named = {ast.unparse(node): value for node in line.nodes if (value := line.frame.values.get(ast.unparse(node)))}
    nones = [f"`{name}`" for name, value in named.items() if value.type == "NoneType"]
    if nones and "NoneType" in line.failure.facts.words:
        advice = "Find where it should have got a value, or decide what should happen without one."
        return Explanation(f"{' and '.join(nones)} {'is' if len(nones) == 1 else 'are'} None here.", advice)
    for node in line.nodes:
        if isinstance(node, ast.BinOp) and line.failure.kind is Kind.UNSUPPORTED_OPERANDS:
            left, right = line.value(node.left), line.value(node.right)
            if left and right and left.type != right.type and {left.type, right.type} != {"int", "float"}:
                cause = f"`{ast.unparse(node)}` mixes {left.type} and {right.type}."
                return Explanation(cause, "Convert one side. Which one depends on what was meant.")
    return None
