"""What heal stores and prints holds no secret and no control character, and a proof is what it says."""

import json
import os
import sys

import pytest

from heal_action.core.redaction import Redactor
from heal_action.project import files

SECRET = "Kp4mW9xT2bQ7vN1cR8dL5hZ3fJ6sY0aG"
TYPO = "def total(prices):\n    amount = sum(prices)\n    return amuont\n"


@pytest.mark.parametrize(
    ("variables", "text", "shown"),
    [
        ({"API_TOKEN": "open-sesame\n"}, "bad: open-sesame", "bad: [redacted]"),
        ({}, "redis://:hunter2@cache", "redis://[redacted]@cache"),
        ({"CACHE_URL": "redis://:hunter2@cache"}, "AUTH hunter2", "AUTH [redacted]"),
        ({"API_TOKEN": "correct-horse-battery"}, "'correct-h...battery'", "'[redacted]...[redacted]'"),
        ({"API_TOKEN": SECRET}, f"- {SECRET[9:25]}", "- [redacted]"),
        ({"DB_PASSWORD": "pä\\sswort"}, "test_login[p\\xe4\\\\sswort]", "test_login[[redacted]]"),
        ({"DB_URL": "postgres://app:postgres@db"}, "import postgres", "import postgres"),
        ({}, "\x1b[2Ja\x9b\rb\r\n\t", "\\x1b[2Ja\\x9b\nb\r\n\t"),
    ],
)
def test_redaction(variables, text, shown):
    assert Redactor(variables)(text) == shown


def test_a_secret_from_dotenv_reaches_neither_the_output_nor_the_state(repo):
    test = """
        import pytest

        @pytest.mark.parametrize("value", [open(".env").read().split('"')[1]])
        def test_login(value):
            assert value == "x"
    """
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": f'export SHOP_TOKEN="{SECRET}" # live\r\n', "test_api.py": test, "a\n::error::b.py": "f(x)\n"})

    outcome = repo.heal("--search-time", "1", "--verbose")

    stored = {path: path.read_bytes() for path in (repo.root / ".git/heal").rglob("*") if path.is_file()}
    assert [path for path, data in stored.items() if SECRET[:12].encode() in data] == []
    assert (outcome.status, SECRET[:12] in outcome.output) == (1, False)
    assert not any(line.lstrip().startswith("::error") for line in outcome.output.splitlines())


@pytest.mark.parametrize(
    ("command", "level"),
    [
        ("-m py_compile shop.py", "static checks"),
        ("-m pytest", "static checks"),
        ("-c 'import shop; shop.total([])'", "tests"),
    ],
)
def test_only_what_ran_the_code_and_passed_counts_as_tests(repo, command, level):
    test = "import pytest, shop\n\ndef test_total():\n    shop.total([])\n    pytest.skip()\n"
    repo.commit({"test_shop.py": test, "test_other.py": "def test_other():\n    pass\n"})
    repo.write({"shop.py": TYPO})

    (repair,) = repo.heal("--run", f"{sys.executable} {command}").report["fixes_applied"]

    assert repair["proof"]["level"] == level


def test_sarif_and_json_keep_to_their_formats_in_any_code_page(repo):
    repo.write({"größe.py": "SIZES = {1,\n"})

    def printed(kind):
        child = repo.start_heal(
            "--no-healing", "--no-run", "--format", kind, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
        )
        return json.loads(child.communicate()[0])

    assert printed("json")["errors_classified"][0]["path"] == "größe.py"
    assert "'{{'" in printed("sarif")["runs"][0]["results"][0]["message"]["text"]


def test_a_file_that_is_held_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError()] * 2

    def held(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", held)
    files.write_atomically(tmp_path / "a.py", b"A = 1\n")

    assert (tmp_path / "a.py").read_bytes() == b"A = 1\n"


def test_the_stores_alias_is_no_python(repo, tmp_path, monkeypatch, programs):
    alias = tmp_path / "WindowsApps" / "python"
    alias.parent.mkdir()
    alias.write_text("#!/bin/sh\nexit 49\n")
    alias.chmod(0o755)
    monkeypatch.setenv("PATH", f"{alias.parent}{os.pathsep}{programs}")
    repo.write({"shop.py": "A = 1\n"})

    assert repo.heal("--no-run").status == 0


TAIL = "a1B2" * 9
PREFIXES = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_live_ rk_test_ xoxb- AIza pypi-AgE npm_ hf_"
PLACES = ("hooks.slack.com/{}", "/api/webhooks/1/{}", "Bearer {}", "db://me:{}@host", "git://{}@host")
WORDS = "SECRET token password passwd passphrase credentials apikey API_KEY access_key private_key webhook_url"


@pytest.mark.parametrize(
    "line",
    [
        *(prefix + TAIL for prefix in PREFIXES.split()),
        *(prefix + TAIL[:16].upper() for prefix in ("AKIA", "ASIA")),
        *(place.format(TAIL) for place in PLACES),
        *(f"{word} = '{TAIL}'" for word in WORDS.split()),
        f"eyJ{TAIL}.{TAIL}.{TAIL}",
        "-----BEGIN {0} KEY-----\n{1}\n-----END {0} KEY-----".format("PRIVATE", TAIL),
    ],
)
def test_each_shape_of_secret_is_hidden_among_other_lines(line):
    shown = Redactor({})(f"before\n{line}\nafter")

    assert "a1b2" not in shown.lower()
    assert shown.startswith("before\n")
    assert shown.endswith("\nafter")
