"""Files that are not the author's running code. The scope leaves them out, and the path guard refuses edits to them."""

import ast
import re
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.project import config_files, globs
from heal_action.project.source import PYTHON_SUFFIXES, parse, read_start

if TYPE_CHECKING:
    from heal_action.project.project import Project

_MARKED = "is marked as generated or vendored in .gitattributes"
_BY_RUFF = "is excluded in ruff's settings"
_BY_PRE_COMMIT = "is excluded in pre-commit's settings"
_DATA = "is test data"
INCOMING = "comes from the other side of the merge, rebase, cherry-pick or revert"
OPEN_TO_DECLARED_CHECKS = (_MARKED, _BY_RUFF, _BY_PRE_COMMIT, _DATA)
"""A check that the project itself runs on such a file still counts."""

_TEMPLATE_NAME = r"\{\{.*\}\}|\{%.*%\}|\.py[-_.](tpl|tmpl|template|jinja2?|j2|mako|in)$"
_TEMPLATE_PLACE = r"(?i)(^|[/_.-])(templates?|tmpl|tpl|skel(eton)?s?|scaffold\w*|boilerplate)[/_.-]"
_TEMPLATE_SETTINGS = ("cookiecutter.json", "copier.yml", "copier.yaml")
_JINJA_TAG = r"\{%.*?%\}"
_JINJA_VALUE = r"\{\{-? *[A-Za-z_][^{}\n]*\}\}"
_OTHER_VALUE = r"\$\{[^{}\n]+\}|\$[A-Za-z_]\w*|%\(\w+\)[sdr]|@\w+@|<%.*?%>"
_TEST_DATA = (
    r"(^|/)(test[_-]?data|__fixtures__)/|(^|/)(tests?|testing)/(.*/)?"
    r"(\w*(fixtures?|data|samples?|examples?|resources|corpus|inputs?|goldens?|invalid|broken)/"
    r"|(?!test_)(\w*_)?(invalid|broken|malformed|bad|syntax_?errors?)(_\w*)?\.py$)"
)
_RUN_BY_TESTS = r"(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$"
_ON_PURPOSE = (
    rb"(?im)^[#\"' ]+(this (file|module) (is|has|contains) (an? )?)?"
    rb"((deliberate|intentional)(ly)? (invalid|broken|malformed|syntax error)|(invalid|broken) on purpose)"
)


def reason(project: "Project", path: str) -> str:
    """What the file is instead, worded to follow its name; empty for the author's running code."""
    changes = project.git_changes
    if _is_in_another_repository(project, _folders(project, path)):
        return "belongs to a submodule or another repository"
    if re.search(_TEMPLATE_NAME, path):
        return "is a template"
    has_attributes = any(_names_linguist(project, folder) for folder in _folders(project, path))
    if changes and has_attributes and path in changes.generated_or_vendored:
        return _MARKED
    if not path.endswith(PYTHON_SUFFIXES):
        return ""
    if (target := project.relative(path)) and target != path:
        return f"is a symbolic link to {target}"
    if _ruff_excludes(project, path):
        return _BY_RUFF
    if _pre_commit_excludes(project, path):
        return _BY_PRE_COMMIT
    data = read_start(project.root / path)
    if _is_test_data(project, path, data):
        return _DATA
    return "is a template" if _has_placeholders(project, path, data.decode(errors="replace")) else ""


def _folders(project: "Project", path: str) -> tuple[Path, ...]:
    """From the file's own up to the top of the repository."""
    return _up_from(project, PurePosixPath(project.prefix + path).parent)


@memoize
def _up_from(project: "Project", folder: PurePosixPath) -> tuple[Path, ...]:
    top = project.git.top if project.git else project.root
    return tuple(top / each for each in (folder, *folder.parents))


@memoize
def _is_in_another_repository(project: "Project", folders: tuple[Path, ...]) -> bool:
    inside = [folder for folder in folders if folder.is_relative_to(project.root)]
    return any(_holds(project, folder, ".git") for folder in inside[:-1])


@memoize
def _holds(project: "Project", folder: Path, name: str) -> bool:
    return (folder / name).exists()


@memoize
def _names_linguist(project: "Project", folder: Path) -> bool:
    return b"linguist-" in read_start(folder / ".gitattributes")


def _ruff_excludes(project: "Project", path: str) -> bool:
    """As in ruff, the nearest settings decide."""
    for folder in _folders(project, path):
        if (patterns := _ruff_patterns(project, folder)) is not None:
            return globs.matches((project.root / path).relative_to(folder).as_posix(), patterns)
    return False


@memoize
def _ruff_patterns(project: "Project", folder: Path) -> list[str] | None:
    for name in (".ruff.toml", "ruff.toml", "pyproject.toml"):
        try:
            table = config_files.read_toml(folder / name)
        except config_files.MalformedError:  # The check that runs ruff reports it.
            return []
        if table := config_files.lookup(table, ["tool", "ruff"], dict) if name == "pyproject.toml" else table:
            lists = (config_files.lookup(table, [key], list) for key in ("exclude", "extend-exclude"))
            return [str(pattern) for patterns in lists for pattern in patterns]
    return None


def _pre_commit_excludes(project: "Project", path: str) -> bool:
    """From heal's hook, from every linter and formatter, or from all hooks. A type checker often skips sound code."""
    if not any(_holds(project, folder, ".pre-commit-config.yaml") for folder in _folders(project, path)):
        return False
    from heal_action.project.checks import plan_of

    plan = plan_of(project)
    style, types = ({check.hook for check in plan.of(*kinds)} for kinds in (("lint", "format"), ("types",)))
    file, excluded = project.root / path, {}
    for hook in plan.hooks:
        if hook.id not in types and file.is_relative_to(folder := (project.root / hook.folder).resolve()):
            local = file.relative_to(folder).as_posix()
            excluded[hook] = any(re.search(pattern, local) for pattern in hook.filter.exclude)
    groups = [hook for hook in excluded if hook.is_heal], [hook for hook in excluded if hook.id in style]
    return any(group and all(excluded[hook] for hook in group) for group in groups) or (
        len(excluded) > 0 and all(excluded.values())
    )


def _is_test_data(project: "Project", path: str, data: bytes) -> bool:
    """Code that tests read rather than import, and which may well be broken on purpose."""
    if re.search(_RUN_BY_TESTS, path):
        return False
    if re.search(_ON_PURPOSE, data[:400]):
        return True
    if not re.search(_TEST_DATA, path):
        return False
    file = PurePosixPath(path)
    is_named_so = not re.search(_TEST_DATA, f"{file.parent}/")
    names = {file.stem} if is_named_so else {file.stem, file.parent.name}
    return names.isdisjoint(_imported_by_tests(project))


@memoize
def _imported_by_tests(project: "Project") -> set[str]:
    """Each part of the module names in import statements and in `pytest_plugins`."""
    statement = rb"(?m)^[ \t]*(?:from +([\w.]+) +import +(\([^)]*|.*)|import +(.+)|pytest_plugins\b([^\])]*))"
    names = set()
    for path in project.python_files:
        if re.search(_RUN_BY_TESTS, path) or (
            re.search(r"(^|/)test(s|ing)?/", path) and not re.search(_TEST_DATA, path)
        ):
            for parts in re.findall(statement, read_start(project.root / path)):
                names.update(re.findall(r"\w+", b" ".join(parts).decode(errors="replace")))
    return names


def _has_placeholders(project: "Project", path: str, text: str) -> bool:
    """Outside its strings. Jinja's count anywhere; `$name` and its like could be slips, unless templates live here."""
    is_among_templates = re.search(_TEMPLATE_PLACE, path) or any(
        _holds(project, folder, name) for folder in _folders(project, path) for name in _TEMPLATE_SETTINGS
    )
    value = f"{_JINJA_VALUE}|{_OTHER_VALUE}" if is_among_templates else _JINJA_VALUE
    if not re.search(f"{_JINJA_TAG}|{value}", text):
        return False
    try:
        source = project.original(path)
    except UnreadableError:
        return False
    if tree := source.transient_tree():
        # `{{ name }}` parses, as a set in a set, which no running code can build.
        return any(isinstance(node, ast.Set) and isinstance(node.elts[0], ast.Set) for node in ast.walk(tree))
    if parse(re.sub(value, "name", re.sub(_JINJA_TAG, "", source.text))):
        return True
    base = project.base_source(path)
    return bool(is_among_templates and re.search(f"(?m)^[ \t]*{_JINJA_TAG}", text) and not (base and base.tree))
