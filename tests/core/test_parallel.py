"""Work that runs side by side gives the result of one job, and tests that share something never meet."""

import json
import threading

import pytest

from heal_action.core.threads import side_by_side
from heal_action.search import servers

MEMBER_TEST = """
    import glob, os, socket, time

    import {name}

    WAIT = float(os.environ.get("WAIT", 0.5))

    def test_it():
        started = time.time()
        {shared}
        open(f"started-{{{name}.VALUE}}.log", "w").close()
        while len(glob.glob(f"../*/started-{{{name}.VALUE}}.log")) < 2 and time.time() - started < WAIT:
            time.sleep(0.02)
        time.sleep(0.1)
        with open("times.log", "w") as log:
            log.write(f"{{started}} {{time.time()}}")
        assert {name}.VALUE
    """


def monorepo(repo, shared=""):
    files = {".gitignore": "*.log\n"}
    for name in ("one", "two"):
        files |= {
            f"{name}/pyproject.toml": f"[project]\nname = '{name}'\nversion = '1'\n[tool.heal]\n[tool.pytest]\n",
            f"{name}/{name}.py": "VALUE = 1\n",
            f"{name}/test_{name}.py": MEMBER_TEST.format(name=name, shared=shared),
        }
    repo.commit(files)


def overlapped(repo, value, *arguments):
    repo.write({"one/one.py": f"VALUE = {value}\n", "two/two.py": f"VALUE = {value}\n"})
    outcome = repo.heal(*arguments)
    assert "heal: Healthy" in outcome.output
    starts, ends = zip(*(map(float, repo.read(f"{name}/times.log").split()) for name in ("one", "two")), strict=True)
    return max(starts) < min(ends)


def test_projects_are_tested_side_by_side_once_they_are_known_to_share_nothing(repo, monkeypatch):
    monorepo(repo)

    assert not overlapped(repo, 2, "--jobs", "2")
    assert not overlapped(repo, 3, "--jobs", "1")
    monkeypatch.setenv("WAIT", "30")
    assert overlapped(repo, 4, "--jobs", "2")


@pytest.mark.parametrize("shared", ["socket.create_server(('127.0.0.1', 0)).close()", "open('../db.log', 'w').close()"])
def test_projects_that_use_a_port_or_a_common_file_take_turns(repo, shared):
    monorepo(repo, shared)

    assert not overlapped(repo, 2, "--jobs", "2")
    assert not overlapped(repo, 3, "--jobs", "2")


def test_a_project_is_checked_after_the_repair_of_one_that_it_needs(repo, monkeypatch):
    monorepo(repo)
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "one"))
    needs_one = "[project]\nname = 'two'\nversion = '1'\ndependencies = ['one']\n[tool.heal]\n[tool.pytest]\n"
    repo.commit({"two/pyproject.toml": needs_one, "two/two.py": "from one import VALUE\n"})
    repo.write({"one/one.py": "VALUE = int(math.pi)\n"})

    report = json.loads(repo.heal("--jobs", "2", "--format", "json").output)

    assert report["healed"]
    assert len(report["errors_classified"]) == 1


SEARCHED = "def price(base, count, tax):\n    gross = base * count + tax\n    return gross - count + base - tax\n"
SEARCH_TEST = """
    import socket

    import shop

    def test_price():
        {shared}
        assert shop.price(3, 4, 5) == 15
    """


def search(repo, monkeypatch, jobs, shared=""):
    """The suggestions, and how many trials were made side by side."""
    batches, run_all = [], servers.Servers.run_all
    monkeypatch.setattr(servers, "SECONDS_BEFORE_MORE_SERVERS", 0)
    monkeypatch.setattr(servers.Servers, "run_all", lambda self, jobs: batches.append(jobs) or run_all(self, jobs))
    repo.write({"shop.py": SEARCHED, "test_shop.py": SEARCH_TEST.format(shared=shared)})
    (repo.root / ".git/heal/healing-log.jsonl").unlink(missing_ok=True)
    report = repo.heal("--jobs", jobs).report
    return [(each["diff"], each["reason"]) for each in report["suggestions"]], sum(map(len, batches))


@pytest.mark.works_ahead
def test_a_search_on_two_cores_finds_what_one_does(repo, monkeypatch):
    alone, none = search(repo, monkeypatch, 1)
    together, many = search(repo, monkeypatch, 2)

    assert alone
    assert together == alone
    assert (none, many > 1) == (0, True)


def test_trials_whose_tests_open_a_port_run_one_at_a_time(repo, monkeypatch):
    found, side_by_side_trials = search(repo, monkeypatch, 2, "socket.create_server(('127.0.0.1', 0)).close()")

    assert found
    assert side_by_side_trials == 0


def test_an_error_in_one_call_is_raised_after_the_others_have_ended():
    meeting, ended = threading.Barrier(2), []

    def fails():
        meeting.wait(5)
        raise KeyError

    def lasts():
        meeting.wait(5)
        threading.Event().wait(0.1)
        ended.append(True)

    with pytest.raises(KeyError):
        side_by_side([fails, lasts], 2)
    assert ended
