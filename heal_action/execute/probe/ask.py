"""Serves one question from `Interpreter.ask`. marshal is built in, so this costs no imports."""

import marshal
import sys


def serve(module: str) -> None:
    question = marshal.loads(sys.stdin.buffer.read())
    system = __import__("nt" if sys.platform == "win32" else "posix")
    # Whatever the answer imports may print.
    reply = system.dup(1)
    system.dup2(2, 1)
    answer = __import__(f"{__package__}.{module}", fromlist=["answer"]).answer(question)
    with open(reply, "wb") as stream:
        stream.write(marshal.dumps(answer, 4))
    system._exit(0)
