"""An import that would give an undefined name, and how well it suits the way in which the name is used."""

import ast
from typing import NamedTuple

from heal_action.analysis.imports import Import, origin
from heal_action.analysis.spelling import words
from heal_action.analysis.undefined_names import Undefined
from heal_action.repair import Confidence


class Offer(NamedTuple):
    imports: tuple[Import, ...]
    reason: str
    cost: float
    confidence: Confidence = Confidence.SURE


def rated(undefined: Undefined, imports: tuple[Import, ...], reason: str, *, is_module: bool) -> Offer:
    """A plain word that is only passed around is more likely a variable that was never set."""
    if any(usage.attributes for usage in undefined.usages):
        return Offer(imports, reason, 0.2 if is_module else 0.8)
    is_plain_word = undefined.name.islower() and len(words(undefined.name)) == 1
    is_decorator = any(use.node in getattr(use.parent, "decorator_list", ()) for use in undefined.everywhere)
    if is_plain_word and not is_decorator and not any(usage.call for usage in undefined.usages):
        is_type = any(undefined.scopes.is_in_annotation(use.node) for use in undefined.everywhere)
        if is_module or not is_type:
            return Offer(imports, reason, 1.9, Confidence.GUESS if is_module else Confidence.LIKELY)
    return Offer(imports, reason, 0.8 if len(undefined.everywhere) == 1 else 0.5)


def imported_modules(undefined: Undefined) -> list[str]:
    return [origin(statement) for statement in undefined.scopes.all(ast.ImportFrom)]
