"""Lists what ran and what did not."""

from collections.abc import Sequence

from heal_action.core.kinds import Kind
from heal_action.core.records import Command
from heal_action.core.report import TESTS, CheckRecord
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import display
from heal_action.execute.session import Session

MAX_PLACES = 5
_UNSURE = {"references": "Look at it, or annotate the object's type.", "upgrades": "Look at it, or run `heal`."}


def records(
    session: Session, commands: Sequence[Command], start: Diagnosis, final: Diagnosis
) -> tuple[CheckRecord, ...]:
    """What the parts of the run recorded. A command with no result never counts as passed, recorded or not."""
    found = sorted(session.checks.values(), key=lambda check: (check.name == TESTS, check.name, check.detail))
    found += _unknown_uses(final)
    if any(check.name == TESTS and not check.ran for check in found):
        return tuple(found)
    unfinished = [command for command in commands if not (start.run_of(command) or final.run_of(command))]
    cure = "Run `heal`, or raise `hook-time`." if session.policy.time_limit else "Run `heal` again."
    found += [CheckRecord(TESTS, False, f"`{display(command)}` did not finish", cure) for command in unfinished]
    if not any(check.name == TESTS for check in found) and any(run.outcomes for run in final.runs):
        found.append(CheckRecord(TESTS, True))
    return tuple(found)


def _unknown_uses(final: Diagnosis) -> list[CheckRecord]:
    """Code that looks left behind by the change, on objects whose class nothing shows."""
    doubts = (finding for finding in final.static if finding.source in _UNSURE and not finding.blocking)
    found = [finding for finding in doubts if finding.kind is not Kind.STALE_MENTION]
    places = ", ".join(dict.fromkeys(f"{finding.path}:{finding.line}" for finding in found[:MAX_PLACES]))
    return [CheckRecord(each.source, False, f"{places}: {each.message}.", _UNSURE[each.source]) for each in found[:1]]
