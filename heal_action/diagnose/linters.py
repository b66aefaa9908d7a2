"""What flake8 and pylint share: finding their set-up, and not repeating what another checker has said."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.errors import ToolError
from heal_action.core.records import Finding
from heal_action.diagnose import ruff_tool
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import Source

_SET_UP = {
    "flake8": dict.fromkeys((".flake8", "setup.cfg", "tox.ini"), r"^\[flake8]"),
    "pylint": {
        **dict.fromkeys(("pylintrc", ".pylintrc", "pylintrc.toml", ".pylintrc.toml"), ""),
        "pyproject.toml": r"^\[tool\.pylint[].]",
        **dict.fromkeys(("setup.cfg", "tox.ini"), r"^\[pylint[].]"),
    },
}
_SAME_FAULT = {
    "F401": ("W0611",),
    "F541": ("W1309",),
    "F811": ("E0102", "W0404", "no-redef"),
    "F821": ("E0602", "E0601", "name-defined", "used-before-def", "possibly-undefined"),
    "F822": ("E0603",),
    "F841": ("W0612",),
    "F403": ("W0401",),
    "F632": ("R0123",),
    "E401": ("C0410",),
    "E402": ("C0413",),
    "E501": ("C0301",),
    "E701": ("C0321",),
    "E711": ("E712", "C0121"),
    "E721": ("C0123",),
    "E722": ("W0702",),
    "E731": ("C3001",),
    "W291": ("W293", "C0303"),
    "W292": ("C0304",),
    "W605": ("W1401",),
    "B006": ("W0102",),
    "B018": ("W0104",),
    "B904": ("W0707",),
    "RET505": ("R1705",),
    "attr-defined": ("E1101", "E0611", "union-attr"),
    "call-arg": ("E1120", "E1121", "E1123", "E1125"),
    "import-not-found": ("E0401",),
}
_FAULT_OF = {code: fault for fault, codes in _SAME_FAULT.items() for code in codes}
_LAST = ("flake8", "pylint")


def configuration(project: Project, name: str) -> str | None:
    """The text of the file that sets the linter up; None if the project does not use it."""
    for file, marker in _SET_UP[name].items():
        if (path := project.root / file).is_file():
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            if re.search(marker, text, re.MULTILINE):
                return text
    return None


def executable(session: Session, name: str) -> str | None:
    """Only the project's own will do, since its plugins and its imports are in that environment."""
    found = session.interpreter.tool(name)
    # pre-commit keeps such linters in environments of their own, and runs them itself.
    if not found and not session.policy.in_hook:
        raise ToolError(
            f"{name} is set up but not installed, so it was skipped. Install it, or turn off `engines.{name}`."
        )
    return found


def calls(session: Session, sources: Sequence[Source]) -> Iterator[tuple[list[str], bytes | None]]:
    """Paths of files on disk, or one path and the bytes of another version of that file."""
    on_disk = dict.fromkeys(source for source in sources if source is session.project.source(source.path))
    yield from ((batch, None) for batch in ruff_tool.path_batches([source.path for source in on_disk]))
    yield from (([source.path], source.data) for source in sources if source not in on_disk)


def merged(findings: list[Finding]) -> list[Finding]:
    """Less what flake8 repeats of ruff and mypy, and what pylint repeats of all three."""

    def fault(finding: Finding) -> tuple[str, int, str]:
        code = finding.code.removeprefix("PL")  # ruff's copies of pylint's rules keep their numbers.
        return finding.path, finding.line, _FAULT_OF.get(code, code)

    kept = [each for each in findings if each.source not in _LAST]
    for name in _LAST if len(kept) < len(findings) else ():
        said = {(*fault(each), each.blocking) for each in kept}
        mine = (each for each in findings if each.source == name)
        kept += [each for each in mine if said.isdisjoint({(*fault(each), True), (*fault(each), each.blocking)})]
    return kept
