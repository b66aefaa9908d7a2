"""How a project is installed and tested, and where heal itself came from."""

import json
import re
import shlex
from importlib import metadata
from typing import NamedTuple

from heal_action.project.project import Project, is_test


class Tests(NamedTuple):
    command: str
    automatic: bool
    """heal finds it without being told, and then narrows it to the tests that a change can reach."""


class Origin(NamedTuple):
    url: str
    commit: str


def tests(project: Project) -> Tests | None:
    text = project.text
    files = [path for path in project.python_files if is_test(path)]
    settings = text("pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt")
    uses_pytest = "pytest" in settings or (project.root / "pytest.ini").exists()
    uses_pytest = uses_pytest or any(path.endswith("conftest.py") or "pytest" in text(path) for path in files[:200])
    if not uses_pytest and "django" in text("manage.py"):
        return Tests("python manage.py test", automatic=False)
    if files:
        only_unittest = not uses_pytest and any("unittest" in text(path) for path in files[:200])
        return Tests("python -m unittest" if only_unittest else "python -m pytest", automatic=True)
    return Tests("make test", automatic=False) if re.search(r"^test:", text("Makefile"), re.MULTILINE) else None


def install_command(project: Project) -> str:
    """For a fresh runner that has only Python."""
    root = project.root
    if (root / "uv.lock").exists():
        return "python -m pip install uv && uv sync --locked"
    if (root / "poetry.lock").exists():
        return "pipx install poetry && poetry install"
    words = [word for file in sorted(root.glob("requirements*.txt")) for word in ("-r", file.name)]
    if "project" in project.pyproject or (root / "setup.py").exists():
        extras = project.pyproject.get("project", {}).get("optional-dependencies", {})
        wanted = ",".join(name for name in ("dev", "test", "tests", "testing") if name in extras)
        words += ["-e", f".[{wanted}]" if wanted else "."]
    return shlex.join(["python", "-m", "pip", "install", *words, "pytest"])


def origin() -> Origin | None:
    """Known when heal was installed from a git address."""
    try:
        record = json.loads(metadata.distribution("heal-action").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return None
    return Origin(record["url"], record["vcs_info"]["commit_id"]) if "vcs_info" in record else None
