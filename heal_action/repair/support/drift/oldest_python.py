"""The oldest Python that the project says it supports."""

import re
from functools import lru_cache

from heal_action.project.project import Project

_DECLARATION = re.compile(r"""python[_-]requires['"]?\s*[=:]\s*(.+)""")


@lru_cache(maxsize=1)
def oldest_python(project: Project) -> tuple[int, int] | None:
    """None if it does not say."""
    poetry = (project.tool_table("poetry") or {}).get("dependencies", {})
    declared = [project.pyproject.get("project", {}).get("requires-python"), poetry.get("python")]
    for name in ("setup.cfg", "setup.py"):
        if name in project.files and (source := project.readable(name)):
            declared += _DECLARATION.findall(source.text)
    for specifier in filter(None, declared):
        if bounds := re.findall(r"(?:>=?|~=?|==|\^)\s*(\d+)(?:\.(\d+))?", str(specifier)):
            return min((int(major), int(minor or 0)) for major, minor in bounds)
    return None
