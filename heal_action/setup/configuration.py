"""The configuration that `heal init` writes."""

from pathlib import Path

import tomlkit

from heal_action.core.errors import HealError
from heal_action.project import config_files
from heal_action.project.files import write_atomically
from heal_action.setup.detection import Tests

EVERY_SETTING = """\
# python = ".venv/bin/python"          # default: found automatically
# no-run = false                       # execute no project code
# known-failing = ["tests/test_a.py::test_b"]
# checks = ["ruff check src", "pytest"]  # default: what the project declares
# pass-env = ["GITHUB_TOKEN"]          # secret variables that the tests may see

# only = ["syntax", "names"]           # or skip = [...]; also lint, types, drift, environment, logic, model, refactor
# refactor = false
# apply-suggestions = false
# min-changes = 0

# exclude = ["vendor/"]                # neither checked nor edited
# forbidden-paths = ["migrations/"]    # never edited
# allowed-paths = ["src/", "tests/"]   # nothing else is edited
# redact = ['acct-[0-9]+']             # more secrets, as regular expressions

# max-attempts = 3
# max-rounds = 10
# search-time = 120                    # seconds, as are the next three
# max-time = 1800
# timeout = 600
# hook-time = 30
# max-memory = 2048                    # megabytes
# jobs = 0                             # things that run at once; 0 for all cores
# no-cache = false

# report = "self_heal_report.json"
# summary = "summary_refractor.md"
# knowledge = "AGENTS.md"
# deliver = "comment"                  # under `heal ci`; or commit, branch, none
# draft = false

# npm-scripts = false
# engines = { mypy = { enabled = true, timeout = 300 } }
# scripts = { nightly = { path = "jobs/nightly.py", idempotent = true } }
# remedies = [{ pattern = "token has expired", run = "./refresh-token.sh" }]
# generators = [{ outputs = ["api/client.py"], run = "python tools/generate.py" }]
# patterns = [{ regex = 'datetime[.]now[(][)]', message = "Pass a time zone." }]
"""


def body(tests: Tests | None, *, full: bool) -> str:
    run = f'run = ["{tests.command if tests else "python -m pytest"}"]\n'
    if not tests:
        run = f"# No tests were found. Name what must pass:\n# {run}"
    elif tests.automatic:
        run = f"# heal runs only the tests that a change affects. To always run them all:\n# {run}"
    return run + (f"\n{EVERY_SETTING}" if full else "")


class AlreadyConfiguredError(HealError):
    pass


def write(path: Path, settings: str, *, force: bool) -> None:
    exists, text = _in_pyproject(path, settings) if path.name == "pyproject.toml" else (path.exists(), settings)
    if exists and not force:
        raise AlreadyConfiguredError(f"{path.name} already holds heal's settings. Pass --force to replace them.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.encode())


def _in_pyproject(path: Path, settings: str) -> tuple[bool, str]:
    """Whether it has a table for heal already, and its text with the new one."""
    exists = "heal" in config_files.read_toml(path).get("tool", {})
    text = path.read_bytes().decode(errors="replace") if path.exists() else ""
    if "\0" in text:
        raise HealError("pyproject.toml is not UTF-8. Save it as UTF-8.")
    if exists:
        document = tomlkit.parse(text.removeprefix("\ufeff"))
        del document["tool"]["heal"]
        text = tomlkit.dumps(document)
    newline = "\r\n" if "\r\n" in text else "\n"
    table = f"[tool.heal]\n{settings}".replace("\n", newline)
    return exists, (text.rstrip("\r\n") + 2 * newline if text.strip() else "") + table
