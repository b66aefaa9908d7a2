"""Each back end against a stand-in: a server on loopback, or a script that is alone on `PATH`."""

import json
import socket
import sys

import pytest

from heal_action.llm.backends import ModelError, Reply, Request, complete, web

from .scripted import BROKEN, TEST, Raw, ScriptedServer, completion

REQUEST = Request("The rules.", "The question.", 20, 0.5)
AT_ONCE = (("Retry-After", "0"),)


def test_openai(server, monkeypatch):
    monkeypatch.setenv("HEAL_MODEL_KEY", "a-key")
    server.answers = ["An answer."]
    assert complete("openai:llama3:8b", REQUEST) == Reply("An answer.", False, 1000, 50)
    ((path, headers, body),) = server.received
    assert (path, headers["Authorization"], body["model"]) == ("/v1/chat/completions", "Bearer a-key", "llama3:8b")
    assert [message["content"] for message in body["messages"]] == ["The rules.", "The question."]


def test_the_length_limit_is_renamed_for_a_server_that_requires_it(server):
    server.answers = [Raw(400, {"error": {"message": "Unsupported parameter: 'max_tokens'"}}), "An answer."]
    assert complete("openai:new", REQUEST).text == "An answer."
    assert server.received[1].body.keys() == {"model", "messages", "max_completion_tokens"}


def test_anthropic(server, monkeypatch):
    monkeypatch.setenv("HEAL_MODEL_KEY", "a-key")
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "An ans"}]
    usage = {"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 2}
    server.answers = [Raw(200, {"content": content, "stop_reason": "max_tokens", "usage": usage})]
    assert complete("anthropic:some-model", REQUEST) == Reply("An ans", True, 10, 2)
    ((path, headers, body),) = server.received
    assert (path, headers["x-api-key"], headers["anthropic-version"]) == ("/v1/messages", "a-key", "2023-06-01")
    assert (body["system"], body["messages"]) == ("The rules.", [{"role": "user", "content": "The question."}])


def test_thinking_has_room_unless_the_model_allows_less(server):
    server.answers = [Raw(400, {"error": {"message": "max_tokens: 32000 > 8192"}}), Raw(200, {"content": []})]
    complete("anthropic:small", REQUEST)
    assert [request.body["max_tokens"] for request in server.received] == [32_000, 8192]


@pytest.mark.parametrize(
    ("spec", "answer"),
    [
        ("anthropic:any", {"content": [], "stop_reason": "refusal"}),
        ("openai:any", {"choices": [{"message": {"content": None, "refusal": "No."}}]}),
    ],
)
def test_a_refusal_is_not_retried(repo, server, spec, answer):
    server.answers = [Raw(200, answer)]
    repo.write({"shop.py": BROKEN, "test_shop.py": TEST})
    assert "refused to answer" in repo.heal("--model", spec, "--skip", "logic,environment").output
    assert len(server.received) == 1


def test_a_transient_error_is_retried(server):
    server.answers = [Raw(429, {}, AT_ONCE), Raw(503, "busy", AT_ONCE), completion("An answer.")]
    assert complete("openai:any", REQUEST).text == "An answer."


@pytest.mark.parametrize("spec", ["openai:any", "anthropic:any"])
@pytest.mark.parametrize(
    ("answer", "says", "requests"),
    [
        (Raw(403, "no"), "refused the key", 1),
        (Raw(404, "<html>Not found</html>"), "no such model or path", 1),
        (Raw(429, {"error": "slow down"}, AT_ONCE), "rate limit", 3),
        (Raw(429, {"error": "slow down"}, (("Retry-After", "3600"),)), "rate limit", 1),
        (Raw(429, {"error": {"code": "insufficient_quota"}}, AT_ONCE), "out of credit", 1),
        (Raw(400, {"error": {"message": "exceeds the available context size"}}), "too long", 1),
        (Raw(200, {"error": {"message": "no capacity"}}), "no capacity", 1),
        (Raw(200, "<html>Welcome</html>"), "did not answer in JSON", 1),
        (Raw(200, {"choices": [], "content": 1}), "reply is not", 1),
        (Raw(200, " " * (web.MAX_BYTES + 1)), "sent over", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_explained(server, spec, answer, says, requests):
    server.answers = [answer]
    with pytest.raises(ModelError, match=says):
        complete(spec, REQUEST)
    assert len(server.received) == requests


def test_a_redirect_is_not_followed(server):
    with ScriptedServer() as other:
        server.answers = [Raw(302, "", (("Location", other.url),))]
        with pytest.raises(ModelError, match="redirects"):
            complete("openai:any", REQUEST)
        assert not other.received


def test_a_server_that_is_down_or_silent(monkeypatch):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HEAL_MODEL_URL", f"http://127.0.0.1:{ours.getsockname()[1]}/v1")
        with pytest.raises(ModelError, match="could not be reached"):
            complete("openai:any", REQUEST)
        ours.listen()
        with pytest.raises(ModelError, match="in time"):
            complete("openai:any", REQUEST._replace(seconds=0.05))


def test_a_vendors_key_goes_to_that_vendor_alone(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-vendor")
    complete("openai:any", REQUEST)
    assert "Authorization" not in server.received[0].headers

    monkeypatch.delenv("HEAL_MODEL_URL")
    assert web.endpoint(server.url, "OPENAI_API_KEY")[1] == "for-the-vendor"
    with pytest.raises(ModelError, match="needs a key"):
        web.endpoint(server.url, "ANTHROPIC_API_KEY")


@pytest.mark.parametrize("url", ["just words", "http://", "http://[", "file:///nothing"])
def test_a_bad_address(server, monkeypatch, url):
    monkeypatch.setenv("HEAL_MODEL_URL", url)
    with pytest.raises(ModelError, match="HEAL_MODEL_URL is not"):
        web.endpoint(server.url, "OPENAI_API_KEY")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(printed, status=0):
        script, seen = tmp_path / "claude", tmp_path / "seen.json"
        script.write_text(
            f"#!{sys.executable}\nimport json, os, sys\n"
            "seen = dict(argv=sys.argv[1:], stdin=sys.stdin.read(), files=os.listdir(), names=list(os.environ))\n"
            f"json.dump(seen, open({str(seen)!r}, 'w'))\nprint({printed!r})\nsys.exit({status})\n"
        )
        script.chmod(0o755)
        return seen

    return install


def result(**fields):
    return {"type": "result", "subtype": "success", "is_error": False, **fields}


@pytest.mark.parametrize("verbose", [False, True])
def test_claude_code_gets_no_tools_and_an_empty_folder(stand_in, monkeypatch, verbose):
    monkeypatch.setenv("GITHUB_TOKEN", "not-for-the-model")
    monkeypatch.setenv("CLAUDECODE", "1")
    answer = result(result="An answer.", total_cost_usd=0.02, usage={"input_tokens": 9, "output_tokens": 4})
    record = stand_in(json.dumps([{"type": "system"}, answer] if verbose else answer))

    assert complete("claude-code:quick", REQUEST) == Reply("An answer.", False, 9, 4, 0.02)
    seen = json.loads(record.read_text())
    following = dict(zip(seen["argv"], seen["argv"][1:], strict=False))
    assert [following[flag] for flag in ("--tools", "--setting-sources", "--max-budget-usd")] == ["", "user", "0.5000"]
    assert {"-p", "--strict-mcp-config", "--model=quick"} <= set(seen["argv"])
    assert (seen["stdin"], seen["files"]) == ("The rules.\n\nThe question.", [])
    assert not {"GITHUB_TOKEN", "CLAUDECODE"}.intersection(seen["names"])


@pytest.mark.parametrize(
    ("printed", "status", "says"),
    [
        (json.dumps(result(is_error=True, result="Please log in")), 0, "Please log in"),
        (json.dumps(result(subtype="error_max_budget_usd", is_error=True)), 1, "HEAL_MODEL_MAX_USD"),
        ("unknown option --tools", 1, "unknown option"),
    ],
)
def test_claude_code_fails(stand_in, printed, status, says):
    stand_in(printed, status)
    with pytest.raises(ModelError, match=says):
        complete("claude-code", REQUEST)


def test_claude_code_is_missing(stand_in):
    with pytest.raises(ModelError, match="Install Claude Code"):
        complete("claude-code", REQUEST)
