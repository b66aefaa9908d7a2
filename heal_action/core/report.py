"""The record of a run, which every output renders. It is stored, so fields may be added but never changed."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

SCHEMA = 1

FinalStatus = Literal["success", "failed_max_attempts", "failed_unfixable"]
Verdict = Literal["healthy", "broken", "not checked"]
TESTS = "tests"
TEST_TIME, PEAK_MEMORY = "Test time", "Peak memory"
"""Names of metrics."""


class Proof(Struct, frozen=True):
    level: Literal["compiles", "static checks", "tests", "none"]
    detail: str = ""
    """The proof in a sentence."""
    went_green: tuple[str, ...] = ()
    """The first few tests or commands that failed before and pass now."""
    reached: bool | None = None
    """Whether anything ran a repaired line; None when that is not known."""


class Change(Struct, frozen=True):
    """Whole lines that a repair replaced. An insertion has no old lines, and goes before `line`."""

    path: str
    line: int
    """In the file as it stood before the run."""
    old: tuple[str, ...]
    new: tuple[str, ...]


class RepairRecord(Struct, frozen=True):
    id: str
    """The same for the same edit to the same code, in any run."""
    repairer: str
    family: str
    summary: str
    reason: str
    confidence: str
    proof: Proof
    error_id: str = ""
    changes: tuple[Change, ...] = ()
    diff: str = ""
    """Empty for an action that changed no file."""


class Attempt(Struct, frozen=True):
    """A candidate that the judge turned down."""

    repairer: str
    summary: str
    objection: str


class ErrorRecord(Struct, frozen=True):
    error_type: str
    message: str
    fix_attempted: bool = False
    fix_success: bool = False
    id: str = ""
    """The same for the same fault, in any run."""
    source: str = ""
    family: str = ""
    severity: str = ""
    path: str = ""
    line: int = 0
    tests: tuple[str, ...] = ()
    cause: str = ""
    advice: str = ""
    evidence: str = ""
    traceback: str = ""
    tried: tuple[Attempt, ...] = ()


class RunRecord(Struct, frozen=True):
    ok: bool
    seconds: float
    peak_memory: int
    passed: int = 0
    failed: int = 0
    skipped: int = 0


class CommandRecord(Struct, frozen=True):
    command: str
    before: RunRecord
    after: RunRecord | None = None
    """None when no repair stayed."""
    cached: bool = False
    """It passed earlier on the same files, and was not run again."""


class CheckRecord(Struct, frozen=True):
    """A check that ran, or one that should have run and did not."""

    name: str
    """`tests`, or a tool's name."""
    ran: bool
    detail: str = ""
    """What ran, such as "31 of 120 tests"; or why it did not."""
    cure: str = ""
    project: str = ""
    """In a monorepo, the folder of the member that it belongs to."""
    cached: bool = False
    """It passed earlier on the same files, tools and environment, and was not run again."""

    @property
    def label(self) -> str:
        return f"{self.name} in {self.project}" if self.project else self.name

    @property
    def explanation(self) -> str:
        return f"{self.label}: {self.detail.rstrip('.')}. {self.cure}".rstrip()


class Metric(Struct, frozen=True):
    name: str
    unit: str
    before: float
    after: float
    significant: bool = True
    """False when the difference is within the noise of the measurement."""


class ModelUsage(Struct, frozen=True):
    model: str
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    tool_calls: int = 0
    seconds: float = 0.0


class Report(Struct, frozen=True, kw_only=True):
    schema: int = SCHEMA
    run_id: str
    correlation_id: str
    started_at: str
    """ISO 8601, UTC."""
    seconds: float = 0.0
    heal_version: str = ""
    use: str = "fix"
    directory: str = ""
    """The project's folder within its repository, with a final slash. Paths in the report are relative to it."""
    head: str = ""
    dry_run: bool = False
    verdict: Verdict = "healthy"
    """On the user's code as the run leaves it. It is worked out from the other fields, for old reports too."""
    checks: tuple[CheckRecord, ...] = ()
    healed: bool = False
    """It was red and is wholly green."""
    attempts: int = 0
    final_status: FinalStatus = "success"
    stop_reason: str = "green"
    files_checked: int = 0
    errors_classified: tuple[ErrorRecord, ...] = ()
    fixes_applied: tuple[RepairRecord, ...] = ()
    """Under `--dry-run`, those that would be."""
    suggestions: tuple[RepairRecord, ...] = ()
    suggestions_heal: bool = False
    """Everything is green once the suggestions are applied too."""
    recommendations: tuple[str, ...] = ()
    advice: tuple[ErrorRecord, ...] = ()
    """Findings that do not fail the run."""
    notes: tuple[str, ...] = ()
    """What was skipped or could not be verified."""
    commands: tuple[CommandRecord, ...] = ()
    metrics: tuple[Metric, ...] = ()
    model_usage: ModelUsage | None = None
    packages: dict[str, str] = {}
    """Installed versions, when the commands ran outside a hook."""

    def __post_init__(self) -> None:
        # A retry or an install changes no file.
        needs_edit = self.is_pending and self.errors_classified and any(fix.diff for fix in self.fixes_applied)
        verdict = "broken" if needs_edit or not self.green else "not checked" if self.not_checked else "healthy"
        force_setattr(self, "verdict", verdict)

    @property
    def is_pending(self) -> bool:
        """Whether the user's code still has the repaired faults: a dry run reverts, and CI edits only its checkout."""
        return self.dry_run or self.use == "ci"

    @property
    def not_checked(self) -> tuple[CheckRecord, ...]:
        return tuple(check for check in self.checks if not check.ran)

    @property
    def tests_could_not_run(self) -> bool:
        return any(check.name == TESTS for check in self.not_checked)

    @property
    def other_notes(self) -> tuple[str, ...]:
        """`notes` repeats the checks that did not run, for readers from before `checks`."""
        repeated = {check.explanation for check in self.not_checked}
        return tuple(note for note in self.notes if note not in repeated)

    @property
    def remaining(self) -> tuple[ErrorRecord, ...]:
        return tuple(error for error in self.errors_classified if not error.fix_success)

    @property
    def green(self) -> bool:
        return self.final_status == "success"

    @property
    def exit_status(self) -> int:
        return 0 if self.green and not (self.dry_run and self.fixes_applied) else 1
