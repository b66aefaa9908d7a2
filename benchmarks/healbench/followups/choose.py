"""Keeps the candidates that break the project when their file is left out, and names their kind. heal has no say."""

import ast
import re
from collections import Counter
from dataclasses import dataclass

from healbench.followups.history import Candidate, defined, moved_modules, only_follows
from healbench.replay.clone import Clone

CALL_ERRORS = "missing-argument|too-many-positional-arguments|unknown-argument|parameter-already-assigned"
ERROR = re.compile(rf"\[(unresolved-import|unresolved-attribute|call-non-callable|{CALL_ERRORS})\] (.*)")


@dataclass(frozen=True)
class FollowUp:
    commit: str
    path: str
    kind: str
    breaks: str
    """What shows that the project is broken."""


def leave_out(clone: Clone, commit: str, path: str) -> None:
    clone.stage(commit)
    clone.git("checkout", "--quiet", "HEAD", "--", path)


def confirm(clone: Clone, candidate: Candidate, ty: str) -> FollowUp | None:
    """ty finds an error of run time that the author's commit lacks, or the file reads a member that exists nowhere."""
    leave_out(clone, candidate.commit, candidate.path)
    errors = _errors(clone, candidate.path, ty)
    clone.git("checkout", "--quiet", candidate.commit, "--", candidate.path)
    lost = defined(candidate.others, "-") | moved_modules(candidate.others)
    new = list(errors - _errors(clone, candidate.path, ty)) if errors else []
    found = [f"{rule}: {text}" for rule, text in new if re.match(CALL_ERRORS, rule) or lost & _words(text)]
    read = _members_read(clone, candidate) & defined(candidate.others, "-")
    found += [f"nothing defines `{name}`" for name in sorted(read) if _is_gone(clone, name)]
    if not only_follows(clone, candidate.commit, candidate.path, _words(" ".join(re.findall("`(.*?)`", str(found))))):
        return None
    return FollowUp(candidate.commit, candidate.path, _kind(candidate, found[0]), found[0])


def _errors(clone: Clone, path: str, ty: str) -> Counter[tuple[str, str]]:
    return Counter(ERROR.findall(clone.run([ty, "check", "--output-format", "concise", path]).output))


def _members_read(clone: Clone, candidate: Candidate) -> set[str]:
    """By the file that is left out, which does not set them itself."""
    tree = ast.parse(clone.git("show", f"{candidate.commit}^:{candidate.path}"))
    members = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    return {node.attr for node in members} - {node.attr for node in members if isinstance(node.ctx, ast.Store)}


def _is_gone(clone: Clone, name: str) -> bool:
    return clone.run(["git", "grep", "--quiet", "--word-regexp", name, "--", "*.py"]).status == 1


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _lines(diff: str, sign: str) -> str:
    return "\n".join(re.findall(rf"(?m)^[{sign}](?![-+]{{2}} )(.*)", diff))


def _kind(candidate: Candidate, breaks: str) -> str:
    if re.match(CALL_ERRORS, breaks):
        return "parameter"
    names = _words(breaks) & defined(candidate.others, "-")
    was, now = (_lines(candidate.diff, sign) for sign in "-+")
    if not names or names & defined(candidate.others, "+") & _words(now):
        return "move"
    if not _words(now) - _words(was):
        return "removal"
    if not re.search(
        rf"(?m)^-\s*(async def|def|class) ({'|'.join(names)})\b|^-({'|'.join(names)})\b", candidate.others
    ):
        return "field"
    code = [re.sub(r"(?m)^\s*(from|import) .*|^\s*\w+,$|\w+|\s", "", text) for text in (was, now)]
    return "rename" if code[0] == code[1] and _words(now) & defined(candidate.others, "+") else "replacement"
