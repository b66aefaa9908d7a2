"""An author's clone, the fake GitHub that it pushes to, and the events that follow."""

import json
import subprocess

from markdown_it import MarkdownIt

from .fake_github import NAME
from .openapi import DATA

GOOD = '''"""Prices."""

import math


def total(prices):
    return sum(prices)


def whole(price):
    return math.ceil(price)
'''
TYPO = GOOD.replace("sum(prices)", "sum(pricse)")
CHECK = "import shop\n\nassert shop.total([1, 2]) == 3\n"
HOPELESS = GOOD.replace("return sum(prices)", 'raise RuntimeError("the till is gone")')
IDENTITY = ["-c", "user.name=Codertocat", "-c", "user.email=codertocat@example.com"]


def git(folder, *arguments):
    done = subprocess.run(["git", *IDENTITY, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.removesuffix("\n")


def payload(event):
    """A real one, moved to the fake's repository."""
    found = json.loads((DATA / "events.json").read_text())[event]
    found["repository"] |= {"full_name": NAME, "default_branch": "main"}
    return found


def live_markdown(body):
    """What GitHub would act on: everything outside code."""
    blocks = [token for token in MarkdownIt("gfm-like", {"linkify": False}).parse(body) if token.type != "fence"]
    tokens = [token for block in blocks for token in block.children or [block]]
    return " ".join(token.content + str(token.attrs or "") for token in tokens if token.type != "code_inline")


class Author:
    def __init__(self, folder, github):
        self.folder, self.github = folder, github
        folder.mkdir()
        git(folder, "init", "--initial-branch=main")
        git(folder, "remote", "add", "origin", str(github.remote))

    def push(self, files, branch="main", start="main", force=False):
        """Adds a commit to a branch as it is on the remote, or to a new one at `start`. Returns the commit."""
        tips = self.github.branches()
        if tips:
            git(self.folder, "fetch", "origin")
            git(self.folder, "checkout", "--detach", tips[start] if force else tips.get(branch) or tips[start])
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_bytes(text.encode())
        git(self.folder, "add", "--all")
        git(self.folder, "commit", "--allow-empty", "--message", "Work")
        git(self.folder, "push", "--force", "origin", f"HEAD:refs/heads/{branch}")
        return git(self.folder, "rev-parse", "HEAD")

    def pull_request_event(self, pull):
        event, tips = payload("pull_request"), self.github.branches()
        event["number"] = event["pull_request"]["number"] = pull["number"]
        for side in ("head", "base"):
            event["pull_request"][side] |= {"ref": pull[side]["ref"], "sha": tips[pull[side]["ref"]]}
        event["pull_request"]["head"]["repo"] |= pull["head"]["repo"]
        self.github.git("update-ref", f"refs/pull/{pull['number']}/head", tips[pull["head"]["ref"]])
        return event

    def workflow_run_event(self, pull, run_id):
        event, branch = payload("workflow_run"), pull["head"]["ref"]
        run = event["workflow_run"]
        run |= {"id": run_id, "event": "pull_request", "conclusion": "failure", "pull_requests": []}
        run |= {"head_branch": branch, "head_sha": self.github.branches()[branch]}
        run["head_repository"] |= pull["head"]["repo"]
        return event
