"""The mypy check, with the real mypy."""

import os
from importlib.metadata import version

import pytest

from heal_action.diagnose.checkers import mypy

CONFIGURATION = {"mypy.ini": "[mypy]\n"}
AREA = "def area(side: int) -> int:\n    return side\n"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("mypy")


@pytest.fixture
def findings(repo, cache, monkeypatch):
    """The standard library is analysed once for all these tests."""
    real = mypy._cache_flags
    monkeypatch.setattr(mypy, "_cache_flags", lambda *a, **k: [*real(*a, **k), f"--cache-dir={cache}"])

    def run(*flags, notes=()):
        outcome = repo.heal("fix", "--no-run", "--no-healing", "--only", "types", *flags)
        causes = [check["detail"] for check in outcome.report["checks"] if not check["ran"] and check["name"] == "mypy"]
        assert len(causes) == len(notes), outcome.output
        assert all(word in cause for word, cause in zip(notes, causes, strict=True))
        return [(error["path"], error["line"], error["error_type"]) for error in outcome.remaining]

    return run


def test_only_new_findings_count(repo, findings):
    repo.commit({**CONFIGURATION, "a.py": "old: int = ''\n"})
    repo.write({"a.py": "new: int = ''\nold: int = ''\n"})

    assert findings() == [("a.py", 1, "assignment")]
    assert findings("--all") == []


def test_an_edit_of_the_same_size_in_the_same_second_is_seen(repo, findings):
    repo.commit(CONFIGURATION)
    for text, expected in (("x: int = 12\n", []), ("x: int = ''\n", [("a.py", 1, "assignment")])):
        repo.write({"a.py": text})
        os.utime(repo.root / "a.py", (1e9, 1e9))
        assert findings() == expected


def test_a_file_that_moved_is_not_answered_from_the_cache(repo, findings):
    repo.commit(CONFIGURATION)
    for path in ("moved.py", "src/moved.py"):
        repo.write({path: "x: int = ''\n"})
        assert findings() == [(path, 1, "assignment")]
        (repo.root / path).unlink()


def test_modules_of_one_name_are_all_checked(repo, findings):
    repo.commit(CONFIGURATION)
    repo.write({"one/tool.py": "x: int = ''\n", "two/tool.py": "y = 1\nx: str = 1\n"})

    assert findings() == [("one/tool.py", 1, "assignment"), ("two/tool.py", 2, "assignment")]


def test_a_caller_that_a_new_signature_breaks_is_found_without_its_old_findings(repo, findings):
    repo.commit({**CONFIGURATION, "shapes.py": AREA, "user.py": "import shapes\nold: int = ''\nshapes.area(1)\n"})
    repo.write({"shapes.py": AREA.replace("side: int", "side: int, unit: str")})

    assert findings() == [("user.py", 3, "call-arg")]


def test_a_syntax_error_in_the_base_does_not_make_old_findings_new(repo, findings):
    repo.commit({**CONFIGURATION, "a.py": "old: int = ''\n", "b.py": "def (\n"})
    repo.write({"a.py": "old: int = ''\nimport b\n", "b.py": "x = 1\n"})

    assert findings() == []


def test_the_projects_own_choice_of_files_holds(repo, findings):
    repo.commit({"mypy.ini": "[mypy]\nfiles = src\nexclude = skipped\ninstall_types = True\nnon_interactive = True\n"})
    repo.write(dict.fromkeys(["src/a.py", "src/skipped.py", "other.py"], "x: int = ''\n"))

    assert findings() == [("src/a.py", 1, "assignment")]


def test_plugins_are_not_run_with_no_run(repo, findings):
    repo.commit({"mypy.ini": "[mypy]\nplugins = plugin.py\n", "plugin.py": "open('ran', 'w')\n"})
    repo.write({"a.py": "x: int = ''\n"})

    assert findings(notes=["plugins"]) == []
    assert not (repo.root / "ran").exists()


def test_a_new_error_in_an_unchanged_file_counts(repo, findings):
    user = "from shapes import SIDE\nold: int = ''\nside: int = SIDE\n"
    repo.commit({"Makefile": "lint:\n\tmypy src\n", "src/shapes.py": "SIDE = 1\n", "src/user.py": user})
    repo.write({"src/shapes.py": "SIDE = '1'\n", "outside.py": "x: int = ''\n"})

    assert findings() == [("src/user.py", 3, "assignment")]


def test_a_hooks_mypy_does_not_see_the_projects_packages(repo, findings):
    hook = f"repos:\n- repo: https://example.com/mirrors-mypy\n  rev: v{version('mypy')}\n  hooks:\n  - id: mypy\n"
    repo.commit({".pre-commit-config.yaml": hook})
    repo.write({"a.py": "import iniconfig\n\nunknown: int = iniconfig.IniConfig('a')\nknown: int = ''\n"})

    assert findings() == [("a.py", 4, "assignment")]


def test_old_errors_are_known_although_a_plugin_reads_a_file_of_the_project(repo):
    plugin = """
        from pathlib import Path
        from mypy.plugin import Plugin

        VERSION = Path(__file__).with_name("CHANGELOG.md").read_text()

        def plugin(version):
            return Plugin
        """
    old_error = 'size: int = "large"\n'
    repo.commit({"mypy.ini": "[mypy]\nplugins = own.py\n", "own.py": plugin, "CHANGELOG.md": "1", "a.py": old_error})
    repo.write({"a.py": old_error + AREA})

    assert repo.heal("--only", "types").report["verdict"] == "healthy"
