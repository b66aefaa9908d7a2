"""The oldest Python that the project says it supports."""

from collections.abc import Iterable

from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.memo import memoize
from heal_action.project.config_files import lookup
from heal_action.project.project import Project

_SETUP_OPTION = lazy_regex(r"""python[_-]requires["']?\s*[=:]\s*["']?([<>=~!\d][^"'\n#]*)""")
_LOWER_BOUND = lazy_regex(r"(?:^|[,|])\s*(?:>=?|~=?|==|\^)?\s*(\d)(?:\.(\d+))?")
_CLASSIFIER = lazy_regex(r"Programming Language :: Python :: (\d)\.(\d+)")


@memoize
def oldest_python(project: Project) -> tuple[int, int] | None:
    """From `requires-python`, Poetry's `python` or setuptools' `python_requires`; None if there is no lower bound."""
    specifiers = [
        lookup(project.pyproject, ("project", "requires-python"), str),
        lookup(project.pyproject, ("tool", "poetry", "dependencies", "python"), str),
        *_SETUP_OPTION.findall(project.text("setup.cfg", "setup.py")),
    ]
    return _oldest(bound for specifier in specifiers for bound in _LOWER_BOUND.findall(specifier))


def oldest_in_classifiers(project: Project) -> tuple[int, int] | None:
    """Weaker evidence than `oldest_python`, since no installer enforces it."""
    return _oldest(_CLASSIFIER.findall(project.text("pyproject.toml", "setup.cfg", "setup.py")))


def _oldest(versions: Iterable[tuple[str, str]]) -> tuple[int, int] | None:
    return min(((int(major), int(minor or 0)) for major, minor in versions), default=None)
