"""Says how to add a file that the commit needs. heal itself never stages."""

import shlex
from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Kind, Stage, repairer


@repairer("environment.untracked-file", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if finding.kind is not Kind.UNTRACKED_FILE or not (changes := context.project.git_changes):
        return
    path = finding.facts.path
    name = shlex.quote(f"./{path}" if path.startswith("-") else context.project.prefix + path)
    if changes.ignored([path]):
        cause, advice = "git ignores it", f"Run `git add -f {name}`, or correct the ignore rule. Then commit again."
    else:
        cause, advice = "git does not track it", f"Run `git add {name}`, and commit again."
    yield Explanation(f"The file is on this machine only: {cause}.", advice, final=True)
