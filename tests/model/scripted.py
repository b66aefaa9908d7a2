"""A model's server on loopback that gives scripted answers, and a small project for it to repair."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

GOOD = "def total(prices):\n    return sum(prices)\n"
BROKEN = "def total(prices):\n    return max(prices)\n"
TEST = "from shop import total\n\n\ndef test_total():\n    assert total([20, 22]) == 42\n"


def edit(path, old, new):
    return "\n".join([path, "<" * 7 + " SEARCH", old, "=" * 7, new, ">" * 7 + " REPLACE", ""])


FIX = "Add the prices up.\n\n" + edit("shop.py", "    return max(prices)", "    return sum(prices)")


class Raw(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


class Received(NamedTuple):
    path: str
    headers: object
    body: dict


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}})


def calls(*made):
    """Each is a tool's name and its arguments."""
    functions = (
        {"name": name, "arguments": each if isinstance(each, str) else json.dumps(each)} for name, each in made
    )
    listed = [{"id": f"c{at}", "type": "function", "function": function} for at, function in enumerate(functions)]
    choice = {"message": {"role": "assistant", "content": None, "tool_calls": listed}, "finish_reason": "tool_calls"}
    return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}})


class ScriptedServer(HTTPServer):
    """`answers` are texts or `Raw` responses. The last one is repeated."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answers = [""]
        self.received = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [request.body["messages"][-1]["content"] for request in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        answer = server.answers[min(len(server.received), len(server.answers) - 1)]
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.received.append(Received(self.path, self.headers, json.loads(sent or "{}")))
        status, body, headers = completion(answer) if isinstance(answer, str) else answer
        data = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (*headers, ("Content-Length", str(len(data)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *arguments):
        pass
