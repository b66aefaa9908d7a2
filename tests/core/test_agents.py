"""The coding agents' documented events, given to the commands that `heal init --agent` writes."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from heal_action.setup.agents import AGENTS

GOOD = "def total(prices):\n    return sum(prices)\n"
TEST = "from shop import total\n\n\ndef test_total():\n    assert total([20, 22]) == 42\n"
# A script is much quicker than pytest.
QUICK = {
    "shop.py": GOOD,
    "test_shop.py": TEST,
    "heal.toml": "run = \"python -c 'import test_shop as t; t.test_total()'\"\n",
}


class Agent:
    def __init__(self, repo, name, files=QUICK):
        self.repo, self.name, self.events = (
            repo,
            name,
            dict(zip(("start", "edit", "stop"), AGENTS[name].events, strict=True)),
        )
        repo.write(files)
        assert repo.heal("init", "--agent", name).status == 0
        repo.commit()
        self.hooks = json.loads(repo.read(AGENTS[name].file))["hooks"]

    def payload(self, role, path="", again=False):
        root, event = str(self.repo.root), self.events[role]
        file = f"{root}/{path}"
        if self.name == "cursor":
            own = {
                "edit": {"tool_name": "Write", "tool_input": {"file_path": file}},
                "stop": {"status": "completed", "loop_count": int(again)},
            }
            return {"conversation_id": "c", "hook_event_name": event, "workspace_roots": [root], **own.get(role, {})}
        if self.name == "copilot":
            own = {
                "edit": {"toolName": "edit", "toolArgs": json.dumps({"path": file})},
                "stop": {"stopReason": "end_turn", "stop_hook_active": again},
            }
            return {"sessionId": "c", "timestamp": 1, "cwd": root, **own.get(role, {"source": "new"})}
        patch = {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch"}
        own = {
            "edit": {"tool_input": patch if self.name == "codex" else {"file_path": file}},
            "stop": {"stop_hook_active": again},
        }
        return {"session_id": "c", "transcript_path": None, "cwd": root, "hook_event_name": event, **own.get(role, {})}

    def fire(self, role, data=None, **details):
        (entry,) = self.hooks[self.events[role]]
        command = entry.get("hooks", [entry])[0]["command"]
        data = json.dumps(self.payload(role, **details)) if data is None else data
        self.done = subprocess.run(command, shell=True, input=data, cwd=self.repo.root, capture_output=True, text=True)
        assert self.done.returncode == 0
        return json.loads(self.done.stdout)

    def sent_back(self, **details):
        """What it is told at its stop; empty if it may stop."""
        self.reply = self.fire("stop", **details)
        if self.name == "cursor":
            assert self.reply.keys() <= {"followup_message"}
            return self.reply.get("followup_message", "")
        assert self.reply.keys() <= {"decision", "reason", "systemMessage"}
        assert self.reply.get("decision") == ("block" if "reason" in self.reply else None)
        return self.reply.get("reason", "")


@pytest.mark.parametrize("name", AGENTS)
def test_a_session(repo, name):
    agent = Agent(repo, name)
    assert agent.fire("start") == {}

    repo.write({"shop.py": "def total(prices)\n"})
    reply = agent.fire("edit", path="shop.py")
    key = {"cursor": "additional_context"}.get(name, "additionalContext")
    assert "shop.py:1 does not compile" in reply.get("hookSpecificOutput", reply)[key]
    assert reply.get("hookSpecificOutput", {}).get("hookEventName", agent.events["edit"]) == agent.events["edit"]
    assert agent.fire("edit", path="shop.py") == {}

    repo.commit({"shop.py": GOOD + "\n\nTAX = 1\n"})
    assert (agent.sent_back(), agent.reply) == ("", {})

    repo.commit({"shop.py": GOOD.replace("sum(prices)", "sum(pricse)")})
    assert agent.fire("edit", path="shop.py") == {}
    assert "heal repaired and changed shop.py." in agent.sent_back()
    assert (repo.read("shop.py"), agent.sent_back(again=True)) == (GOOD, "")

    repo.write({"shop.py": GOOD.replace("sum", "max")})
    told = agent.sent_back()
    assert "Problem: " in told
    assert "Reproduce: python -c" in told
    repo.write({"shop.py": GOOD.replace("sum", "min")})
    assert agent.sent_back(again=True) == ""
    assert name in ("cursor", "copilot") or "Broken" in agent.reply["systemMessage"]

    repo.write({"test_shop.py": TEST.replace("42", "20")})
    assert "test_shop.py:4: the test `test_total` checks something else" in agent.sent_back(again=True)
    assert name in ("cursor", "copilot") or "weakened" in agent.reply["systemMessage"]
    repo.write({"notes.txt": "It is right.\n"})
    assert agent.sent_back(again=True) == ""


def test_what_was_there_before_is_not_the_agents(repo):
    agent = Agent(repo, "claude", {"shop.py": GOOD, "test_shop.py": TEST, "other.py": "x = 1\n"})
    repo.write({"shop.py": GOOD.replace("sum", "max"), "draft.py": "import os  # noqa\nprint(missing)\n"})
    index = (repo.root / ".git" / "index").read_bytes()
    agent.fire("start")
    assert agent.sent_back() == ""

    repo.write({"other.py": "x = 2\n"})
    agent.fire("start")  # As after compaction.
    assert (agent.sent_back(), agent.reply) == ("", {})
    assert (repo.root / ".git" / "index").read_bytes() == index

    repo.write({"test_new.py": "def test_new():\n    assert 1 > 2\n"})
    told = agent.sent_back()
    assert "Reproduce: python -m pytest test_new.py::test_new" in told
    assert "test_total" not in told
    assert "draft.py" not in told


def test_fired_twice_it_works_once(repo):
    agent = Agent(repo, "cursor")
    repo.write({"shop.py": GOOD.replace("sum", "max")})

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: agent.fire("stop"), range(2)))

    assert (sorted(map(bool, replies)), len(repo.runs)) == ([False, True], 1)


def test_nothing_blocks_an_interrupted_agent_a_small_change_or_bad_input(repo, monkeypatch, programs):
    agent = Agent(repo, "cursor", {**QUICK, "heal.toml": QUICK["heal.toml"] + "min-changes = 2\n"})
    repo.write({"shop.py": GOOD.replace("sum", "max")})
    assert agent.fire("stop") == {}
    repo.write({"shop.py": "def total(\n\n"})
    assert agent.fire("stop", json.dumps(agent.payload("stop") | {"status": "aborted"})) == {}
    for data in ("", "stop", "[]", '{"session_id": 1}'):
        assert agent.fire("stop", data) == {}
        assert "is a coding agent's hook" in agent.done.stderr
    repo.write({"heal.toml": "nonsense"})
    assert agent.fire("stop") == {}
    assert "heal.toml" in agent.done.stderr
    monkeypatch.setenv("PATH", os.fspath(programs))
    assert agent.fire("stop") == {}
    assert not repo.runs


def test_existing_settings_are_kept(repo):
    own = {"model": "größer", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    repo.write({".claude/settings.json": "\ufeff" + json.dumps(own, indent="\t").replace("\n", "\r\n")})

    for says in ("Added", "already"):
        assert says in repo.heal("init", "--agent", "claude").output

    merged = json.loads(repo.read(".claude/settings.json"))
    assert (merged["model"], merged["hooks"]["Stop"][0], len(merged["hooks"]["Stop"])) == (
        "größer",
        own["hooks"]["Stop"][0],
        2,
    )
    assert '\r\n\t"model": "größer"' in repo.read(".claude/settings.json")


@pytest.mark.parametrize("text", ['{ // Mine.\n"a": 1}', '{"a": 1, "a": 2}', '{"hooks": []}', "[]"])
def test_settings_that_cannot_be_merged_are_left_alone(repo, text):
    repo.write({".gemini/settings.json": text})

    outcome = repo.heal("init", "--agent", "gemini")

    assert (outcome.status, repo.read(".gemini/settings.json")) == (2, text)
    assert '"timeout": 600000' in outcome.output
