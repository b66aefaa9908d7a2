"""What a finding is about, in terms that belong to no checker.

A checker's adapter sets the kind and the facts of its findings; `diagnose/exception_kinds.py` sets those of
exceptions and warnings. The comment on a kind names the facts that it fills in, where the message gives them.
"""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Kind(StrEnum):
    OTHER = "other"

    # The file does not compile.
    SYNTAX_ERROR = "syntax-error"  # syntax
    MERGE_CONFLICT = "merge-conflict"
    TOO_DEEPLY_NESTED = "too-deeply-nested"
    UNDECODABLE_FILE = "undecodable-file"

    # Names.
    UNDEFINED_NAME = "undefined-name"  # name, suggestions
    UNDEFINED_EXPORT = "undefined-export"  # name, which is in `__all__`
    UNBOUND_LOCAL = "unbound-local"  # name
    MISSING_ATTRIBUTE = "missing-attribute"  # name, type, suggestions
    MISSING_FIXTURE = "missing-fixture"  # name
    STALE_REFERENCE = "stale-reference"  # name, whose definition the change removed
    STALE_USE = "stale-use"  # name, of a function or key that the change wants used in another way
    STALE_MENTION = "stale-mention"  # name, which the change replaced and a document still uses
    UNKNOWN_REFERENCE = "unknown-reference"  # name, which the change uses and the project does not define
    REMOVED_NAME = "removed-name"  # name, which Python or a library no longer has

    # Imports.
    MISSING_MODULE = "missing-module"  # name, dotted
    CANNOT_IMPORT_NAME = "cannot-import-name"  # name
    IMPORT_BEYOND_TOP_LEVEL = "import-beyond-top-level"
    IMPORT_CYCLE = "import-cycle"  # name; it may be raised as an `AttributeError`
    IMPORT_ERROR = "import-error"  # any other

    # Calls. All have `function`.
    MISSING_ARGUMENT = "missing-argument"  # parameters
    UNEXPECTED_KEYWORD = "unexpected-keyword"  # name
    TOO_MANY_ARGUMENTS = "too-many-arguments"
    DUPLICATE_ARGUMENT = "duplicate-argument"  # name
    WRONG_ARGUMENTS = "wrong-arguments"  # any other

    # Values.
    NOT_CALLABLE = "not-callable"  # type
    NOT_AN_INTEGER = "not-an-integer"  # type
    UNSUPPORTED_OPERANDS = "unsupported-operands"
    WRONG_TYPE = "wrong-type"  # any other `TypeError`
    TOO_MANY_TO_UNPACK = "too-many-to-unpack"
    CANNOT_UNPACK = "cannot-unpack"  # too few values, or no iterable
    MISSING_KEY = "missing-key"  # key; name, if the key is a string
    BAD_INDEX = "bad-index"
    DIVISION_BY_ZERO = "division-by-zero"
    CHANGED_DURING_ITERATION = "changed-during-iteration"
    INFINITE_RECURSION = "infinite-recursion"
    FAILED_ASSERTION = "failed-assertion"

    # What an older Python or pytest accepted.

    # Warnings, also when they are raised as errors.
    DEPRECATION = "deprecation"
    WARNING = "warning"  # any other

    # The process and its environment.
    MISSING_FILE = "missing-file"  # path
    NO_INPUT = "no-input"
    MISSING_VARIABLE = "missing-variable"
    UNKNOWN_OPTION = "unknown-option"  # name, of an option that pytest was given
    UNMET_CRITERION = "unmet-criterion"
    COMMAND_FAILED = "command-failed"  # with no exception, and nothing more is known
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"
    CRASH = "crash"

    # Linters and type checkers.
    DEBUGGER_CALL = "debugger-call"
    UNFORMATTED = "unformatted"
    UNUSED_IMPORT = "unused-import"  # name, dotted
    UNRESOLVED_IMPORT = "unresolved-import"  # name; the checker cannot find it, though Python may
    MISSING_STUBS = "missing-stubs"  # name, package
    UNUSED_IGNORE = "unused-ignore"  # codes; none if the whole comment is unused
    IMPLICIT_OPTIONAL = "implicit-optional"  # name, if it is a parameter
    REDUNDANT_CAST = "redundant-cast"
    MISSING_RETURN_TYPE = "missing-return-type"

    # The project's own hooks and generators.
    FAILED_HOOK = "failed-hook"
    STALE_OUTPUT = "stale-output"

    # Dependencies.
    OLD_REQUIREMENT = "old-requirement"  # package, which the project must now ask for in the release that was tried

    # git.
    UNTRACKED_FILE = "untracked-file"  # path


IMPORT_KINDS = frozenset(
    {Kind.MISSING_MODULE, Kind.CANNOT_IMPORT_NAME, Kind.IMPORT_BEYOND_TOP_LEVEL, Kind.IMPORT_CYCLE, Kind.IMPORT_ERROR}
)
NAME_KINDS = IMPORT_KINDS | {Kind.UNDEFINED_NAME, Kind.MISSING_ATTRIBUTE}
"""What Python raises as a `NameError`, an `AttributeError` or an `ImportError`."""
CALL_KINDS = frozenset(
    {
        Kind.MISSING_ARGUMENT,
        Kind.UNEXPECTED_KEYWORD,
        Kind.TOO_MANY_ARGUMENTS,
        Kind.DUPLICATE_ARGUMENT,
        Kind.WRONG_ARGUMENTS,
    }
)

SyntaxProblem = Literal[
    "",
    "f-string",
    "return-outside-function",
    "break-outside-loop",
    "await-outside-function",
    "positional-after-keyword",
    "required-after-default",
    "duplicate-argument",
    "unbound-nonlocal",
    "late-declaration",
    "bare-except-not-last",
    "try-without-handler",
]


class Facts(Struct, frozen=True, kw_only=True):
    """What a message says, read once where the finding is made. What it does not say is empty."""

    name: str = ""
    """The variable, attribute, module, keyword or field that it is about."""
    type: str = ""
    """The type of the object at fault, without its module: `NoneType`, `module`, `DataFrame`."""
    function: str = ""
    """The function that was called wrongly, as the message has it: `area`, `Shape.__init__`."""
    parameters: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    """Names that a checker offers in place of `name`."""
    key: str = ""
    """The repr of a missing key."""
    path: str = ""
    package: str = ""
    """A distribution to install."""
    codes: tuple[str, ...] = ()
    """A checker's rule codes."""
    syntax: SyntaxProblem = ""
    mentioned_types: frozenset[str] = frozenset()
    """Those of `NoneType`, `str`, `function` and `coroutine` that any exception names, or shows a value of."""
    words: tuple[str, ...] = ()
    """All the words of an exception or a warning, in order: a library can word its errors as it likes."""
