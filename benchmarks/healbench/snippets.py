"""Syntax errors that people really made: does the tool make the fix that they made?

A repair matches when its tokens equal the human fix's, names and literals erased, the
criterion of Seq2Parse and Tidyparse.
"""

import argparse
import io
import json
import keyword
import re
import subprocess
import sys
import time
import tokenize
from pathlib import Path

from healbench.cases import parses
from healbench.projects import Case, checkout, python

LAYOUT = (tokenize.COMMENT, tokenize.NL)


def shape(text: str) -> list[str]:
    return [
        token.string if token.type == tokenize.OP or keyword.iskeyword(token.string) else tokenize.tok_name[token.type]
        for token in tokenize.generate_tokens(io.StringIO(text).readline)
        if token.type not in LAYOUT
    ]


def matches(text: str, pair: dict[str, str]) -> bool:
    """The same shape as the human fix, and no word lost that the human kept."""
    broken, fixed, ours = (set(re.findall(r"\w+", version)) for version in (pair["broken"], pair["fixed"], text))
    return shape(text) == shape(pair["fixed"]) and broken & fixed <= ours


def repair(pairs: dict[str, dict[str, str]], heal: str, *flags: str) -> tuple[int, int, int, float]:
    """How many snippets the tool changed, left unparsable by a change, and matched; and its seconds."""
    case = Case("snippets", "syntax", {}, {name: pair["broken"] for name, pair in pairs.items()}, {})
    with checkout(case) as root:
        command = [heal, "fix", "--all", "--only", "syntax", "--no-run", "--python", str(python()), *flags]
        started = time.perf_counter()
        status = subprocess.run(
            command, cwd=root, input=b"", stdout=subprocess.DEVNULL, timeout=3 * len(pairs)
        ).returncode
        seconds = time.perf_counter() - started
        texts = {name: (root / name).read_bytes().decode() for name in pairs}
    if status not in (0, 1):
        raise SystemExit(f"the tool exited with {status}")
    changed = {name: text for name, text in texts.items() if text != pairs[name]["broken"]}
    parsed = {name: text for name, text in changed.items() if parses(text)}
    matched = sum(matches(text, pairs[name]) for name, text in parsed.items())
    return len(changed), len(changed) - len(parsed), matched, seconds


def main() -> int:
    parser = argparse.ArgumentParser(prog="healbench.snippets", description=__doc__)
    parser.add_argument("--heal", default="heal")
    parser.add_argument("--data", type=Path, required=True, help='JSON lines, each with "broken" and "fixed"')
    parser.add_argument("--min-match", type=float, default=0, help="share matched, suggestions applied")
    parser.add_argument("--min-applied", type=float, default=0, help="share repaired by default")
    parser.add_argument("--min-precision", type=float, default=0, help="share of those that match")
    options = parser.parse_args()
    lines = options.data.read_text().splitlines()
    pairs = {f"snippet_{number}.py": json.loads(line) for number, line in enumerate(lines)}
    applied, garbled, sure_matches, _ = repair(pairs, options.heal)
    _, garbled_guesses, first_matches, seconds = repair(pairs, options.heal, "--apply-suggestions")
    match, share, precision = first_matches / len(pairs), applied / len(pairs), sure_matches / max(applied, 1)
    print(
        f"{len(pairs)} snippets: first choice matches {match:.1%}; by default {share:.1%} are repaired and",
        f"{precision:.1%} of those match; {garbled + garbled_guesses} left unparsable by an edit;",
        f"{1000 * seconds / len(pairs):.0f} ms each",
    )
    holds = match >= options.min_match and share >= options.min_applied and precision >= options.min_precision
    return 0 if holds and not garbled + garbled_guesses else 1


if __name__ == "__main__":
    sys.exit(main())
