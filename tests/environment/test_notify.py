import socketserver
import sys
import threading

import pytest

MISSING_COLON = "if True\n    pass\n"


@pytest.fixture
def webhook(server, monkeypatch):
    monkeypatch.setenv("HEAL_WEBHOOK_URL", f"{server.url}/secret-path")
    return server


def test_a_healed_run_is_posted_but_a_healthy_or_dry_one_is_not(repo, webhook):
    repo.commit({"job.py": MISSING_COLON})
    repo.heal("run", "--dry-run", "job.py")
    repo.heal("run", "--correlation-id", "night-1", "job.py")
    repo.heal("run", "--correlation-id", "night-1", "job.py")
    repo.heal("run", "job.py")
    (document,) = webhook.documents
    assert (document["healed"], document["final_status"], document["correlation_id"]) == (True, "success", "night-1")
    assert document["text"].startswith("project: Healed: 1 repair applied.")
    assert len(document["fixes_applied"]) == 1


def test_a_failure_is_redacted_and_pings_nobody(repo, webhook, monkeypatch):
    monkeypatch.setenv("HEAL_NOTIFY", webhook.url.replace("http", "json") + "/apprise")
    monkeypatch.setenv("API_TOKEN", "hunter2hunter2")
    code = "import os\nraise RuntimeError('@everyone <!channel> <@U1> ' + os.environ['API_TOKEN'])\n"
    repo.commit({"job.py": code})
    assert repo.heal("run", "job.py").status == 1
    assert [path for path, _ in webhook.requests] == ["/secret-path", "/apprise"]
    assert webhook.documents[1]["type"] == "failure"
    for text in map(str, webhook.documents):
        assert "everyone" in text and "[redacted]" in text
        assert not any(word in text for word in ("hunter2", "@everyone", "<!", "<@"))


@pytest.mark.parametrize(
    ("statuses", "requests", "fails"), [([429, 502], 3, False), ([404], 1, True), ([302], 1, True)]
)
def test_the_receivers_answer_never_changes_the_status(repo, webhook, statuses, requests, fails):
    webhook.statuses = statuses
    repo.commit({"job.py": MISSING_COLON})
    outcome = repo.heal("run", "job.py")
    assert (outcome.status, len(webhook.requests)) == (0, requests)
    assert ("the notification to HEAL_WEBHOOK_URL failed" in outcome.output) == fails
    assert "secret-path" not in outcome.output + (repo.runs[-1] / "logs" / "deliver.log").read_text()


@pytest.mark.parametrize(
    ("variable", "is_installed", "advice"),
    [
        ("HEAL_WEBHOOK_URL", True, "must start with https://"),
        ("HEAL_NOTIFY", True, "Apprise does not know"),
        ("HEAL_NOTIFY", False, "heal-action[notify]"),
    ],
)
def test_a_bad_target_is_named_with_advice(repo, monkeypatch, variable, is_installed, advice):
    monkeypatch.setenv(variable, "nonsense://secret-path")
    if not is_installed:
        monkeypatch.setitem(sys.modules, "apprise", None)
    repo.commit({"job.py": MISSING_COLON})
    outcome = repo.heal("run", "job.py")
    assert outcome.status == 0
    assert advice in outcome.output
    assert "secret-path" not in outcome.output


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.mail = b"".join(iter(self.rfile.readline, b".\r\n")).decode()
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_an_email_is_sent(repo, monkeypatch):
    repo.commit({"job.py": MISSING_COLON})
    with socketserver.TCPServer(("127.0.0.1", 0), Mailbox) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"127.0.0.1:{server.server_address[1]}"
        monkeypatch.setenv("HEAL_NOTIFY", f"mailto://{address}?from=heal@example.com&to=team@example.com")
        assert "failed" not in repo.heal("run", "job.py").output
    assert "To: team@example.com" in server.mail
    assert "Healed" in server.mail
