import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

HEAD = "def area(box):\n"
OLD = "    a, b, c, d = box  # left, top, right, bottom\n    return (c - a) * (d - b)\n"
NEW = "    left, top, right, bottom = box  # left, top, right, bottom\n    return (right - left) * (bottom - top)\n"


@pytest.fixture
def model(monkeypatch):
    """Answers every request by replacing the function with `model.function`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            text = f"Name the edges\n\na.py\n<<<<<<< SEARCH\n{HEAD}{OLD}=======\n{server.function}>>>>>>> REPLACE\n"
            body = json.dumps({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HEAL_MODEL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def refactor(repo):
    repo.commit({"check.py": "import a\n\nassert a.area((1, 2, 4, 6)) == 12\n"})
    repo.write({"a.py": f"SEEN = dict()\n\n\n{HEAD}{OLD}"})
    return repo.heal("fix", "--refactor", "--model", "openai:scripted", "--run", "python check.py")


def test_a_model_s_refactoring_is_suggested_on_top_of_the_sure_ones(repo, model):
    model.function = HEAD + NEW
    outcome = refactor(repo)
    assert [suggestion["summary"] for suggestion in outcome.report["suggestions"]] == ["Name the edges"]
    assert repo.read("a.py") == f"SEEN = {{}}\n\n\n{HEAD}{OLD}"
    assert len(model.requests) == 1
    repo.heal("apply")
    assert repo.read("a.py") == f"SEEN = {{}}\n\n\n{HEAD}{NEW}"


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(HEAD + NEW.replace("*", "+"), id="breaks a test"),
        pytest.param((HEAD + NEW).replace("box", "edges"), id="renames a parameter"),
        pytest.param(HEAD + NEW.replace("  # left, top, right, bottom", ""), id="loses a comment"),
    ],
)
def test_a_bad_one_is_dropped(repo, model, function):
    model.function = function
    outcome = refactor(repo)
    assert (outcome.status, outcome.report["suggestions"], len(model.requests)) == (0, [], 1)
