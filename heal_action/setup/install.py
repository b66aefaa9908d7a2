"""The commands that install a project, and what its checks need, on a runner that has only Python."""

import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from heal_action.project.checks import Origin, plan_of, tox
from heal_action.project.checks.files import Files
from heal_action.project.checks.shell import words_of
from heal_action.project.checks.steps import TOP, UNKNOWN, Step, strings
from heal_action.project.config_files import lookup, parse_ini
from heal_action.project.dependencies import normalised
from heal_action.project.project import Project
from heal_action.setup import detection

_FOR_TESTS = re.compile(r"(.*[-_/])?test(s|ing)?([-_].*)?")
_FOR_DEVELOPMENT = re.compile(r"(.*[-_/])?(dev|develop|development|local)([-_].*)?")
_NOT_FOR_THE_PROJECT = re.compile(r"(pip|uv|poetry|pdm|hatch|tox|nox|pipx|codecov|coveralls)(-.*)?")
_PROGRAMS = {"pytest", "ruff", "flake8", "pylint", "black", "isort", "mypy", "pyright", "basedpyright", "ty", "pyrefly"}
_Sets = dict[str, set[str]]
"""The packages that each extra or group names."""


class _Needs(NamedTuple):
    extras: list[str]
    groups: list[str]
    files: list[str]
    packages: list[str]


def commands(project: Project, top: Path, python: str, script: str) -> list[str]:
    """`script` is what the project's own job runs, and tells which optional parts the tests need."""
    extras, groups = _extras(project), _groups(project.pyproject)
    lines = script.splitlines() + _runner_installs(project, top, python)
    named = "\n".join(lines)
    in_brackets = ",".join(re.findall(r"\.\[([^]]*)]", named))
    chosen_extras = _choose(extras, f"{in_brackets},{_values(named, '--extras?|-E|-G')}", "--all-extras" in named)
    chosen_groups = _choose(groups, _values(named, "--group|--only-group|--with|-d?G"), "--all-groups" in named)
    files, packages = _pip_arguments(project, lines)
    installer = _installer(project, top)
    if installer != "pip":
        files, packages = [], []
    elif not files:
        files = _requirements_files(project)
    is_enough = chosen_extras or chosen_groups or any("test" in file or "dev" in file for file in files)
    if "dev" in groups and (installer != "pip" or not is_enough):
        chosen_groups = list(dict.fromkeys([*chosen_groups, "dev"]))
    elif "dev" in extras and not is_enough:
        chosen_extras.append("dev")

    for tool, requirement in _tools(project).items():
        have = _names([*packages, *project.text(*files).splitlines()])
        have = have.union(*(extras[name] for name in chosen_extras), *(groups[name] for name in chosen_groups))
        holders = [
            (len(sets[name]), name, sets is extras) for sets in (groups, extras) for name in sets if tool in sets[name]
        ]
        if tool not in have and holders:
            _, name, is_extra = min(holders)
            (chosen_extras if is_extra else chosen_groups).append(name)
        elif tool not in have:
            packages.append(requirement)

    needs = _Needs(chosen_extras, chosen_groups, files, list(dict.fromkeys(packages)))
    return _with_pip(project, needs) if installer == "pip" else _with_manager(installer, project, top, needs)


def _each(option: str, names: list[str]) -> list[str]:
    return [word for name in names for word in (option, name)]


def _with_manager(installer: str, project: Project, top: Path, needs: _Needs) -> list[str]:
    pyproject, packages = project.pyproject, needs.packages
    if installer == "uv":
        # Not --locked: a stale lock file is for heal to report.
        words = ["--frozen"] * any((folder / "uv.lock").exists() for folder in (project.root, top))
        words += ["--all-packages"] * bool(lookup(pyproject, ["tool", "uv", "workspace"], dict))
        words += _each("--extra", needs.extras) + _each("--group", needs.groups)
        found = ["python -m pip install uv", shlex.join(["uv", "sync", *words])]
        return found + [shlex.join(["uv", "pip", "install", *packages])] * bool(packages)
    words = ["poetry", "install", *_each("--extras", needs.extras), *_each("--with", needs.groups)]
    if installer == "pdm":
        # pip installs the locked versions: `pdm sync` 2.29 fails with the newest release of its HTTP cache.
        locked = ".venv/requirements.txt"
        words = ["pdm", "export", "--no-hashes", "--output", locked, *_each("--group", needs.extras + needs.groups)]
        packages = ["-r", locked, *["-e", "."] * _is_package(project), *packages]
    found = [f"python -m pip install {installer}", "python -m venv .venv", ". .venv/bin/activate", shlex.join(words)]
    return found + [shlex.join(["python", "-m", "pip", "install", *packages])] * bool(packages)


def _with_pip(project: Project, needs: _Needs) -> list[str]:
    pyproject, packages, groups = project.pyproject, list(needs.packages), _groups(project.pyproject)
    words = _each("-r", needs.files)
    if _is_package(project):
        words += ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
    else:
        packages += strings(lookup(pyproject, ["project", "dependencies"], list))
        packages += [
            text
            for name in needs.extras
            for text in lookup(pyproject, ["project", "optional-dependencies", name], list)
        ]
    standard = [name for name in needs.groups if name in lookup(pyproject, ["dependency-groups"], dict)]
    packages += [package for name in needs.groups if name not in standard for package in sorted(groups[name])]
    words += [*_each("--group", standard), *dict.fromkeys(packages)]
    upgrade = ["python -m pip install --upgrade pip"] * bool(standard)  # --group came with pip 25.1.
    return [*upgrade, shlex.join(["python", "-m", "pip", "install", *(words or ["pytest"])])]


def _installer(project: Project, top: Path) -> str:
    for name in ("uv", "poetry", "pdm"):
        if (project.root / f"{name}.lock").exists():
            return name
    uv = project.tool_table("uv") or {}
    if uv.keys() & {"workspace", "sources"} or ("project" in project.pyproject and (top / "uv.lock").exists()):
        return "uv"
    return "pip" if project.tool_table("poetry") is None else "poetry"


def _is_package(project: Project) -> bool:
    if "build-system" in project.pyproject or (project.root / "setup.py").exists():
        return True
    return "project" in project.pyproject and not (project.root / "manage.py").exists()


def _extras(project: Project) -> _Sets:
    tables = lookup(project.pyproject, ["project", "optional-dependencies"], dict)
    tables = tables | lookup(project.pyproject, ["tool", "poetry", "extras"], dict)
    in_setup_cfg = parse_ini(project.text("setup.cfg"), "setup.cfg").get("options.extras_require", {})
    found = {name: _names(strings(listed)) for name, listed in tables.items()}
    found |= {name: _names(text.splitlines()) for name, text in in_setup_cfg.items()}
    in_setup_py = project.text("setup.py").partition("extras_require")[2].partition("}")[0]
    return {name: set() for name in re.findall(r"""['"]([\w-]+)['"]\s*:""", in_setup_py)} | found


def _groups(pyproject: dict[str, Any]) -> _Sets:
    tables = lookup(pyproject, ["dependency-groups"], dict) | lookup(
        pyproject, ["tool", "pdm", "dev-dependencies"], dict
    )
    found = {name: _names(strings(listed)) for name, listed in tables.items()}
    for name, group in lookup(pyproject, ["tool", "poetry", "group"], dict).items():
        found[name] = found.get(name, set()) | _names(list(lookup(group, ["dependencies"], dict)))
    for tool, kind in (("uv", list), ("poetry", dict)):
        if older := lookup(pyproject, ["tool", tool, "dev-dependencies"], kind):
            found["dev"] = found.get("dev", set()) | _names(strings(list(older)))
    return found


def _names(requirements: list[str]) -> set[str]:
    return {normalised(found[1]) for text in requirements if (found := re.match(r"\s*(\w[\w.-]*)", text))}


def _values(script: str, options: str) -> str:
    found = re.findall(rf"""(?<![^\s'])(?:{options})[ =]("[^"]*"|'[^']*'|\S+)""", script)
    return ",".join(found)


def _choose(declared: _Sets, named: str, takes_all: bool) -> list[str]:
    wanted = {normalised(name) for name in re.findall(r"[\w.-]+", named)}
    return [
        name for name in declared if takes_all or normalised(name) in wanted or name in ("test", "tests", "testing")
    ]


def _runner_installs(project: Project, top: Path, python: str) -> list[str]:
    """What tox, nox or Hatch would install for the tests, as pip commands."""
    start = Step(Origin(""), folder=project.prefix.rstrip("/") or ".")
    words = tox.installs(Files(top), start, python)
    checks = [check for check in plan_of(project).of("tests") if not check.origin.place.startswith("environment")]
    words += checks[0].requirements if checks else ()
    for name in ("default", "test", "hatch-test"):
        table = lookup(project.pyproject, ["tool", "hatch", "envs", name], dict)
        words += strings(table.get("dependencies")) + strings(table.get("extra-dependencies"))
        words += [f".[{extra}]" for extra in strings(table.get("features"))]
    return [f"pip install {shlex.quote(word)}" for word in words]


def _pip_arguments(project: Project, lines: list[str]) -> tuple[list[str], list[str]]:
    """The requirements files and the packages that these lines give to pip."""
    files, packages = [], []
    for arguments in re.findall(
        r"\bpip3? install ([^\n]*?)(?=\s*&&|;\s*(?:fi|$)|\s#|$)", "\n".join(lines), re.MULTILINE
    ):
        words = words_of(arguments)
        for before, word in zip(["", *words], words, strict=False):
            path = re.sub(rf"^(-r|--requirement=)\s*|{TOP}/", "", word)
            path = path.removeprefix("./").removeprefix(project.prefix)
            if (
                before in ("-r", "--requirement") or word.startswith(("-r", "--requirement="))
            ) and path in project.files:
                files.append(path)
            elif UNKNOWN not in word and not re.fullmatch(
                r"-[rcefi]|--(group|python|.*-(url|binary|strategy)|resolution)", before
            ):
                try:
                    name = normalised(Requirement(word).name)
                except InvalidRequirement:
                    continue
                packages += [word] * (not _NOT_FOR_THE_PROJECT.fullmatch(name))
    return list(dict.fromkeys(files)), packages


def _requirements_files(project: Project) -> list[str]:
    found = [path for path in project.files if re.fullmatch(r"(requirements/|tests?/)?[\w.-]+\.txt", path)]
    stems = {path: path.removesuffix(".txt") for path in sorted(found, key=len) if "requirements" in path}
    main = [path for path in stems if path in ("requirements.txt", "requirements/base.txt")]
    for_tests = [path for path, stem in stems.items() if _FOR_TESTS.fullmatch(stem) or stem.startswith("test")]
    return main + (for_tests or [path for path, stem in stems.items() if _FOR_DEVELOPMENT.fullmatch(stem)])[:1]


def _tools(project: Project) -> dict[str, str]:
    """The requirement for each tool that runs in the project's own environment."""
    plan, tests = plan_of(project), detection.tests(project)
    found = {"pytest": "pytest"} if not plan.of("tests") and (not tests or "pytest" in tests.command) else {}
    for check in plan.checks:
        if (name := check.command[0]) in _PROGRAMS and not check.isolated:
            found.setdefault(name, f"{name}=={check.version}" if check.version else name)
    return found
