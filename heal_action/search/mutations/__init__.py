"""Mutation operators: the small edits tried at a suspicious statement. None deletes one or uses a test's input.

An operator takes a `Site` and yields mutants. Its costs say how common that mistake is among real fixes.
"""

from collections.abc import Iterator

from heal_action.search.mutant import Mutant
from heal_action.search.mutations import arguments, calls, conversions, flow, missing_values, names, operators
from heal_action.search.mutations.site import Site


def at(site: Site) -> Iterator[Mutant]:
    for module in (names, operators, calls, arguments, missing_values, conversions, flow):
        for operator in module.OPERATORS:
            yield from operator(site)
