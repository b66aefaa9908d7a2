"""Everything a run was asked to do, as one frozen value."""

from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Literal

from msgspec import Meta, Struct

from heal_action.core.records import Family

Seconds = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=0)]


class Mode(StrEnum):
    """What started the run. `Policy` says what follows from it."""

    FIX = "fix"
    COMMIT_HOOK = "commit"
    PUSH_HOOK = "push"
    SCRIPT = "run"
    CI = "ci"
    UPGRADE = "upgrade"
    AGENT = "agent"


class Table(Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    """A table of the settings file."""


class Script(Table, frozen=True):
    path: str
    args: tuple[str, ...] = ()
    cwd: str = "."
    timeout: Seconds | None = None
    required_env: tuple[str, ...] = ()
    setup: str = ""
    success_codes: tuple[int, ...] = (0,)
    success_output: str = ""
    """A regular expression that the output must hold."""
    success_files: tuple[str, ...] = ()
    allowed_paths: tuple[str, ...] = ()
    idempotent: bool = False


class CheckSetting(Table, frozen=True):
    command: str
    folder: str = "."


class Remedy(Table, frozen=True):
    pattern: str
    run: str


class Generator(Table, frozen=True):
    outputs: tuple[str, ...]
    run: str = ""
    template: str = ""


class Engine(Table, frozen=True):
    enabled: bool = True
    timeout: Seconds | None = None


class Pattern(Table, frozen=True):
    regex: str
    message: str
    paths: tuple[str, ...] = ()


class Scope(Struct, frozen=True):
    """What to diagnose. With nothing set: whatever differs from HEAD."""

    paths: tuple[str, ...] = ()
    """Absolute, or relative to the current folder."""
    staged: bool = False
    since: str = ""
    everything: bool = False
    tracked_only: bool = False
    merged: str = ""
    """The other side of the merge that is being checked. What its files already had wrong is not new."""
    base: str = ""
    """A commit to compare with in place of HEAD. It may hold files that git does not track."""


class Settings(Table, frozen=True):
    run: tuple[str, ...] = ()
    checks: tuple[str | CheckSetting, ...] = ()
    no_run: bool = False
    no_cache: bool = False
    python: str = ""
    known_failing: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    scripts: dict[str, Script] = {}
    junit: str = ""

    only: tuple[Family, ...] = ()
    skip: tuple[Family, ...] = ()
    refactor: bool = False
    apply_suggestions: bool = False
    dry_run: bool = False
    no_healing: bool = False
    min_changes: Count = 0
    engines: dict[str, Engine] = {}
    patterns: tuple[Pattern, ...] = ()
    generators: tuple[Generator, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    npm_scripts: bool = False

    exclude: tuple[str, ...] = ()
    forbidden_paths: tuple[str, ...] = ()
    allowed_paths: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()

    max_attempts: Count = 3
    max_rounds: Count = 10
    search_time: Annotated[float, Meta(ge=0)] = 120
    max_time: Seconds = 1800
    timeout: Seconds | None = None
    hook_time: Seconds = 30
    jobs: Count = 0
    """How many things may run at once; 0 for as many as the machine has cores."""
    max_memory: Annotated[int, Meta(gt=0)] | None = None
    """In megabytes. Unset, analysers and trial runs get 2,048 and the user's own command has no limit."""

    report: str = ""
    summary: str = ""
    knowledge: str = ""
    format: Literal["text", "json", "github", "sarif"] = "text"
    verbose: bool = False
    deliver: Literal["comment", "commit", "branch", "none"] | None = None
    draft: bool = False

    # A repository may not choose these: see NOT_FROM_FILE.
    model: str = ""
    correlation_id: str = ""
    pr: bool = False
    resume: bool = False
    mode: Mode = Mode.FIX

    def wants(self, family: Family) -> bool:
        if family in self.skip or (self.only and family not in self.only):
            return False
        return {"model": bool(self.model), "refactor": self.refactor}.get(family, True)

    def is_known_failing(self, test: str) -> bool:
        """An entry names a test, its class or its file, or is a glob."""
        return any(
            test == entry or test.startswith((f"{entry}::", f"{entry}[")) or fnmatchcase(test, entry)
            for entry in self.known_failing
        )

    def uses(self, engine: str) -> bool:
        return engine not in self.engines or self.engines[engine].enabled


NOT_FROM_FILE = {
    "model": "pass --model or set HEAL_MODEL, so that a repository cannot choose where its code is sent",
    "correlation-id": "pass --correlation-id",
    "pr": "pass --pr",
    "resume": "pass --resume",
    "mode": "remove it",
}
