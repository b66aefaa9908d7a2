"""Runs the command that the user configured for a failure."""

import re
from collections.abc import Iterator
from functools import partial

from heal_action.core.records import Action
from heal_action.diagnose import environment_faults
from heal_action.execute import tools
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Stage, Tier, repairer
from heal_action.repair.support.environment import retries


@repairer("environment.remedy", Stage.ENVIRONMENT, tier=Tier.KNOWN)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not context.settings.remedies or not environment_faults.is_failure(finding):
        return
    fault = environment_faults.read(finding, context)
    for remedy in context.settings.remedies:
        if re.search(remedy.pattern, fault.text, re.MULTILINE) and retries.may_rerun(finding, context):
            yield Explanation("", error_type=fault.category)
            reason = f"The settings name it as the remedy for `{remedy.pattern}`."
            action = Action(partial(tools.run_line, context.session, remedy.run))
            yield Repair(f"Run `{remedy.run}`", reason, Evidence(Basis.PROJECT_TOOL), action=action)
