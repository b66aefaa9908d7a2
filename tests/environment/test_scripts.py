import json
import signal

import pytest

COUNT = "open('runs', 'a').write('x')\n"


def test_a_division_by_zero_is_shown_explained_and_left(repo):
    repo.commit({"job.py": "print(1 / 0)\n"})
    outcome = repo.heal("run", "job.py")
    assert outcome.status == 1
    assert "ZeroDivisionError" in outcome.output
    assert outcome.remaining[0]["cause"] == "This line always divides by zero."
    assert outcome.report["final_status"] == "failed_unfixable"
    assert repo.read("job.py") == "print(1 / 0)\n"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("job.py", b"import sys\nprint('got', sys.argv[1:][1])\n"),
        ("job", b"#!/usr/bin/env python3\r\nimport sys\r\nprint('got', sys.argv[2])\r\n"),
        ("job.sh", b'echo "got $2"\n'),
        ("job.txt", b'#!/usr/bin/env -S sh -eu\necho "got $2"\n'),
        ("job.mjs", b"console.log('got', process.argv[3])\n"),
    ],
)
def test_a_script_is_started_by_shebang_or_suffix_with_its_arguments(repo, name, code):
    repo.commit({f"jobs/{name}": code})
    outcome = repo.heal("run", name, "--dry-run", "two words; $HOME", cwd="jobs")
    assert outcome.status == 0
    assert "got two words; $HOME" in outcome.output


@pytest.mark.parametrize(
    ("words", "message"),
    [(["notes.txt"], "cannot tell what runs"), (["gone.py"], "does not exist"), ([], "Name a script")],
)
def test_what_cannot_be_run_is_a_usage_error(repo, words, message):
    repo.commit({"notes.txt": "hello\n"})
    outcome = repo.heal("run", *words)
    assert outcome.status == 2
    assert message in outcome.output


def test_a_script_outside_the_project_and_git_is_healed(repo, tmp_path):
    script = tmp_path / "elsewhere" / "job.py"
    script.parent.mkdir()
    script.write_text("if True\n    open('ran', 'w').close()\n")
    assert repo.heal("run", "../elsewhere/job.py").status == 0
    assert script.read_text().startswith("if True:\n")
    assert (repo.root / "ran").exists()


def test_a_script_that_works_is_not_faulted_or_run_again(repo):
    code = f"{COUNT}def unused():\n    return os.sep\nif True\n    pass\n"
    repo.commit()
    repo.write({"job.py": code})
    outcome = repo.heal("run", "job.py")
    assert outcome.status == 0
    assert repo.read("runs") == "x"
    assert outcome.output.index("job.py has uncommitted changes") < outcome.output.index("Repaired")


def test_a_signal_reaches_the_script_whose_output_is_streamed(repo):
    repo.commit(
        {"job.sh": "trap 'echo cleaned > done; exit 1' TERM\nsleep 1\necho ready\nwhile :; do sleep 0.1; done\n"}
    )
    with repo.start_heal("run", "job.sh") as heal:
        assert heal.stdout.readline() == "ready\n"
        heal.send_signal(signal.SIGTERM)
        heal.communicate(timeout=60)
    assert heal.returncode == 128 + signal.SIGTERM
    assert repo.read("done") == "cleaned\n"


def configure(repo, code, settings):
    repo.commit(
        {"jobs/job.sh": code, "work/.keep": "", "heal.toml": f'[scripts.job]\npath = "jobs/job.sh"\n{settings}'}
    )


@pytest.mark.parametrize("name", ["job", "jobs/job.sh"])
def test_a_configured_script_gets_its_folder_arguments_and_set_up(repo, name):
    configure(repo, 'cp seed "$1"\n', 'cwd = "work"\nargs = ["copy"]\nsetup = "touch seed"\nsuccess-files = ["copy"]')
    assert repo.heal("run", name).status == 0
    assert (repo.root / "work" / "copy").exists()


@pytest.mark.parametrize(
    ("code", "settings", "message"),
    [
        ("exit 3", "success-codes = [0, 3]", None),
        ("exit 0", "success-codes = [3]", "not in `success-codes`"),
        ("echo 12 rows", "success-output = '^[1-9]\\d* rows$'", None),
        ("echo 0 rows", "success-output = '^[1-9]\\d* rows$'", "does not match"),
        ("true", 'success-files = ["out.csv"]', "did not create out.csv"),
        ("touch ran", 'required-env = ["HOME", "API_HOST"]', "jobs/job.sh needs API_HOST"),
        ("touch ran", 'setup = "false"', "The set-up of job failed"),
    ],
)
def test_a_scripts_settings_decide_its_success(repo, code, settings, message):
    configure(repo, code, settings)
    outcome = repo.heal("run", "job")
    assert outcome.status == (1 if message else 0)
    assert (message or "Healthy") in outcome.output
    assert not (repo.root / "ran").exists()


def test_a_script_may_edit_only_its_allowed_paths(repo):
    settings = '[scripts.job]\npath = "job.py"\nallowed-paths = ["job.py"]\n'
    repo.commit({"heal.toml": settings, "job.py": "import shared\n", "shared.py": "if True\n    pass\n"})
    outcome = repo.heal("run")
    assert outcome.status == 1
    assert "shared.py is not among the `allowed-paths`" in outcome.output


def test_all_scripts_are_healed_each_alone(repo, tmp_path):
    settings = "".join(f'[scripts.{name}]\npath = "{name}.py"\n' for name in ("gone", "hopeless", "typo"))
    repo.commit({"heal.toml": settings, "hopeless.py": "1 / 0\n", "typo.py": "if True\n    pass\n"})
    outcome = repo.heal("run", "--report", tmp_path / "report.json")
    assert outcome.status == 2
    assert "Correct `scripts.gone.path`" in outcome.output
    healed = {path.name: json.loads(path.read_text())["healed"] for path in tmp_path.glob("report.*")}
    assert healed == {"report.hopeless.json": False, "report.typo.json": True}


def test_a_finished_correlation_id_returns_its_result_and_runs_nothing(repo):
    repo.commit({"job.py": f"{COUNT}raise SystemExit(1)\n"})
    first = repo.heal("run", "--correlation-id", "night-1", "job.py")
    again = repo.heal("run", "--correlation-id", "night-1", "--format", "json", "job.py")
    assert (again.status, repo.read("runs")) == (1, "x")
    assert json.loads(again.output[again.output.index("{") :]) == first.report
    repo.heal("run", "--correlation-id", "night-2", "job.py")
    assert repo.read("runs") == "xx"


@pytest.mark.parametrize(
    ("changed", "ran"),
    [
        ("shared.py", "importer wrapper"),
        ("prices.csv", "reader"),
        ("once.py", ""),
        ("requirements.txt", "importer reader wrapper"),
    ],
)
def test_a_change_runs_the_idempotent_scripts_that_it_reaches(repo, changed, ran):
    scripts = {
        "importer.py": "import shared\nopen('importer.ran', 'w').close()\n",
        "reader.py": "open('prices.csv').close()\nopen('reader.ran', 'w').close()\n",
        "wrapper.sh": "python tool.py && touch wrapper.ran\n",
    }
    settings = "".join(f'[scripts.{path[:-3]}]\npath = "{path}"\nidempotent = true\n' for path in scripts)
    others = {"once.py": "import shared\nopen('once.ran', 'w').close()\n", "tool.py": "import shared\n"}
    settings += '[scripts.once]\npath = "once.py"\n'
    repo.commit({**scripts, **others, "heal.toml": settings, "shared.py": "", "prices.csv": "", "requirements.txt": ""})
    repo.write({changed: repo.read(changed) + "# changed\n"})
    assert repo.heal("fix").status == 0
    assert " ".join(sorted(path.stem for path in repo.root.glob("*.ran"))) == ran


def test_an_idempotent_script_proves_a_repair_in_the_hook(repo):
    settings = '[scripts.job]\npath = "job.py"\nidempotent = true\n'
    repo.commit({"heal.toml": settings, "job.py": "import shared\n", "shared.py": ""})
    repo.write({"shared.py": "if True\n    pass\n"})
    repo.git("add", "-A")
    outcome = repo.heal("fix", "--hook", "commit")
    assert outcome.report["fixes_applied"][0]["proof"]["went_green"] == ["python job.py"]
