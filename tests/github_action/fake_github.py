"""A stateful GitHub on loopback, with one repository: the REST calls that heal makes, and git over HTTP."""

import base64
import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from .openapi import Operation, completed, faults

NAME = "Codertocat/Hello-World"
TOKEN = "ghs_" + "t0ken" * 7
BOT = {"login": "github-actions[bot]", "type": "Bot"}
PERSON = {"login": "Codertocat", "type": "User"}
API = "/api/v3"  # as on GitHub Enterprise Server


@dataclass
class Refusal(Exception):
    status: int
    message: str
    errors: list = field(default_factory=list)
    headers: dict = field(default_factory=dict)
    after_effect: bool = False
    """The request takes effect, and only its answer is lost."""


class FakeGitHub:
    def __init__(self, folder):
        self.folder, self.remote = folder, folder / f"{NAME}.git"
        self.variables = {"PATH": os.environ["PATH"]}
        self.remote.mkdir(parents=True)
        self.git("init", "--bare", "--initial-branch=main")
        self.git("config", "uploadpack.allowAnySHA1InWant", "true")
        self.pulls, self.issues, self.comments, self.reviews, self.review_comments = [], [], [], [], []
        self.user, self.read_only, self.may_create_pulls = BOT, False, True
        self.refusals = {}
        """By operation: the answers to its next calls."""
        self.calls, self.violations = [], []
        self._ids = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.clone_url = f"{self.url}/{NAME}.git"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def git(self, *arguments, stdin=b""):
        command = ["git", *arguments]
        done = subprocess.run(
            command, cwd=self.remote, env=self.variables, input=stdin, capture_output=True, check=True
        )
        return done.stdout.decode().removesuffix("\n")

    def branches(self):
        listed = self.git("for-each-ref", "--format=%(refname:short) %(objectname)", "refs/heads")
        return dict(line.split() for line in listed.splitlines())

    @property
    def writes(self):
        return [call for call in self.calls if "create" in call or "update" in call]

    def add(self, collection, **fields):
        number = next(self._ids)
        collection.append({"id": number, "user": self.user, "html_url": f"{self.url}/{NAME}/{number}", **fields})
        return collection[-1]

    def add_pull(self, branch, base="main", head_repository=NAME, **fields):
        head = {"ref": branch, "repo": {"full_name": head_repository}}
        pull = self.add(self.pulls, state="open", head=head, base={"ref": base}, **fields)
        pull["number"] = pull["id"]
        return self._current(pull)

    def _current(self, pull):
        for tip in (pull["head"], pull["base"]):
            tip["sha"] = self.branches().get(tip["ref"], tip.get("sha"))
        return pull

    def answer(self, method, address, authorization, body):
        url = urlsplit(address)
        if (collection := url.path.removeprefix(f"{API}/repos/{NAME}/git/")) != url.path:
            if authorization.split()[-1:] != [TOKEN] or self.read_only:
                return 403, {}, {"message": "Resource not accessible by integration"}
            return 201, {}, getattr(self, f"git_{collection}")(**body)
        operation, query = Operation(method, url.path.removeprefix(API)), dict(parse_qsl(url.query))
        self.calls.append(operation.name)
        self.violations += operation.request_faults(query, body)
        try:
            status, headers, reply = self._perform(operation, method, authorization, query, body)
        except Refusal as refusal:
            status, headers = refusal.status, refusal.headers
            reply = {"message": refusal.message} | ({"errors": refusal.errors} if refusal.errors else {})
        schema = operation.reply_schema(status)
        reply = completed(reply, schema)
        self.violations += faults(reply, schema)
        return status, headers, reply

    def _perform(self, operation, method, authorization, query, body):
        planned = (self.refusals.get(operation.name) or [None]).pop(0)
        if planned and not planned.after_effect:
            raise planned
        if authorization.split()[-1:] != [TOKEN]:
            raise Refusal(401, "Bad credentials")
        if method != "GET" and self.read_only:
            raise Refusal(403, "Resource not accessible by integration")
        if len((body or {}).get("body", "")) > 65536:
            raise Refusal(422, "Validation Failed", [{"code": "custom", "message": "body is too long"}])
        page, size = int(query.pop("page", 1)), min(int(query.pop("per_page", 30)), 100)
        reply, headers = getattr(self, operation.name)(*operation.numbers, **query, **body or {}), {}
        if planned:
            raise planned
        if isinstance(reply, list):
            if len(reply) > page * size:
                headers["Link"] = f'<{self.url}{API}/repositories/1/items?page={page + 1}>; rel="next"'
            reply = reply[(page - 1) * size : page * size]
        return min(map(int, operation.spec["responses"])), headers, reply

    # Git objects. The description in `data` lacks these operations, so only their parameters are checked.

    def git_blobs(self, content, encoding):
        data = base64.b64decode(content) if encoding == "base64" else content.encode()
        return {"sha": self.git("hash-object", "-w", "--stdin", stdin=data)}

    def git_trees(self, base_tree, tree):
        self.git("read-tree", base_tree)
        for entry in tree:
            blob = entry["sha"] if "sha" in entry else self.git_blobs(entry["content"], "utf-8")["sha"]
            line = f"{entry['mode'] if blob else 0} {blob or '0' * 40}\t{entry['path']}\0"
            self.git("update-index", "-z", "--index-info", stdin=line.encode())
        return {"sha": self.git("write-tree")}

    def git_commits(self, message, tree, parents):
        """GitHub signs for a bot alone."""
        who, is_signed = f"{self.user['login']} <noreply@example.com> 1700000000 +0000", self.user["type"] == "Bot"
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {who}", f"committer {who}"]
        lines += ["gpgsig -----BEGIN PGP SIGNATURE-----", " ", " -----END PGP SIGNATURE-----"] * is_signed
        commit = self.git("hash-object", "-w", "-tcommit", "--stdin", stdin="\n".join([*lines, "", message]).encode())
        return {"sha": commit, "verification": {"verified": is_signed}}

    # The operations, under their ids in the description.

    def users_get_authenticated(self):
        if self.user["type"] == "Bot":
            raise Refusal(403, "Resource not accessible by integration")
        return self.user

    def repos_get(self):
        return {"full_name": NAME, "default_branch": "main"}

    def issues_list_for_repo(self, state):
        pulls = [
            {"number": p["number"], "state": p["state"], "user": p["user"], "body": p.get("body")} for p in self.pulls
        ]
        listed = [*({**pull, "pull_request": {}} for pull in pulls), *self.issues]
        return [issue for issue in listed if issue["state"] == state]

    def issues_create(self, title, body):
        issue = self.add(self.issues, title=title, body=body, state="open")
        issue["number"] = issue["id"]
        return issue

    def issues_update(self, number, **fields):
        return _updated(self.issues, number, fields)

    def issues_list_comments(self, number):
        return [comment for comment in self.comments if comment["on"] == number]

    def issues_create_comment(self, number, body):
        return self.add(self.comments, on=_updated(self.pulls, number, {})["number"], body=body)

    def issues_update_comment(self, number, body):
        return _updated(self.comments, number, {"body": body})

    def pulls_list(self, state, head="", base=""):
        def label(tip):
            return f"{tip['repo']['full_name'].split('/')[0]}:{tip['ref']}"

        chosen = [pull for pull in reversed(self.pulls) if pull["state"] == state]
        return [self._current(p) for p in chosen if head in ("", label(p["head"])) and base in ("", p["base"]["ref"])]

    def pulls_create(self, head, base, **fields):
        if not self.may_create_pulls:
            raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
        if not {head, base} <= self.branches().keys():
            raise Refusal(422, "Validation Failed", [{"code": "invalid", "field": "head"}])
        if self.pulls_list("open", f"Codertocat:{head}", base):
            raise Refusal(422, "Validation Failed", [{"code": "custom", "message": "A pull request already exists"}])
        return self.add_pull(head, base, **fields)

    def pulls_update(self, number, **fields):
        return self._current(_updated(self.pulls, number, fields))

    def pulls_list_files(self, number):
        pull = self._current(_updated(self.pulls, number, {}))
        diff = self.git("-c", "core.quotePath=false", "diff", f"{pull['base']['sha']}...{pull['head']['sha']}")
        files = re.findall(r"^\+\+\+ b/(.*?)\t?\n(@@(?s:.*?))(?=\ndiff --git |\Z)", diff, re.MULTILINE)
        return [{"filename": name, "patch": patch} for name, patch in files]

    def pulls_list_review_comments(self, number):
        return [comment for comment in self.review_comments if comment["on"] == number]

    def pulls_create_review(self, number, commit_id, event, body, comments):
        patches = {file["filename"]: file["patch"] for file in self.pulls_list_files(number)}
        for comment in comments:
            first, last = comment.get("start_line", comment["line"]), comment["line"]
            hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", patches.get(comment["path"], ""), re.MULTILINE)
            inside = any(int(start) <= first <= last < int(start) + int(length or 1) for start, length in hunks)
            if not inside or comment.get("start_line") == last:
                raise Refusal(422, "Unprocessable Entity", ["Line could not be resolved"])
        for comment in comments:
            self.add(self.review_comments, on=number, **comment)
        return self.add(self.reviews, commit_id=commit_id, state={"COMMENT": "COMMENTED"}[event], body=body)


def _updated(collection, number, fields):
    for item in collection:
        if item["id"] == number:
            item.update(fields)
            return item
    raise Refusal(404, "Not Found")


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        github = self.server.github
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            status, headers, content = (self.api if self.path.startswith(API) else self.git)(github, data)
        except Exception as error:
            github.violations.append(f"{self.command} {self.path}: {error!r}")
            status, headers, content = 400, {}, b""
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = serve

    def api(self, github, data):
        body = json.loads(data) if data else None
        status, headers, reply = github.answer(self.command, self.path, self.headers.get("Authorization", ""), body)
        return status, {**headers, "Content-Type": "application/json"}, json.dumps(reply).encode()

    def git(self, github, data):
        """The repository is private, so every fetch and push needs the token, once."""
        given = self.headers.get_all("Authorization", [])
        if len(given) != 1 or base64.b64decode(given[0].split()[-1]).decode() != f"x-access-token:{TOKEN}":
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b""
        if "git-receive-pack" in self.path and github.read_only:
            return 403, {"Content-Type": "text/plain"}, b"Write access to repository not granted."
        url = urlsplit(self.path)
        variables = {
            **github.variables,
            "GIT_PROJECT_ROOT": str(github.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "x-access-token",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=data, env=variables, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, content

    def log_message(self, *_):
        pass
