"""`heal fix --resume`, after a kill and after a time limit."""

import os
import signal
import time

import pytest

# Each call of the test leaves a line with the code that it ran.
TEST = """
    import hashlib, os, time
    import shop

    def test_price():
        code = shop.price.__code__
        with open(".git/trials", "a") as log:
            print(hashlib.md5(repr((code.co_code, code.co_consts, code.co_names)).encode()).hexdigest(), file=log)
        while os.path.exists(".git/pause") and len(set(open(".git/trials"))) > 4:
            time.sleep(0.05)
        assert shop.price(10, 3, 2) == 1000
    """
SHOP = "def price(base, count, tax):\n    gross = base * count + tax\n    return gross - count\n"


def trials(repo):
    path = repo.root / ".git" / "trials"
    lines = path.read_text().split() if path.exists() else []
    return [line for line in lines if line != lines[0]]


@pytest.fixture
def killed(repo):
    repo.commit({"shop.py": SHOP, "test_shop.py": TEST})
    repo.write({".git/pause": ""})
    process = repo.start_heal("--all", start_new_session=True)
    while len(set(trials(repo))) < 4:
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    repo.write({".git/pause": None})
    return repo


def test_a_resumed_search_repeats_no_trial(killed):
    finished, count = trials(killed)[:3], len(trials(killed))

    outcome = killed.heal("--all", "--resume")

    assert "Resumed the run" in outcome.output
    later = trials(killed)[count:]
    assert len(set(later)) > 3
    assert set(finished).isdisjoint(later)
    assert "no run was cut short" in killed.heal("--all", "--resume", "--search-time", 0).output


def test_it_says_why_it_cannot_resume(killed):
    assert "commands or the installed" in killed.heal("--all", "--resume", "--no-healing", "--run", "false").output
    killed.write({"shop.py": SHOP + "\n"})
    assert "the files have changed" in killed.heal("--all", "--resume", "--no-healing").output


def test_a_proved_repair_need_not_be_found_again(repo):
    good = "def price(count):\n    return count + 2\n"
    repo.commit({"shop.py": good, "test_shop.py": "import shop\n\ndef test_price():\n    assert shop.price(3) == 5\n"})
    repo.write({"shop.py": good.replace("+", "-"), "other.py": "print(nowhere)\n"})
    assert repo.heal("--max-rounds", 1).report["suggestions"]

    repo.heal("--resume", "--search-time", 0, "--apply-suggestions")

    assert repo.read("shop.py") == good
