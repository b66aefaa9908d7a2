"""The plan of checks, as `heal check` prints it."""

import shlex
from collections.abc import Iterator

from heal_action.project.checks import DeclaredCheck, Plan


def lines(plan: Plan) -> Iterator[str]:
    yield "Plan of checks" if plan.checks else "Plan of checks: the project declares none that heal recognises."
    for check in plan.checks:
        yield f"  {check.kind:10}{shlex.join([*check.command, *check.options, *check.paths])}"
        yield f"  {'':10}{'; '.join(_details(check))}"
    if plan.left_out:
        yield "Left out"
    for reason in dict.fromkeys(step.reason for step in plan.left_out):
        yield f"  {reason[0].upper()}{reason[1:].rstrip('.')}:"
        yield from (f"    {step.command[:80]}  [{step.origin}]" for step in plan.left_out if step.reason == reason)


def _details(check: DeclaredCheck) -> Iterator[str]:
    yield "from " + " > ".join(map(str, dict.fromkeys([*check.via, check.origin])))
    if check.version:
        yield f"version {check.version}"
    if check.folder != ".":
        yield f"in {check.folder}"
    if check.env:
        yield f"sets {', '.join(check.env)}"
    for label, patterns in (("only", check.filter.files), ("not", check.filter.exclude)) if check.filter else ():
        yield from (f"{label} {' '.join(pattern.split())}" for pattern in patterns)
