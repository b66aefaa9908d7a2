"""The bodies of heal's comments, pull requests and issues."""

import re

from heal_action.core.redaction import MASK
from heal_action.core.report import Report
from heal_action.github.repository import Post
from heal_action.output import summary

MAX_BODY = 60_000  # GitHub's limit is 65,536 characters
TRUNCATED = "*Truncated. The whole summary is in the run's artifact.*"
CI_WILL_NOT_START = (
    "GitHub starts no checks for a commit pushed with the workflow's own token. If none is running, approve the "
    "waiting runs, or close and reopen the pull request. An app's token in heal's `token` input starts them every time."
)

_STATE = re.compile(r"\r?\n<!-- heal-state ([\w= ]*) -->")
_FENCE = re.compile(r"\s*(`{3,})([^`]*)$")


def marker(kind: str, name: str) -> str:
    """A hidden first line by which heal finds its post again."""
    return f"<!-- heal:v1 {kind} {name} -->"


def state_line(**facts: str) -> str:
    """A hidden second line that the next run reads with `read_state`."""
    return f"\n<!-- heal-state {' '.join(f'{name}={value}' for name, value in facts.items() if value)} -->"


def read_state(post: Post, name: str) -> str:
    _, newline, rest = (post.body or "").partition("\n")
    found = _STATE.match(newline + rest)
    return dict(re.findall(r"(\w+)=(\w+)", found[1])).get(name, "") if found else ""


def body(hidden: str, report: Report, header: str = "", footer: str = "", limit: int = MAX_BODY) -> str:
    """The verdict comes first, and then `header`."""
    middle = truncated(summary.render(report, header).strip(), limit - len(hidden + footer) - 4)
    return "\n\n".join(filter(None, [hidden, middle, footer])).encode(errors="replace").decode()


def closed(hidden: str, reason: str, post: Post) -> str:
    earlier = _STATE.sub("", (post.body or "").removeprefix(hidden), count=1).strip()
    return truncated(f"{hidden}\n\n**Closed:** {reason}\n\n---\n\n{earlier}", MAX_BODY + 1000)


def is_verbatim(line: str) -> bool:
    """Whether a line of code comes out of a post as it went in, and hides nothing from its reader."""
    return line.replace("\t", "").isprintable() and MASK not in line


def truncated(markdown: str, limit: int) -> str:
    """Whole lines up to the limit, with an open code block or fold closed, so that what follows still renders."""
    if _length(markdown) <= limit:
        return markdown
    kept: list[str] = []
    room, fence, folds, ending = limit - len(TRUNCATED) - 4, "", 0, ""
    for line in markdown.split("\n"):
        if found := _FENCE.match(line):
            closes = len(found[1]) >= len(fence.strip()) and not found[2].strip()
            fence = line[: found.end(1)] if not fence else "" if closes else fence
        elif not fence:
            folds += line.startswith("<details") - line.startswith("</details>")
        closing = f"\n{fence}" * bool(fence) + "\n\n</details>" * folds
        room -= _length(line) + 1
        if room < len(closing):
            break
        kept.append(line)
        ending = closing
    return "\n".join(kept) + f"{ending}\n\n{TRUNCATED}"


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2
