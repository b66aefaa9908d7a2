"""What the loop passes around: frozen data, no I/O.

Paths are relative to the project's root, with forward slashes. Lines start at 1; columns and offsets count
characters from 0.
"""

import re
from collections.abc import Callable
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from heal_action.core.evidence import Confidence, Evidence
from heal_action.core.kinds import Facts, Kind

Family = Literal["syntax", "names", "lint", "types", "drift", "environment", "logic", "model", "refactor"]
Outcome = Literal["passed", "failed", "skipped"]


class Severity(IntEnum):
    """Worst first. Everything above `LOW` fails a run."""

    CRITICAL = 0  # syntax and imports
    HIGH = 1  # runtime and test failures
    MEDIUM = 2  # lint and types
    LOW = 3  # advice


class Trait(StrEnum):
    """What a repairer declares about its repairs. The judge and its guards go by these."""

    MECHANICAL = "mechanical"
    """It keeps what the code is meant to do, so it may edit tests."""
    SYNTAX = "syntax"
    """It only makes a file compile, so the faults that then show are not its doing."""
    CLEANUP = "cleanup"
    """It may remove what a checker finds useless, and must leave no style finding."""
    REFACTORING = "refactoring"
    """It may remove an unused private definition, and must not slow the tests."""
    REVERT = "revert"
    """It may take back part of the author's change."""
    MIGRATION = "migration"
    """It may replace an option's value with the one that the library's message names."""
    FOLLOW_UP = "follow-up"
    """It carries the author's change to a use, so in a test it may change what a call is given."""
    GENERATOR = "generator"
    """It may write generated files."""
    SNAPSHOT = "snapshot"
    """The project's snapshot tool wrote it, so it may change what a test expects. It is only ever suggested."""


class Edit(Struct, frozen=True, order=True, omit_defaults=True):
    """Replaces `text[start:end]` of a file. A bare line feed in `text` becomes the file's own newline.

    The other operations are on the whole file. `Source` has a method that builds each.
    """

    path: str
    start: int
    end: int
    text: str
    operation: Literal["replace", "write", "delete", "rename"] = "replace"
    """`write` creates or overwrites the file with `data`; `rename` moves it to the path in `text`."""
    data: bytes = b""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.text) if self.operation == "rename" else (self.path,)


class Span(Struct, frozen=True, order=True):
    """Lines `first` to `last` of a file, both included."""

    path: str
    first: int
    last: int

    def holds(self, path: str, line: int) -> bool:
        return path == self.path and self.first <= line <= self.last


class Value(Struct, frozen=True):
    """A live object, as a debugger would show it."""

    type: str
    module: str = ""
    """Where its type was defined."""
    text: str = ""
    """A short repr of plain data; the dotted name of a module, class or function."""
    attributes: tuple[str, ...] = ()
    parameters: tuple[str, ...] | None = None
    """For a callable with a signature: names in order, with `*` and `**` on the variadic ones."""


class Frame(Struct, frozen=True):
    path: str
    """Absolute when the file is not the project's."""
    line: int
    function: str = ""
    in_project: bool = False
    values: dict[str, Value] = {}
    """Local variables, and the dotted names in the failing statement, by their source text."""


class Failure(Struct, frozen=True):
    """An exception that ended a test or a command."""

    exception: str
    message: str
    frames: tuple[Frame, ...] = ()
    """Outermost first. For a syntax error the last one is the file that does not compile."""
    name: str = ""
    """The variable, attribute or module that was not found."""
    owner: Value | None = None
    """The object that lacked the attribute."""
    cause: "Failure | None" = None
    kind: Kind = Kind.OTHER
    facts: Facts = Facts()

    @property
    def place(self) -> Frame | None:
        """The innermost frame in the project's own code."""
        return next((frame for frame in reversed(self.frames) if frame.in_project), None)


class RunWarning(Struct, frozen=True):
    category: str
    message: str
    path: str
    """Empty if the warning points outside the project."""
    line: int


class Command(Struct, frozen=True):
    """Something that must pass."""

    argv: tuple[str, ...]
    cwd: str = "."
    timeout: float | None = None
    script: str = ""
    """Its name among the configured scripts, if it is one."""
    repeatable: bool = True
    """False for a script whose every rerun counts against `max-attempts`."""
    streamed: bool = False
    """Whether the user sees its output as it runs."""
    discovered: bool = False
    """heal chose it, so "no tests here" is no failure."""
    env: tuple[tuple[str, str], ...] = ()
    """Variables that the project declares for it."""
    services: tuple[str, ...] = ()
    """What CI starts for it, such as a database."""


class CommandRun(Struct, frozen=True):
    command: Command
    status: int
    ok: bool
    output: str = ""
    seconds: float = 0.0
    peak_memory: int = 0
    killed: Literal["", "time", "memory"] = ""
    outcomes: dict[str, Outcome] = {}
    """By test id. A file that could not be collected is a failed test named after the file."""
    failures: dict[str, Failure] = {}
    """By test id; the command's own uncaught exception, or the stack on which it hung, is under ""."""
    warnings: tuple[RunWarning, ...] = ()
    reached: frozenset[Span] | None = None
    """Those of the watched spans that ran; None when that could not be seen."""
    partial: bool = False
    """Only some tests were run; the other results are carried over from an earlier run."""
    unaffected: frozenset[str] = frozenset()
    """Tests that were left out, because they passed before and nothing that they use has changed."""
    cut: bool = False
    """heal stopped it for want of time, so `ok` means only that nothing had failed."""
    left: frozenset[str] = frozenset()
    """The tests that a cut run did not get to."""
    cached: bool = False
    """It is an earlier run's result, so all its tests are `unaffected`."""

    def tests(self, outcome: Outcome) -> set[str]:
        return {test for test, actual in self.outcomes.items() if actual == outcome}


@lru_cache(maxsize=4096)
def _steady(message: str) -> str:
    """Its first line, without the numbers and addresses that change from run to run."""
    return re.sub(r"0x[0-9a-fA-F]+|\d+", "#", message.partition("\n")[0])


class Finding(Struct, frozen=True):
    """One thing that is wrong, whoever saw it."""

    source: str
    """The check that made it, or "run" for a failing command."""
    code: str
    """A rule code or an exception's name."""
    message: str
    severity: Severity
    family: Family
    path: str = ""
    line: int = 0
    column: int = 0
    name: str = ""
    """The identifier that it is about, if any."""
    fix: tuple[Edit, ...] = ()
    """The checker's own fix."""
    fix_is_safe: bool = False
    failure: Failure | None = None
    tests: tuple[str, ...] = ()
    """The tests that fail in this way."""
    command: Command | None = None
    """The command that failed; None for a static finding."""
    kind: Kind = Kind.OTHER
    facts: Facts = Facts()

    @property
    def key(self) -> str:
        """What stays the same while lines move. Several findings may share a key."""
        return "|".join((self.source, self.code, self.path, self.name, _steady(self.message[:200])))

    @property
    def blocking(self) -> bool:
        return self.severity < Severity.LOW

    @property
    def is_syntax_error(self) -> bool:
        return self.family == "syntax"

    @property
    def is_style(self) -> bool:
        return self.family == "lint"

    @property
    def is_type_error(self) -> bool:
        return self.family == "types"

    @property
    def is_bad_name(self) -> bool:
        """A name, attribute, import or keyword that does not resolve."""
        return self.family == "names"

    @property
    def is_removed_api(self) -> bool:
        return self.family == "drift"

    @property
    def is_wrong_behaviour(self) -> bool:
        return self.family == "logic"


class Action(Struct, frozen=True):
    """A repair that cannot be undone, such as an install. It raises `ToolError` when it fails."""

    perform: Callable[[], object]


class Fixer(Struct, frozen=True):
    """An outside program that edits the tree. What it writes is captured as edits. It raises `ToolError` on failure."""

    run: Callable[[], object]
    outputs: tuple[str, ...] = ()
    """Patterns for the files that it writes, which are watched even if git ignores them."""


class Repair(Struct, frozen=True):
    """A candidate: edits to the files as they stand, a fixer that gives them, or an action."""

    summary: str
    """What it does, as an imperative: "Import `os`"."""
    reason: str
    """The evidence for it, in a sentence."""
    evidence: Evidence
    edits: tuple[Edit, ...] = ()
    action: Action | None = None
    outside_proof: str = ""
    """For an edit that the commands cannot show to work, such as a pin: what was checked instead."""
    doubt: str = ""
    """Set by the review: it passed the judge, but left something behind that makes it a guess."""
    fixer: Fixer | None = None

    @property
    def confidence(self) -> Confidence:
        return self.evidence.confidence


class Explanation(Struct, frozen=True):
    """What a repairer knows about a finding that it cannot repair."""

    cause: str
    advice: str = ""
    """What the reader should do next."""
    final: bool = False
    """No other repairer may try: the code is not at fault, or the choice is a person's."""
    error_type: str = ""
    """A better class for the finding than its code, such as "network"."""
    evidence: str = ""
    """Preformatted lines: both sides of a disagreement, the suspicious lines, a hung stack."""
    rules_out: tuple[Family, ...] = ()
    """Families whose repairers need not try, since the cause is none that they know."""
