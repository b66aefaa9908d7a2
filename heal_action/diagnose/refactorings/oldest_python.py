"""The oldest Python that a project says it supports."""

import re

from heal_action.diagnose.extra_rules import project_settings
from heal_action.project.project import Project

OLDEST_TARGET = (3, 7)
"""The oldest that ruff knows, and so the assumption for a project that does not say."""
NEWEST_TARGET = (3, 13)

_REQUIREMENT = re.compile(
    r"""(?:requires-python|python_requires|^python)["']?\s*[=:]\s*["']?([<>=~^!\d][^"'\n]*)""", re.M
)
_LOWER_BOUND = re.compile(r"(?:^|,|\|)\s*(?:>=?|~=?|==|\^)?\s*(\d)(?:\.(\d+))?")
_CLASSIFIER = re.compile(r"Programming Language :: Python :: (\d)\.(\d+)")


def oldest_python(project: Project) -> tuple[int, int]:
    files = filter(None, map(project.readable, ("pyproject.toml", "setup.cfg", "setup.py")))
    text = "\n".join(source.text for source in files)
    versions = [bound for line in _REQUIREMENT.findall(text) for bound in _LOWER_BOUND.findall(line)]
    versions += re.findall(r"py(\d)(\d+)", str(project_settings(project).get("target-version")))
    versions = versions or _CLASSIFIER.findall(text)
    oldest = min(((int(major), int(minor or 0)) for major, minor in versions), default=OLDEST_TARGET)
    return min(oldest, NEWEST_TARGET)
