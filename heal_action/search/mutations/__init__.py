"""The small edits that the search tries at a suspicious statement. None deletes a statement or names a test's input.

A mutator takes a `Site` and yields guesses. Its costs say how common that mistake is among real fixes.
"""

from collections.abc import Iterator

from heal_action.search.mutant import Guess
from heal_action.search.mutations import (
    arguments,
    calls,
    common_mistakes,
    conversions,
    flow,
    missing_values,
    names,
    operators,
)
from heal_action.search.mutations.site import Site


def at(site: Site) -> Iterator[Guess]:
    for module in (names, operators, calls, arguments, missing_values, conversions, common_mistakes, flow):
        for mutator in module.MUTATORS:
            yield from mutator(site)
