import pytest

from heal_action.core.settings import Scope, Settings
from heal_action.engine import run

RISKY = "import subprocess\n\n\ndef run(line):\n    return subprocess.run(line, shell=True)\n"
PIECE = "".join(f"    total = step{number}(total)\n" for number in range(9)) + "    return total\n"
STEPS = f"from steps import {', '.join(f'step{number}' for number in range(9))}\n\n\n"
STEPS_MODULE = {"steps.py": " = ".join(f"step{number}" for number in range(9)) + " = abs\n"}


def branches(number):
    return "def f(a):\n" + "".join(f"    if a == {case}:\n        print(a, {case})\n" for case in range(number))


def advice(repo, *flags):
    outcome = repo.heal("fix", *flags)
    assert outcome.status == 0, outcome.output
    return [(item["source"], item["error_type"], item["path"], item["line"]) for item in outcome.report["advice"]]


def test_security_complexity_and_slow_patterns_are_advice(repo):
    repo.write({"a.py": RISKY, "b.py": branches(16), "c.py": "def f(lists):\n    return sum(lists, [])\n"})
    assert advice(repo, "--no-run") == [
        ("security", "S602", "a.py", 5),
        ("complexity", "C901", "b.py", 1),
        ("performance", "RUF017", "c.py", 2),
    ]


def test_ordinary_code_gets_one_line(repo):
    repo.write(
        {
            "a.py": """
            import os
            import subprocess

            TOKEN = "comma"
            assert TOKEN
            subprocess.run(["ls"])
            os.system("clear")
            eval(TOKEN)  # nosec
            """,
            "test_a.py": "def test_a():\n    assert eval('1')\n",
        }
    )
    assert repo.heal("fix", "--no-run").output.endswith(" No tests ran.\n")


def test_a_password_is_reported_without_its_value(repo):
    repo.write({"a.py": 'password = "h0rse-battery"\n'})
    outcome = repo.heal("fix", "--no-run")
    assert "S105" in outcome.output
    assert "h0rse" not in str(outcome.report)


def test_old_lines_are_for_the_health_report_only(repo):
    repo.commit({"a.py": RISKY, "b.py": branches(16)})
    repo.write({"a.py": f"{RISKY}\n\nrun('ls')\n", "b.py": f"{branches(16)}    return a\n"})
    assert advice(repo, "--no-run") == []
    assert [source for source, *_ in advice(repo, "--no-run", "--all")] == ["security", "complexity"]
    repo.write({"b.py": branches(17)})
    assert advice(repo, "--no-run") == [("complexity", "C901", "b.py", 1)]


@pytest.mark.parametrize(
    "files",
    [
        {"heal.toml": "[engines.security]\nenabled = false\n"},
        {"heal.toml": "skip = ['lint']\n"},
        {"ruff.toml": "[lint]\nselect = ['F']\nper-file-ignores = { 'a.py' = ['S6'] }\n"},
    ],
)
def test_an_engine_can_be_turned_off(repo, files):
    repo.commit(files)
    repo.write({"a.py": RISKY})
    assert advice(repo, "--no-run") == []


def test_what_the_project_s_own_rules_report_is_not_repeated(repo):
    repo.commit({"ruff.toml": "lint.select = ['S602']\n", "a.py": RISKY})
    assert advice(repo, "--no-run", "--all") == [("ruff", "S602", "a.py", 5)]


def test_a_copy_is_reported_where_the_change_wrote_it_but_not_in_the_hook(repo):
    repo.commit({**STEPS_MODULE, "z.py": f"{STEPS}def old(total):\n{PIECE}"})
    repo.write({"a.py": f"{STEPS}def new(total):\n    # Again.\n{PIECE}"})
    assert "a.py:6  duplicate-code: Lines 6 to 15 repeat the code at z.py:5" in repo.heal("fix", "--no-run").output
    repo.git("add", "-A")
    assert advice(repo, "--no-run", "--hook", "commit") == []
    assert advice(repo, "--no-run", "--all") == [("duplicates", "duplicate-code", "z.py", 5)]


def test_a_copy_above_its_original_in_one_file(repo):
    repo.commit({**STEPS_MODULE, "a.py": f"{STEPS}x = 1\n\n\ndef old(total):\n{PIECE}"})
    repo.write({"a.py": f"{STEPS}def new(total):\n{PIECE}\n\nx = 1\n\n\ndef old(total):\n{PIECE}"})
    assert advice(repo, "--no-run") == [("duplicates", "duplicate-code", "a.py", 5)]


def test_only_an_import_that_nothing_provides_is_unresolved(repo):
    repo.commit({"requirements.txt": "Declared-Only==1\n", "src/own/__init__.py": ""})
    repo.write(
        {
            "a.py": '''
            """
            import in_a_docstring
            """
            import declared_only, os
            import msgspec
            import own
            import nowhere_to_be_found

            try:
                import optional_extra
            except ImportError:
                pass
            '''
        }
    )
    assert advice(repo, "--no-run", "--only", "lint") == [("imports", "unresolved-import", "a.py", 7)]


def test_changed_lines_that_no_test_reaches_cost_no_second_run(repo):
    old = "def old():\n    return 1\n\n\n"
    repo.commit({"a.py": old, "test_a.py": "import a\n\n\ndef test_a():\n    assert a.sign(1) == 1\n"})
    new = "def sign(n):\n    if n < 0:\n        print(n)\n        return -1\n    return 1\n\n\n"
    repo.write({"a.py": f"{old}{new}if __name__ == '__main__':\n    sign(1)\n"})
    outcome = repo.heal("fix", "--verbose")
    assert [(item["line"], item["message"]) for item in outcome.report["advice"]] == [
        (7, "No test reaches lines 7 to 8")
    ]
    assert (repo.runs[-1] / "logs" / "execute.log").read_text().count("[run]") == 1
    repo.write({"a.py": f"{old}{new}"})
    assert repo.heal("fix").report["advice"] == []  # The hint would not be shown, so nothing is traced.


def test_own_patterns(repo):
    patterns = """
        [[patterns]]
        regex = '^\\s*print\\('
        message = "Use the logger"

        [[patterns]]
        regex = 'SELECT\\s+\\*'
        message = "Name the columns"
        paths = ["*.sql"]
        """
    repo.commit({"heal.toml": patterns, "a.py": "print(1)\n"})
    repo.write({"a.py": "print(1)\nprint('SELECT *')\n", "q.sql": "-- all\nSELECT\n  * FROM t\n"})
    assert advice(repo, "--no-run") == [("patterns", "pattern", "a.py", 2), ("patterns", "pattern", "q.sql", 2)]


def test_an_engine_at_its_time_limit_costs_only_its_own_findings(repo):
    repo.commit({"heal.toml": "engines.patterns.timeout = 0.5\npatterns = [{ regex = '(a+)+b', message = 'slow' }]\n"})
    repo.write({"a.py": f"{RISKY}# {'a' * 60}\n"})
    outcome = repo.heal("fix", "--no-run")
    assert outcome.report["notes"] == ["patterns was stopped at its time limit. Raise `engines.patterns.timeout`."]
    assert [item["source"] for item in outcome.report["advice"]] == ["security"]


@pytest.mark.parametrize(
    ("engine", "function"), [("duplicates", "advice.duplicates.findings"), ("mypy", "checkers.mypy.configuration")]
)
def test_an_engine_that_crashes_costs_only_its_own_findings(repo, monkeypatch, engine, function):
    def crash(*arguments):
        raise KeyError("oops")

    monkeypatch.setattr(f"heal_action.diagnose.{function}", crash)
    repo.write({"a.py": RISKY})
    result = run.heal(Scope(), Settings(no_run=True), repo.root)
    assert f"The engine {engine} crashed" in result.report.notes[0]
    assert "KeyError: 'oops'" in (result.folder / "logs" / "diagnose.log").read_text()
    assert [item.source for item in result.report.advice] == ["security"]
