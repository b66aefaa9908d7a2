"""Finishes the rename of a dictionary's key, a command-line option, a Django URL name or a setting."""

from collections.abc import Iterator

from msgspec.structs import replace

from heal_action.analysis.changes.key_uses import key_uses
from heal_action.analysis.changes.keys import renamed_keys
from heal_action.analysis.spelling import distance
from heal_action.repair import Context, Edit, Explanation, Finding, Kind, Repair, Tier, Trait, repairer
from heal_action.repair.support.names import follow_ups
from heal_action.repair.support.names.follow_ups import UseEdit
from heal_action.repair.support.names.queries import changes, codebase, vocabulary


@repairer("names.renamed-key", tier=Tier.CHANGE, mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    keys = renamed_keys(changes(context)) if finding.kind is Kind.STALE_USE else ()
    for key in (key for key in keys if key.old == finding.name):
        is_misspelt = distance(key.new, key.old) and vocabulary(context).looks_misspelt(key.new, key.old)
        if is_misspelt:
            yield Explanation(f"`{key.new}` looks like a typo for `{key.old}`.", f"Correct it in {key.source.path}.")
            continue
        found = [
            UseEdit(
                use.source,
                use.line,
                [Edit(use.source.path, use.start, use.start + len(key.old), key.new)],
                replace(key.evidence, resolved=use.is_resolved),
            )
            for use in key_uses(codebase(context), vocabulary(context), key)
        ]
        summary = f"Finish renaming the {key.kind} `{key.old}` to `{key.new}`"
        reason = f"At {follow_ups.place(key.source, key.holder)}, `{key.new}` stands for what `{key.old}` did."
        yield from follow_ups.gathered(context, finding, summary, reason, found)
