"""Puts users' text into Markdown so that it stays text: no markup, no mention, no link to an issue."""

import re


def fence_for(text: str, shortest: int = 3) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall(r"`+", text))])


def code(text: str) -> str:
    """An inline code span."""
    flat = " ".join(text.split())
    fence, pad = fence_for(flat, 1), " " * ("`" in flat)
    return f"{fence}{pad}{flat}{pad}{fence}" if flat else ""


def block(text: str, language: str = "") -> str:
    fence = fence_for(text)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def prose(text: str) -> str:
    """One of heal's own sentences, which quotes code in backticks and may hold users' text anywhere."""
    parts = re.split(r"`([^`\n]+)`", " ".join(text.split()))
    return "".join(code(part) if at % 2 else _plain(part) for at, part in enumerate(parts))


def _plain(text: str) -> str:
    # Escaping does not keep GitHub from linking these, but a code span does.
    parts = re.split(r"(?<!\S)(\S*(?:@\w|#\d|GH-\d|://|www\.)\S*)", text)
    return "".join(
        f" {code(part)} ".strip() if at % 2 else re.sub(r"([\\`*_\[\]<>|~&$!#])", r"\\\1", part)
        for at, part in enumerate(parts)
    )


def cell(markdown: str) -> str:
    """Markdown for a table cell, where even a code span ends at a bar."""
    return re.sub(r"(?<!\\)\|", r"\\|", markdown)


def folded(title: str, body: str) -> str:
    """`title` is not escaped, so it must not hold users' text."""
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
