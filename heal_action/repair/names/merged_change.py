"""Carries one side's change into the code that the other side of a merge wrote, and names both commits."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from heal_action.analysis.codebase import merge_sides
from heal_action.core.memo import memoize
from heal_action.repair import Context, Finding, Repair, Stage, Tier, Trait, discover, repairer


@repairer("names.merged-change", tier=Tier.KNOWN, mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for side in _sides(context):
        for other in discover(lambda family: family == "names"):
            finishes_a_change = other.tier is Tier.CHANGE or Trait.FOLLOW_UP in other.traits
            if finishes_a_change and other.stage is Stage.RULE and other is not propose:
                for repair in other.propose(finding, side):
                    if isinstance(repair, Repair) and (commits := _commits(context, finding)):
                        yield structs.replace(repair, reason=f"{repair.reason} {commits}")


@memoize
def _sides(context: Context) -> list[Context]:
    sides = merge_sides(context.project)
    return [context, *(replace(context, side=side) for side in sides)] if sides else []


def _commits(context: Context, finding: Finding) -> str:
    """Empty unless each side has a commit of its own about the name."""
    git, changes = context.project.git, context.project.git_changes
    name = (finding.facts.function or finding.name).removesuffix(".__init__").rpartition(".")[2]
    if not git or not changes or not name.isidentifier():
        return ""
    first, second = changes.merge_parents
    log = ("log", "-1", "--no-merges", "--format=%h", "-G", name)
    commits = [git.query(*log, span, "--") for span in (f"{second}..{first}", f"{first}..{second}")]
    return f"The merge brought {commits[0]} and {commits[1]} together, and each changed a line with `{name}`." * all(
        commits
    )
