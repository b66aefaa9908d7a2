"""The report, the logs, the terminal, the hook's configuration and the Python API."""

import contextlib
import json
import os
import pty
import re

import pytest
from msgspec.structs import replace

import heal_action
from heal_action.core.report import ErrorRecord, Proof, RepairRecord, Report
from heal_action.output.messages import headline

HOOKS = ".pre-commit-config.yaml"
FIX = RepairRecord("1", "names.typo", "names", "Repair it", "", "sure", Proof("tests"))
FAILED = {"final_status": "failed_unfixable", "errors_classified": (ErrorRecord("KeyError", ""),)}
BROKEN = {"a.py": "def f(x)\n    return x\n"}


def test_a_runs_folder_and_the_log(repo):
    repo.write(BROKEN)

    outcome = repo.heal("--format", "json", "--report", "../report.json", "--correlation-id", "job-7")

    report = json.loads(outcome.output)
    assert report == json.loads(repo.read("../report.json")) == outcome.report
    expected = {"schema": 1, "correlation_id": "job-7", "healed": True, "attempts": 1, "final_status": "success"}
    assert report.items() >= expected.items()
    assert report["errors_classified"][0].items() >= {"error_type": "SyntaxError", "fix_success": True}.items()
    assert report["fixes_applied"][0]["proof"]["level"] == "compiles"
    (folder,) = repo.runs
    assert {"backups", "heal.patch", "summary_refractor.md"} <= set(os.listdir(folder))
    assert re.match(r"\[\S+Z\] \[INFO\] \[verify\] \[try\] - ", (folder / "logs" / "verify.log").read_text())
    assert json.loads(repo.read(".git/heal/healing-log.jsonl"))["run_id"] == folder.name
    assert repo.git("status", "--porcelain") == "?? a.py\n"


def test_secrets_are_neither_stored_nor_shown(repo, monkeypatch):
    secrets = ["from-the-environment", "assigned-in-source-1", "ghp_" + "a" * 36, "acct-12345", "hunter2hunter2"]
    monkeypatch.setenv("SERVICE_TOKEN", secrets[0])
    script = f"""
        import os

        API_KEY = "{secrets[1]}"
        raise ValueError([os.environ["SERVICE_TOKEN"], API_KEY, "{secrets[2]}", "{secrets[3]}", "db://me:{secrets[4]}@x"])
        """
    repo.write({"a.py": script, "heal.toml": "redact = ['acct-[0-9]+']\n"})

    outcome = repo.heal("--run", "python a.py", "--verbose")

    files = [file for file in (repo.root / ".git" / "heal").rglob("*") if file.is_file()]
    everything = outcome.output + "".join(file.read_text(errors="replace") for file in files)
    assert "[redacted]" in outcome.remaining[0]["message"]
    assert [secret for secret in secrets if secret in everything] == []


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_only_on_a_terminal_that_wants_it(repo, variables, coloured):
    repo.write(BROKEN)
    ours, theirs = pty.openpty()
    child = repo.start_heal(stdout=theirs, env={**os.environ, "TERM": "xterm", **variables})
    os.close(theirs)
    output = b""
    with contextlib.suppress(OSError):
        while chunk := os.read(ours, 4096):
            output += chunk
    os.close(ours)

    assert child.wait() == 0
    assert (b"\x1b[" in output, b"+def f(x):" in output) == (coloured, True)


def test_a_tests_output_cannot_drive_the_terminal(repo):
    repo.write({"a.py": "raise ValueError('\\x1b[2J[bold]x')\n"})

    output = repo.heal("--no-healing", "--run", "python a.py").output

    assert "\x1b" not in output
    assert "[bold]x" in output


def test_a_bug_in_heal_exits_3_with_a_log_and_no_edit(repo, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("heal_action.engine.reporting.assemble.report", lambda *_: 1 / 0)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.chdir(repo.root)
    repo.write(BROKEN)

    assert heal_action.cli.main([]) == 3
    assert "ZeroDivisionError" in repo.read(capsys.readouterr().err.split()[-1])
    assert repo.read("a.py") == BROKEN["a.py"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"files_checked": 2}, "Healthy: 2 files checked."),
        ({"healed": True, "fixes_applied": (FIX,)}, "Healed: 1 repair applied."),
        ({"healed": True, "fixes_applied": (FIX,), "use": "ci"}, "Fix available: 1 repair verified."),
        (
            {"healed": True, "fixes_applied": (FIX,), "dry_run": True},
            "Fix available: 1 repair verified but not applied (dry run).",
        ),
        ({"fixes_applied": (replace(FIX, family="refactor"),)}, "Passing: 1 refactoring applied."),
        (FAILED | {"suggestions": (FIX,)}, "Broken: 1 problem remains, 1 suggestion."),
        (FAILED | {"stop_reason": "max time"}, "Broken: 1 problem remains. Stopped at the --max-time limit."),
        (FAILED | {"errors_classified": ()}, "Not verified: no passing run."),
    ],
)
def test_the_headline_gives_the_verdict(fields, expected):
    assert headline(Report(run_id="1", correlation_id="1", started_at="", **fields)) == expected


def test_a_run_with_no_change_says_how_to_check_everything(repo):
    repo.commit({"a.py": ""})

    assert "`heal --all`" in repo.heal().output
    assert "`heal --all`" not in repo.heal("--all", "--no-run").output


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"repos: [{repo: meta}]\n", "Add this by hand"),
        (b"fail_fast: true\n", "Add this by hand"),
        (b"repos:\n- [\n", "not valid YAML"),
        ("repos:\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_hook_file_that_cannot_be_extended_is_left_alone(repo, data, message):
    repo.write({HOOKS: data})

    outcome = repo.heal("init", "--hook")

    assert (outcome.status, (repo.root / HOOKS).read_bytes()) == (2, data)
    assert message in outcome.output


def test_the_python_api(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    repo.write(BROKEN | {"job.py": "if True\n    pass\n", "hopeless.py": "print(1 / 0)\n"})

    assert heal_action.fix("a.py", dry_run=True)["fixes_applied"][0]["family"] == "syntax"
    assert repo.read("a.py") == BROKEN["a.py"]
    assert heal_action.execute_and_heal("job.py") is True
    assert repo.read("job.py") == "if True:\n    pass\n"
    assert heal_action.execute_and_heal(repo.root / "hopeless.py", max_retries=1) is False
    with pytest.raises(FileNotFoundError):
        heal_action.execute_and_heal("missing.py")
