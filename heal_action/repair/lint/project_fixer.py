"""Takes what the project's own hook, lock tool or generator writes."""

from collections.abc import Iterator

from heal_action.core.records import Trait
from heal_action.diagnose import fixers
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.verify import capture


@repairer("lint.project-fixer", tier=Tier.PRECONDITION, mechanical=True, traits=(Trait.GENERATOR,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.source not in fixers.KINDS:
        return
    for found, problem in fixers.problems(context.session, finding.source):
        if found.key == finding.key and problem.command:
            cure = problem.cure()
            if cure.writes:
                edits = capture.as_edits(context.project, cure.writes)
                reason = cure.doubt or "It is the project's own command, and its check then passes."
                evidence = Evidence(Basis.PROJECT_TOOL).with_doubt("a person must review it", when=cure.doubt)
                yield Repair(f"Run `{problem.command}`", reason, evidence, edits)
            cause = cure.doubt or "heal could not keep what the command writes."
            advice = f"Run `{problem.command}`, and do what it asks."
            yield Explanation(cause, advice, finding.kind is Kind.STALE_OUTPUT, evidence=problem.output)
