import os
import sys

import pytest

from heal_action.core.settings import Scope
from heal_action.edits import dependencies
from heal_action.project.dependencies import Declarations
from heal_action.project.project import Project

PROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n'


def test_pip_installs_a_declared_package_from_its_requirements_file(repo, packages):
    packages.borrow("pip")
    packages.publish("PyYAML", "1.0", module="yaml")
    included = "# parsing\r\nPyYAML >= 1  # why\r\n".encode("utf-16")
    repo.commit({"job.py": "import yaml\n", "requirements.txt": "-r deps/base.txt\n", "deps/base.txt": included})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, packages.installed) == (0, ["PyYAML-1.0"])
    assert "Install PyYAML with `pip install -r requirements.txt`" in outcome.output
    assert not repo.git("status", "--porcelain")


def test_uv_installs_the_locked_version_and_removes_nothing(repo, packages):
    packages.publish("widget", "1.0")
    packages.publish("bystander", "1.0")
    repo.write({"job.py": "import widget\n", "pyproject.toml": PROJECT + '[dependency-groups]\njobs = ["widget"]\n'})
    packages.uv("lock")
    packages.uv("pip", "install", "bystander")
    packages.publish("widget", "2.0")
    repo.commit()
    assert repo.heal("run", "job.py").status == 0
    assert packages.installed == ["bystander-1.0", "widget-1.0"]
    assert not repo.git("status", "--porcelain")


def test_poetry_is_asked_for_the_group_and_given_the_environment(repo, packages):
    stand_in = packages.venv / "bin" / "poetry"
    stand_in.write_text(f'#!/bin/sh\necho "$VIRTUAL_ENV $*" > .git/asked\ntouch "{packages.site}/widget.py"\n')
    stand_in.chmod(0o755)
    repo.commit(
        {"job.py": "import widget\n", "pyproject.toml": '[tool.poetry.group.jobs.dependencies]\nwidget = "^1"\n'}
    )
    assert repo.heal("run", "job.py").status == 0
    assert repo.read(".git/asked") == f"{packages.venv} install --no-root --with jobs --no-interaction\n"


def test_a_declared_package_is_installed_whatever_its_module_is_called(repo, packages):
    packages.publish("acme-toolkit", "1.0", module="gadgetry")
    repo.commit({"job.py": "import gadgetry\n", "pyproject.toml": PROJECT + 'dependencies = ["acme-toolkit"]\n'})
    assert repo.heal("run", "job.py").status == 0


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        (["fix", "--hook", "commit", "--run", "python job.py"], "only under `heal run` and `heal ci`"),
        (["run", "--dry-run", "job.py"], "a dry run does nothing"),
        (["run", "--python", os.path.realpath(sys.executable), "job.py"], "only into a virtual environment"),
    ],
)
def test_where_heal_may_not_install_it_names_the_command(repo, packages, arguments, why):
    packages.publish("widget", "1.0")
    repo.commit({"job.py": "import widget\n", "requirements.txt": "widget\n"})
    outcome = repo.heal(*arguments)
    assert (outcome.status, packages.installed) == (1, [])
    assert why in outcome.output
    assert "install -r requirements.txt`" in outcome.output


def test_a_failed_install_is_reported_in_the_installers_words(repo, packages):
    repo.commit({"job.py": "import widget\n", "requirements.txt": "widget\n"})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, outcome.report["attempts"]) == (1, 0)
    assert "No solution found" in outcome.remaining[0]["tried"][0]["objection"]


def test_an_undeclared_import_is_installed_only_once_a_person_has_declared_it(repo, packages):
    packages.publish("bs4", "1.0")
    packages.publish("beautifulsoup4", "4.0", module="bs4")
    repo.commit({"job.py": "from bs4 import *\n", "requirements.txt": "# none yet"})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, outcome.report["suggestions"][0]["summary"]) == (1, "Declare beautifulsoup4")
    assert (packages.installed, repo.read("requirements.txt")) == ([], "# none yet")
    repo.heal("apply")
    assert repo.heal("run", "job.py").status == 0
    assert packages.installed == ["beautifulsoup4-4.0"]


def test_a_suggestion_is_made_once_and_does_not_count_as_a_declaration(repo, packages):
    packages.publish("beautifulsoup4", "4.0", module="bs4")
    repo.commit({"a.py": "import bs4\n", "b.py": "import bs4\n", "pyproject.toml": PROJECT})
    outcome = repo.heal("run", "--apply-suggestions", "--run", "python b.py", "a.py")
    assert (outcome.status, packages.installed) == (1, [])
    assert repo.read("pyproject.toml") == PROJECT + 'dependencies = ["beautifulsoup4"]\n'


def test_a_module_that_the_project_had_is_not_a_package(repo, packages):
    packages.publish("yaml", "1.0")
    repo.commit({"job.py": "import yaml\n", "yaml.py": "", "requirements.txt": "yaml\n"})
    repo.write({"yaml.py": None})
    outcome = repo.heal("run", "--only", "environment", "job.py")
    assert (outcome.remaining[0]["error_type"], packages.installed) == ("ModuleNotFoundError", [])


@pytest.mark.parametrize(
    ("path", "before", "added", "narrowed"),
    [
        ("requirements.txt", "\ufeffA_b>=1  # why\r\n", "\ufeffA_b>=1  # why\r\nnew\r\n", "\ufeffA_b>=1,<2  # why\r\n"),
        ("requirements.txt", "x\ra-b\r", "x\ra-b\rnew\r", "x\ra-b<2\r"),
        ("requirements/base.in", "a.b[x] ; os_name != ''", "a.b[x] ; os_name != ''\nnew\n", "a.b[x]<2 ; os_name != ''"),
        (
            "pyproject.toml",
            '[project]\r\ndependencies = [\r\n  "a-b",  # why\r\n]\r\n',
            '[project]\r\ndependencies = [\r\n  "a-b",  # why\r\n  "new",\r\n]\r\n',
            '[project]\r\ndependencies = [\r\n  "a-b<2",  # why\r\n]\r\n',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\na-b = { version = ">=1" }\n',
            '[tool.poetry.dependencies]\na-b = { version = ">=1" }\nnew = "*"\n',
            '[tool.poetry.dependencies]\na-b = { version = ">=1,<2" }\n',
        ),
    ],
)
def test_an_edit_to_a_declaration_keeps_the_rest_of_its_file(repo, path, before, added, narrowed):
    repo.commit({path: before.encode()})
    project = Project(repo.root, Scope())
    declared, source = Declarations(project), project.source(path)
    assert source.edited(dependencies.add(project, declared, "new")).data.decode() == added
    assert source.edited(dependencies.narrow(project, declared.of(["a-b"])[0], "<2")).data.decode() == narrowed


def upgrade_after_a_green_run(repo, packages, requirement, *arguments, releases=("1.0", "1.1", "2.0", "2.1")):
    """`widget` loses `size` in 2.0. Two other packages change with it."""
    for version in releases:
        packages.publish("widget", version, "size = 1\n" if version < "2" else "")
    for name in ("aaa", "zzz"):
        packages.publish(name, "1.0", "def size():\n    import widget\n    return getattr(widget, 'size', 0)\n")
        packages.publish(name, "3.0", "def size():\n    import widget\n    return getattr(widget, 'size', 0)\n")
    repo.commit({"pyproject.toml": f'{PROJECT}dependencies = ["aaa", "{requirement}"]\n'})
    packages.uv("pip", "install", "aaa==1.0", "widget==1.0", "zzz==1.0")
    assert repo.heal(*arguments).status == 0
    packages.uv("pip", "install", "--upgrade", "aaa", "widget", "zzz")


def test_the_release_that_broke_an_idempotent_script_gets_the_narrowest_pin(repo, packages):
    settings = 'max-attempts = 9\n[scripts.job]\npath = "job.py"\nidempotent = true\n'
    repo.write({"job.py": "import aaa\nassert aaa.size() == 1\n", "heal.toml": settings})
    upgrade_after_a_green_run(repo, packages, "widget>=1", "run")
    outcome = repo.heal("run")
    assert outcome.remaining[0]["cause"] == "It fails with widget 2.1 and works with 1.1."
    assert packages.installed == ["aaa-3.0", "widget-2.1", "zzz-3.0"]
    assert not repo.git("status", "--porcelain")
    repo.heal("apply")
    assert repo.read("pyproject.toml").endswith('["aaa", "widget>=1,<2.0"]\n')


def test_a_release_from_long_ago_is_found_in_few_steps(repo, packages):
    settings = 'max-attempts = 4\n[scripts.job]\npath = "job.py"\nidempotent = true\n'
    repo.write({"job.py": "import widget\nassert widget.size\n", "heal.toml": settings})
    releases = ["1.0", "1.9", "2.0", *(f"3.{minor}" for minor in range(20))]
    upgrade_after_a_green_run(repo, packages, "widget", "run", releases=releases)
    outcome = repo.heal("run", "--only", "environment")
    assert [suggestion["summary"] for suggestion in outcome.report["suggestions"]] == ["Pin widget<2.0"]


def test_pip_finds_the_culprit_of_failing_tests(repo, packages):
    packages.borrow("pip", "pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
    tests = (
        "import widget\n\ndef test_one():\n    assert widget.size\n\ndef test_two():\n    assert vars(widget)['size']\n"
    )
    repo.write(
        {"test_a.py": tests, "job.sh": "", "heal.toml": 'run = "python -m pytest -q"\nskip = ["names", "logic"]'}
    )
    upgrade_after_a_green_run(repo, packages, "zzz", "run", "job.sh", releases=("1.0", "2.0"))
    outcome = repo.heal("run", "job.sh")
    assert [suggestion["summary"] for suggestion in outcome.report["suggestions"]] == ["Pin widget<2.0"]
    assert [error["error_type"] for error in outcome.remaining] == ["dependency_release"] * 2


def test_a_script_with_side_effects_succeeds_once_and_a_chosen_version_is_not_pinned_away(repo, packages):
    repo.write({"job.py": "import widget\nassert widget.size\nopen('.git/sent', 'a').write('x')\n"})
    upgrade_after_a_green_run(repo, packages, "widget>=2", "run", "job.py")
    outcome = repo.heal("run", "job.py")
    assert (outcome.report["suggestions"], repo.read(".git/sent")) == ([], "xx")
    assert "asks for `widget>=2`, and heal does not undo that choice" in outcome.output


def test_two_releases_that_each_break_it_are_both_pinned(repo, packages):
    for version, code in (("1.0", "size = 1"), ("2.0", "")):
        packages.publish("left", version, code)
        packages.publish("right", version, code)
    check = "import left, right\nassert hasattr(left, 'size') and hasattr(right, 'size')\n"
    repo.commit({"check.py": check, "job.sh": "", "pyproject.toml": PROJECT + 'dependencies = ["left", "right"]\n'})
    for version, status in (("1.0", 0), ("2.0", 1)):
        packages.uv("pip", "install", f"left=={version}", f"right=={version}")
        assert repo.heal("run", "--apply-suggestions", "--run", "python check.py", "job.sh").status == status
    assert repo.read("pyproject.toml").endswith('["left<2.0", "right<2.0"]\n')


def test_an_upgrade_is_not_blamed_for_a_fault_of_the_code(repo, packages):
    repo.write({"job.py": "import widget\n"})
    upgrade_after_a_green_run(repo, packages, "widget", "run", "job.py")
    repo.write({"job.py": "import widget\n1 / 0\n"})
    outcome = repo.heal("run", "--only", "environment", "job.py")
    assert (outcome.report["suggestions"], outcome.remaining[0]["error_type"]) == ([], "ZeroDivisionError")
    assert outcome.remaining[0]["cause"] == "This line always divides by zero."


def test_code_that_can_be_adapted_to_a_release_is_not_pinned(repo, packages):
    hint = "`widget.size` was removed in 2.0. Use `widget.extent` instead."
    gone = f"def __getattr__(name):\n    raise AttributeError({hint!r})\n"
    packages.publish("widget", "1.0", "size = extent = 1\n")
    packages.publish("widget", "2.0", f"extent = 1\n{gone}")
    repo.commit({"job.py": "import widget\n\nprint(widget.size)\n", "requirements.txt": "widget\n"})
    for version in ("1.0", "2.0"):
        packages.uv("pip", "install", f"widget=={version}")
        outcome = repo.heal("run", "job.py")
    assert (outcome.status, outcome.report["suggestions"]) == (0, [])
    assert "widget.extent" in repo.read("job.py")
