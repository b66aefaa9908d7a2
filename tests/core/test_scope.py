"""What is diagnosed, and which of its findings count."""

import os

import pytest

RUFF = {"ruff.toml": "lint.select = ['F']\n"}
DIAGNOSE = ("--no-run", "--no-healing")


def found(outcome):
    return sorted((error["path"], error["line"]) for error in outcome.remaining)


def test_an_old_finding_never_fails_a_commit(repo):
    repo.commit(RUFF | {"a.py": "import os\n\nprint(old)\n"})
    repo.write({"a.py": "# A note.\nimport os\n\nprint(old)\n"})

    outcome = repo.heal("--no-run")

    assert (outcome.status, outcome.output.count("\n")) == (0, 1)
    assert outcome.output.startswith("heal: Healthy: 1 file checked. Ran ")
    assert outcome.output.endswith(" No tests ran.\n")


def test_a_second_copy_of_an_old_finding_is_new(repo):
    repo.commit({"a.py": "x = 1\nprint(old)\n"})
    repo.write({"a.py": "print(old, 1)\nx = 1\nprint(old)\n"})

    assert found(repo.heal(*DIAGNOSE)) == [("a.py", 1)]


def test_a_named_file_that_has_not_changed_is_checked_whole(repo):
    repo.commit({"a.py": "print(old)\n"})

    assert repo.heal(*DIAGNOSE).status == 0
    assert found(repo.heal("a.py", *DIAGNOSE)) == [("a.py", 1)]


def test_with_all_only_what_does_not_compile_fails(repo):
    repo.commit({"a.py": "print(old)\n", "b.py": "return 1\n"})

    outcome = repo.heal("--all", *DIAGNOSE)

    assert found(outcome) == [("b.py", 1)]
    assert ("a.py", "F821") in [(each["path"], each["error_type"]) for each in outcome.report["advice"]]


@pytest.mark.parametrize("staged", [True, False])
def test_an_old_finding_moves_with_its_file(repo, staged):
    repo.commit({"a.py": "print(old)\nx = 1\ny = 2\nz = 3\n"})
    repo.write({"a.py": None, "b.py": "print(old)\nx = 1\ny = 2\nz = 3\nprint(new)\n"})
    if staged:
        repo.git("add", "-A")

    assert found(repo.heal(*DIAGNOSE)) == [("b.py", 5)]


def test_staged_and_since(repo):
    repo.commit({"base.py": "print(a)\n"})
    repo.git("switch", "-qc", "topic")
    repo.commit({"committed.py": "print(b)\n"})
    repo.write({"staged.py": "print(c)\n", "untracked.py": "print(d)\n"})
    repo.git("add", "staged.py")

    assert found(repo.heal("--staged", *DIAGNOSE)) == [("staged.py", 1)]
    assert [path for path, _ in found(repo.heal("--since", "main", *DIAGNOSE))] == [
        "committed.py",
        "staged.py",
        "untracked.py",
    ]
    assert "git knows no commit `mian`" in repo.heal("--since", "mian").output


@pytest.mark.parametrize("name", ["é x.py", "x[1].py", 'q"t.py', "a b/c.py", "-x.py"])
def test_awkward_names_under_awkward_git_settings(repo, name):
    for setting in ("color.ui=always", "diff.noprefix=true", "diff.external=false"):
        repo.git("config", *setting.split("="))
    repo.commit(RUFF | {name: "import os\n\nX = 1\n", ".gitattributes": "*.py -diff\n"})
    repo.write({name: "import os\nimport sys\n\nX = 1\n"})
    broken = repo.snapshot()

    assert repo.heal("fix", "--no-run", name).status == 0
    assert repo.read(name) == "import os\n\nX = 1\n"
    repo.git("apply", "--reverse", repo.runs[-1] / "heal.patch")
    assert repo.snapshot() == broken


def test_a_touched_file_is_no_change_and_the_index_is_left_alone(repo):
    repo.commit({"a.py": "print(old)\n"})
    os.utime(repo.root / "a.py", (1, 1))
    index = (repo.root / ".git" / "index").read_bytes()

    assert repo.heal("--no-run").report["files_checked"] == 0
    assert (repo.root / ".git" / "index").read_bytes() == index


def test_a_project_in_a_monorepo_keeps_to_its_folder(repo):
    repo.commit({"api/pyproject.toml": "[tool.ruff]\nlint.select = ['F']\n", "api/src/a.py": "X = 1\n"})
    repo.write({"api/src/a.py": "import os\nX = 1\n", "web/b.py": "print(b)\n"})

    outcome = repo.heal("--no-run", cwd="api/src")

    assert (outcome.status, outcome.report["directory"]) == (0, "api/")
    assert b"--- a/api/src/a.py" in (repo.runs[-1] / "heal.patch").read_bytes()


def test_without_git_the_state_goes_to_the_users_folder(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    repo.write({"../plain/ruff.toml": RUFF["ruff.toml"], "../plain/a.py": "import os\nX = 1\n"})

    assert repo.heal("a.py", "--no-run", cwd="../plain").status == 0
    assert repo.read("../plain/a.py") == "X = 1\n"
    assert sorted(os.listdir(tmp_path / "plain")) == ["a.py", "ruff.toml"]
    assert repo.heal("undo", cwd="../plain").status == 0
    assert repo.read("../plain/a.py") == "import os\nX = 1\n"
    assert "need a git repository" in repo.heal("--staged", cwd="../plain").output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x00\x01\x02", "binary or UTF-16"),
        (b"x = '\xff'\n", "not valid utf-8"),
        (b"# coding: nonsense\n", "not valid nonsense"),
        (b"x = 1\n" * 400_000, "over the limit of 2 MB"),
        (b"<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> topic\n", "merge conflict"),
        (b"x = " + b"(" * 5000 + b")" * 5000 + b"\n", "nested"),
        (b"x = " + b"-" * 200_000 + b"1\n", "nested"),
    ],
    ids=["binary", "undecodable", "unknown encoding", "too large", "merge markers", "brackets", "operators"],
)
def test_bad_input_costs_only_that_file(repo, content, message):
    repo.write(RUFF | {"bad.py": content, "good.py": "import os\nX = 1\n"})

    outcome = repo.heal("--no-run")

    assert message in outcome.output
    assert (repo.root / "bad.py").read_bytes() == content
    assert repo.read("good.py") == "X = 1\n"


def test_a_read_only_file_is_left_alone(repo):
    repo.write(RUFF | {"a.py": "import os\n"})
    (repo.root / "a.py").chmod(0o444)

    outcome = repo.heal("--no-run")

    assert (outcome.status, repo.read("a.py")) == (1, "import os\n")
    assert "read-only" in outcome.output


def test_a_broken_ruff_configuration_is_owned_up_to(repo):
    repo.write({"ruff.toml": "line-length = 'long'\n", "a.py": "X = 1\n"})

    assert "ruff failed" in repo.heal("--no-run").output


@pytest.mark.parametrize(
    "arguments", [["missing.py"], ["histroy"], ["--run", "no-such-program"], ["--python", "no-such-python"]]
)
def test_a_missing_file_or_tool_is_a_usage_error(repo, arguments):
    outcome = repo.heal(*arguments)

    assert outcome.status == 2
    assert arguments[-1] in outcome.output
