"""Explains a plain runtime error from the values in its frame."""

import ast
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from heal_action.core.records import Explanation, Finding, Frame, Value
from heal_action.diagnose.context import Context
from heal_action.execute import script_criteria
from heal_action.repair import Stage, Tier, repairer
from heal_action.repair.support.environment import failure_types


class Scene(NamedTuple):
    message: str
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
    if finding.code == script_criteria.UNMET:
        yield Explanation("It ran to its end, but not as its settings require.", "Check its output and its input.")
    elif finding.code == "CommandFailed":
        if said := re.search(
            r"^\w*Error\b.*: .+|^.*: .*not found$", failure_types.text(finding, context), re.MULTILINE
        ):
            yield Explanation(said[0][:300], "heal edits only Python, so this needs a person.")
    elif finding.code == "ModuleNotFoundError" and f"src/{finding.name}/__init__.py" in context.project.python_files:
        cause = f"src/{finding.name} is not installed, and `src` is not on the import path."
        yield Explanation(cause, "Install the project into its environment, as with `pip install -e .`.")
    elif failure and (frame := failure.place) and (explain := _EXPLAINERS.get(failure.exception)):
        source = context.project.readable(frame.path)
        nodes = [node for node in ast.walk(source.tree) if isinstance(node, ast.expr)] if source and source.tree else []
        on_line = [node for node in nodes if node.lineno <= frame.line <= (node.end_lineno or 0)]
        # What a library raised is not about the operators on this line.
        scene = Scene(failure.message, frame, on_line if frame is failure.frames[-1] else [])
        if explanation := explain(scene):
            yield explanation


def _division(scene: Scene) -> Explanation | None:
    dividing = (ast.Div, ast.FloorDiv, ast.Mod)
    divisors = [node.right for node in scene.nodes if isinstance(node, ast.BinOp) and isinstance(node.op, dividing)]
    zeros = [each for each in divisors if not (value := scene.value(each)) or value.text in ("0", "0.0", "False", "")]
    if len(zeros) != 1:
        return None
    if isinstance(zeros[0], ast.Constant):
        return Explanation(
            "This line always divides by zero.", "Write the divisor that was meant; heal cannot know it."
        )
    divisor = ast.unparse(zeros[0])
    return Explanation(f"The divisor `{divisor}` is zero.", "Find out why, or decide what the result should be then.")


def _lookups(scene: Scene, types: tuple[str, ...]) -> list[tuple[ast.Subscript, Value]]:
    subscripts = [node for node in scene.nodes if isinstance(node, ast.Subscript)]
    known = [(node, value) for node in subscripts if (value := scene.value(node.value)) and value.type in types]
    return known if len(subscripts) == 1 else []


def _key(scene: Scene) -> Explanation | None:
    for node, value in _lookups(scene, ("dict",)):
        near = get_close_matches(scene.message, re.findall(r"('[^']*'):", value.text), n=1, cutoff=0.75)
        hint = f" It has {near[0]}." if near else ""
        advice = "Correct the key or the data, or decide what should happen when it is absent."
        return Explanation(f"`{ast.unparse(node.value)}` has no key {scene.message}.{hint}", advice)
    return None


def _index(scene: Scene) -> Explanation | None:
    for node, value in _lookups(scene, ("list", "tuple", "str", "bytes")):
        index = scene.value(node.slice)
        position = index.text if index and index.text else f"`{ast.unparse(node.slice)}`"
        holds = f"; it holds {value.text}" if value.text else ""
        advice = "Correct the index, or find out why there are so few items."
        return Explanation(f"`{ast.unparse(node.value)}` has no item at {position}{holds}.", advice)
    return None


def _wrong_type(scene: Scene) -> Explanation | None:
    named = {ast.unparse(node): value for node in scene.nodes if (value := scene.frame.values.get(ast.unparse(node)))}
    nones = [f"`{name}`" for name, value in named.items() if value.type == "NoneType"]
    if nones and "NoneType" in scene.message:
        advice = "Find where it should have got a value, or decide what should happen without one."
        return Explanation(f"{' and '.join(nones)} {'is' if len(nones) == 1 else 'are'} None here.", advice)
    for node in scene.nodes:
        if isinstance(node, ast.BinOp) and re.search("operand|concatenate", scene.message):
            left, right = scene.value(node.left), scene.value(node.right)
            if left and right and left.type != right.type and {left.type, right.type} != {"int", "float"}:
                cause = f"`{ast.unparse(node)}` mixes {left.type} and {right.type}."
                return Explanation(cause, "Convert one side. Which one depends on what was meant.")
    return None


def _missing_file(scene: Scene) -> Explanation | None:
    found = re.search(r": '(.+)'$", scene.message)
    advice = "Create it or correct the path. A relative path starts from the working folder, not from the script's."
    return Explanation(f"{found[1]} does not exist.", advice) if found else None


def _no_input(scene: Scene) -> Explanation | None:
    cause, advice = "It reads standard input, and heal gives it none.", "Pass the input as an argument or a file."
    return Explanation(cause, advice) if "reading a line" in scene.message else None


def _recursion(scene: Scene) -> Explanation | None:
    return Explanation(f"`{scene.frame.function}` keeps being called from within itself.", "Check its base case.")


_EXPLAINERS: dict[str, Callable[[Scene], Explanation | None]] = {
    "ZeroDivisionError": _division,
    "KeyError": _key,
    "IndexError": _index,
    "TypeError": _wrong_type,
    "AttributeError": _wrong_type,
    "FileNotFoundError": _missing_file,
    "EOFError": _no_input,
    "RecursionError": _recursion,
}
