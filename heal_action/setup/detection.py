"""How a project is tested, and where heal itself came from."""

import json
import re
from importlib import metadata
from typing import NamedTuple

from heal_action.core.errors import HealError
from heal_action.project.checks import plan_of
from heal_action.project.project import Project, is_test


class Tests(NamedTuple):
    command: str
    automatic: bool
    """heal finds it without being told, and then narrows it to the tests that a change can reach."""


class Origin(NamedTuple):
    url: str
    commit: str

    @property
    def action(self) -> str:
        """What a workflow's `uses` calls it; empty unless it is on GitHub."""
        found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", self.url)
        return f"{found[1]}@{self.commit}" if found else ""


def tests(project: Project) -> Tests | None:
    text = project.text
    files = [path for path in project.python_files if is_test(path)]
    settings = text("pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt", "requirements.txt")
    uses_pytest = "pytest" in settings or (project.root / "pytest.ini").exists()
    uses_pytest = uses_pytest or any(path.endswith("conftest.py") or "pytest" in text(path) for path in files[:200])
    if not uses_pytest and "django" in text("manage.py"):
        return Tests("python manage.py test", automatic="execute_from_command_line" in text("manage.py"))
    for check in plan_of(project).of("django-test"):
        if not uses_pytest and (module := check.env.get("DJANGO_SETTINGS_MODULE")):
            return Tests(f"python -m django test --settings={module}", automatic=True)
    if files:
        only_unittest = not uses_pytest and any("unittest" in text(path) for path in files[:200])
        return Tests("python -m unittest" if only_unittest else "python -m pytest", automatic=True)
    return Tests("make test", automatic=False) if re.search(r"^test:", text("Makefile"), re.MULTILINE) else None


def origin(given: str | None = None) -> Origin | None:
    """Known if it is given as `OWNER/REPO@REF`, or heal was installed from a git address."""
    if given:
        if not (named := re.fullmatch(r"([\w.-]+/[\w.-]+)@([\w./-]+)", given)):
            raise HealError(f"`{given}` does not name a repository on GitHub. Write it as OWNER/REPO@REF.")
        return Origin(f"https://github.com/{named[1]}", named[2])
    try:
        record = json.loads(metadata.distribution("heal-action").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return None
    return Origin(record["url"], record["vcs_info"]["commit_id"]) if "vcs_info" in record else None
