import os
import socket
import sys

import pytest

from heal_action.repair.environment import transient
from heal_action.repair.support.environment import retries

FETCH = "from urllib.request import urlopen\nprint(urlopen({url!r}).read())\n"
ONLY = ("--only", "environment")


def kinds(outcome):
    return [error["error_type"] for error in outcome.report["errors_classified"]]


@pytest.fixture
def pauses(monkeypatch):
    """Those that the product would really make."""
    made = []
    monkeypatch.setattr(retries, "FIRST_PAUSE", 1.0)
    monkeypatch.setattr(transient, "time", type("Clock", (), {"sleep": made.append}))
    return made


@pytest.mark.parametrize(("status", "kind"), [(503, "network"), (429, "rate_limit")])
def test_a_server_that_fails_twice_is_retried_with_backoff(repo, server, pauses, status, kind):
    server.statuses = [status, status]
    repo.commit({"job.py": FETCH.format(url=server.url)})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, outcome.report["attempts"], len(server.requests)) == (0, 2, 3)
    assert (kinds(outcome), outcome.fixes) == ([kind], ["environment.transient"])
    assert 1 < pauses[0] < 1.5 and 2 < pauses[1] < 3
    assert not repo.git("status", "--porcelain")


@pytest.mark.parametrize(("attempts", "status"), [(0, "failed_unfixable"), (2, "failed_max_attempts")])
def test_retries_stop_at_max_attempts(repo, server, attempts, status):
    server.statuses = [503] * 9
    repo.commit({"job.py": FETCH.format(url=server.url)})
    outcome = repo.heal("run", "--max-attempts", attempts, "job.py")
    assert (outcome.status, outcome.report["final_status"], len(server.requests)) == (1, status, attempts + 1)
    assert "HTTP Error 503" in outcome.remaining[0]["cause"]


def test_a_node_script_that_cannot_connect_is_retried(repo):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        repo.commit({"job.js": f"require('net').connect({unanswered.getsockname()[1]}, '127.0.0.1')\n"})
        outcome = repo.heal("run", "--max-attempts", 1, "job.js")
    assert (kinds(outcome), outcome.report["attempts"]) == (["network"], 1)


def test_tests_that_only_mention_or_fake_a_network_error_have_none(repo):
    code = """
        from unittest import TestCase, mock

        class Test(TestCase):
            def test_mention(self):
                assert "fine" == "ConnectionError: Connection refused"

            def test_mock(self):
                mock.Mock(side_effect=ConnectionRefusedError("Connection refused"))()

            def test_raise(self):
                raise PermissionError("Permission denied")
        """
    repo.commit({"test_a.py": code})
    outcome = repo.heal("fix", *ONLY, "--run", "python -m unittest")
    assert kinds(outcome) == ["AssertionError", "ConnectionRefusedError", "PermissionError"]
    assert not any(error["fix_attempted"] for error in outcome.remaining)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        (FETCH, "credentials"),
        ("import subprocess\nopen('plain', 'w').close()\nsubprocess.run(['./plain'])\n", "permissions"),
        ("import sqlite3\nsqlite3.connect(':memory:').execute('select * from orders')\n", "schema"),
        pytest.param(
            "open('/dev/full', 'wb', 0).write(b'x')\n",
            "disk_full",
            marks=pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full"),
        ),
    ],
)
def test_what_needs_a_person_is_escalated_without_a_rerun(repo, server, code, kind):
    server.statuses = [401]
    repo.commit({"job.py": code.format(url=server.url)})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, kinds(outcome), outcome.report["attempts"]) == (1, [kind], 0)
    assert outcome.report["final_status"] == "failed_unfixable"
    assert "`remedies`" in outcome.remaining[0]["advice"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stack is asked for with a signal")
def test_a_script_that_hangs_shows_where_and_is_not_retried(repo):
    repo.commit({"job.py": "import time\n\ndef wait():\n    time.sleep(600)\n\nwait()\n"})
    outcome = repo.heal("run", "--timeout", 2, "job.py")
    assert (kinds(outcome), outcome.report["attempts"]) == (["timeout"], 0)
    assert outcome.remaining[0]["cause"] == "It hung at job.py:4."


@pytest.mark.parametrize(("second_time", "status"), [("1.1", 0), ("600", 1)])
def test_an_idempotent_script_gets_twice_the_time_once(repo, second_time, status):
    settings = '[scripts.job]\npath = "job.sh"\ntimeout = 1\nidempotent = true\n'
    repo.commit({"heal.toml": settings, "job.sh": f"sleep {second_time}\n"})
    outcome = repo.heal("run", "job")
    assert (outcome.status, outcome.report["attempts"], kinds(outcome)) == (status, 1, ["timeout"])
    assert "Retry with a limit of 2 s" in outcome.output


def test_flaky_and_order_dependent_tests_are_told_from_real_failures(repo):
    code = """
        import os

        seen = []

        def test_flaky():
            was_there = os.path.exists(".git/ran")
            open(".git/ran", "w").close()
            assert was_there

        def test_polluter():
            seen.append(1)

        def test_victim():
            assert not seen

        def test_broken():
            assert 1 + 1 == 3
        """
    repo.commit({"test_a.py": code})
    outcome = repo.heal("fix", "test_a.py", *ONLY)
    assert (outcome.status, kinds(outcome)) == (1, ["flaky", "order_dependent", "AssertionError"])
    assert outcome.remaining[1]["cause"].endswith("passes alone, and fails after test_a.py::test_polluter.")
    assert not repo.git("status", "--porcelain")


def test_a_plain_error_in_changed_code_costs_no_rerun(repo):
    repo.commit()
    repo.write({"check.py": "open('.git/runs', 'a').write('x')\nlen(1)\n"})
    assert repo.heal("fix", *ONLY, "--run", "python check.py").status == 1
    assert repo.read(".git/runs") == "x"


def test_a_real_failure_costs_one_rerun(repo):
    repo.commit({"check.py": "open('.git/runs', 'a').write('x')\nassert False\n"})
    assert kinds(repo.heal("fix", *ONLY, "--run", "python check.py")) == ["AssertionError"]
    assert repo.read(".git/runs") == "xx"
