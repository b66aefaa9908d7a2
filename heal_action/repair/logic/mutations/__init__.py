"""The small edits that the search tries at a suspicious statement. None deletes a statement or names a test's input.

A mutator takes a `Site` and yields guesses. Its costs say how common that mistake is among real fixes.
"""

from collections.abc import Iterator

from heal_action.repair.logic.guess import Guess
from heal_action.repair.logic.mutations import absent, arguments, calls, flow, habits, names, operators, shapes
from heal_action.repair.logic.mutations.site import Site


def at(site: Site) -> Iterator[Guess]:
    for module in (names, operators, calls, arguments, absent, shapes, habits, flow):
        for mutator in module.MUTATORS:
            yield from mutator(site)
