"""Quotes what a library says about a change that heal cannot make for it."""

import textwrap
from collections.abc import Iterator

from heal_action.diagnose.upgrades import removed_uses
from heal_action.diagnose.upgrades.suspects import upgrades
from heal_action.repair import Context, Explanation, Finding, Tier, repairer
from heal_action.repair.support.drift import upgrade_evidence

MAX_QUOTES = 3
MAX_LENGTH = 600


@repairer("drift.library-advice", tier=Tier.KNOWN)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if not upgrades(context.session):
        return
    quotes = upgrade_evidence.warnings_at(finding, context)
    for removal, use in upgrade_evidence.removals_at(finding, context):
        quotes += upgrade_evidence.migration(context, removal, (use,)).quotes
    # A docstring may be a template, or say no more than that it is deprecated.
    telling = (quote for quote in quotes if quote != finding.message and " " in quote.strip() and "{" not in quote)
    lines = dict.fromkeys(textwrap.shorten(quote, MAX_LENGTH) for quote in telling)
    if lines:
        yield Explanation("", evidence="\n".join(f"The library says: “{line}”" for line in list(lines)[:MAX_QUOTES]))
    if finding.source == removed_uses.SOURCE and not finding.failure:
        cause = "No test has failed here, but this use fails whenever it runs."
        yield Explanation(cause, "Adapt it to the new release.", error_type="dependency_release")
