"""Reading replies as anchored edits."""

import contextlib
import random
import re

import pytest

from heal_action.core.records import Span
from heal_action.core.settings import Scope, Settings
from heal_action.execute.session import Session
from heal_action.llm import request
from heal_action.llm.excerpts import Excerpt
from heal_action.llm.reply import UnusableReplyError, read
from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.state.folder import State

from .scripted import edit

TEXT = "class A:\n    @cache\n    def f(self):\n        return 1\n\n    def g(self):\n        return 1\n\nhidden = 2"
OLD, NEW = "    def f(self):\n        return 1", "    def f(self):\n        return 3"


def applied(reply, text=TEXT, lines=range(1, 8)):
    source = Source("a.py", text.encode())
    return source.edited(read(reply, {"a.py": Excerpt(source, frozenset(lines))}).edits).text


@pytest.mark.parametrize(
    "reply",
    [
        edit("a.py", OLD, NEW),
        edit("", OLD, NEW),
        edit("**`./a.py`**\n```python", OLD, NEW) + "```\nThat should do.",
        edit("a.py", OLD, NEW).replace("\n", "\r\n"),
        f"<think>\n{edit('a.py', 'class A:', 'class B:')}</think>\n{edit('a.py', OLD, NEW)}",
        "Here it is:\n```python\ndef f(self):\n    return 3\n```",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_usable_reply(reply, newline):
    assert applied(reply, TEXT.replace("\n", newline)) == TEXT.replace(OLD, NEW).replace("\n", newline)


def test_several_edits_and_a_last_line_without_an_ending():
    reply = edit("a.py", OLD, NEW) + edit("", "hidden = 2", "hidden = 4")
    assert applied(reply, lines=range(1, 10)) == TEXT.replace(OLD, NEW).replace("= 2", "= 4")


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (" \n", "is empty"),
        ("<think>Let me see", "is empty"),
        ("I cannot help.", "holds no edit"),
        (edit("a.py", OLD, NEW)[:-12], "cut off"),
        (edit("a.py", OLD, NEW) + edit("a.py", "class A:", "class B:")[:30], "cut off"),
        (edit("a.py", "        return 1", "        return 3"), "occurs 2 times"),
        (edit("a.py", "return 7", "return 3"), "does not match whole lines"),
        (edit("a.py", "hidden = 2", "hidden = 3"), "that it was shown"),
        (edit("a.py", "", "import os"), "no anchor"),
        (edit("b.py", OLD, NEW), "not among the files"),
        (edit("a.py", OLD, OLD), "changes nothing"),
        (edit("a.py", OLD, NEW) + edit("a.py", "    def f(self):", "    def h(self):"), "overlap"),
        (edit("a.py", "class A:", 'KEY = "[redacted]"\nclass A:'), "over a secret"),
        ("```python\ndef other():\n    return 3\n```", "exactly one function"),
    ],
)
def test_an_unusable_reply(reply, why):
    with pytest.raises(UnusableReplyError, match=why):
        applied(reply)


def test_edits_for_an_instruction(repo, server, tmp_path):
    repo.commit({"a.py": TEXT})
    session = Session(Project(repo.root, Scope()), Settings(model="openai:any"), State(tmp_path), tmp_path)
    server.answers = ["Name it better\n" + edit("a.py", "class A:", "class Account:"), "No."]

    found = request.suggest_edits(session, "Choose better names.", [Span("a.py", 1, 4)])

    assert found.summary == "Name it better"
    assert session.project.source("a.py").edited(found.edits).text == TEXT.replace("A:", "Account:")
    assert "Choose better names." in server.prompts[0]
    assert "hidden" not in server.prompts[0]
    assert request.suggest_edits(session, "Again.", [Span("a.py", 1, 4)]) is None
    assert (session.model_usage.calls, len(session.log.notes)) == (2, 1)


def test_any_reply_is_refused_or_edits_only_what_was_shown():
    rng, used = random.Random(1), 0
    replies = [edit("a.py", OLD, NEW), "Here it is:\n```python\ndef f(self):\n    return 3\n```"]
    strays = [*"".join(replies).splitlines(keepends=True), "hidden = 2\n", "../b.py\n", "<think>", "(" * 300]
    strays += ["\0", "\ud800", "\r", "\x0c", "\u2028", "\\\n", "\n"]
    for _ in range(3000):
        pieces = re.split(r"(?<=[\n ])", rng.choice(replies))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(pieces) + 1)
            pieces[at : at + rng.randint(0, 2)] = rng.sample(strays, rng.randint(0, 2))
        with contextlib.suppress(UnusableReplyError):
            assert applied("".join(pieces)).endswith("\n\nhidden = 2")
            used += 1
    assert used > 100
