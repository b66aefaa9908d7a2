"""Statements that say the right thing in the wrong order, or as another language would."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Move, insert, replace, together, wrap

# The whole statement, what was meant, how rare that is, and whether it is only a guess.
_FORMS = (
    (r"(.*= ?|return )if (.+?): ?(.+?) else:? ?(.+)", r"\1\3 if \2 else \4", 3.0, False),
    (r"(.*)\[for (.+? in .+?): ?(.+)\]", r"\1[\3 for \2]", 2.5, False),
    (r"for (\w+) in (.+) if (.+):", r"for \1 in (\1 for \1 in \2 if \3):", 3.5, False),
    (r"for (?:in )?(range\(.*\)):", r"for _ in \1:", 3.5, False),
    (r"((?:for|while|if|elif) .+) (?:do|then):", r"\1:", 1.5, False),
    (r"for ?\((?:int )?(\w+) ?= ?(\w+); ?\1 ?< ?([^;]+); ?\1\+\+\):", r"for \1 in range(\2, \3):", 2.0, False),
    (r"""(["'])([^\W\d]\w*)\1( ?= ?[^=].*)""", r"\2\3", 4.5, True),
    (r"([^=]*[-+*/\d)]\w*) = ([^\W\d]\w*)", r"\2 = \1", 4.5, True),
)


def whole_statements(draft: Draft) -> Iterator[Move]:
    start, end = draft[0].start, draft.last.end
    for pattern, template, cost, invents in _FORMS if end - start < 200 else ():
        if form := re.fullmatch(pattern, draft.text[start:end]):
            meant = form.expand(template)
            yield replace(cost, f"Write `{meant}`", start, end, meant)._replace(invents=invents)


def items(draft: Draft) -> Iterator[Move]:
    """`row.0` and `row."name"`."""
    for at in draft.suspects:
        before, token, after = draft[at - 1], draft[at], draft[at + 1]
        if not before.ends_value or draft.space_before(at):
            continue
        if token.text == "." and after.kind == "string" and before.kind == "name" and after.start == token.end:
            yield replace(3.2, "Index with brackets", token.start, after.end, f"[{after.text}]")
        elif re.fullmatch(r"\.\d+", token.text) and before.kind != "number":
            yield draft.swap(3.0, at, f"[{token.text[1:]}]", "Index with brackets")


def dictionary_values(draft: Draft) -> Iterator[Move]:
    """A key with several values, or with a key of its own."""
    for opener in sorted({draft.enclosing[at] for at in draft.find(":") if draft.inside(at) == "{"})[:5]:
        colons = [at for at in draft.find(":") if draft.enclosing[at] == opener]
        closer = draft.partner.get(opener, len(draft))
        ends = [*(draft.item_start(colon) - 1 for colon in colons[1:]), closer - (draft[closer - 1].text == ",")]
        lists = []
        for colon, end in zip(colons, ends, strict=True):
            comma = draft.next_beside(colon, ",")
            if end < colon:
                yield wrap(
                    4.0, "Nest the dictionary", draft[colon + 1].start, draft[comma - 1].end, "{", "}"
                ).as_guess()
            elif comma < end:
                lists.append(wrap(0, "", draft[colon + 1].start, draft[end - 1].end, "[", "]"))
                if draft[comma + 2].text == "," and draft[comma + 1].kind == draft[colon - 1].kind:
                    yield draft.swap(3.0, comma + 2, ":")
        if lists:
            yield together(4.3, "Put the key's values in a list", lists).as_guess()
        if draft[opener + 2].text == "," and colons[0] > opener + 4:
            yield draft.swap(3.0, opener + 2, ":")


def argument_order(draft: Draft) -> Iterator[Move]:
    """Each of these could be put right in several ways, so they are guesses."""
    defines = draft[0].text in ("def", "async")
    for sign in [at for at in draft.find("=") if draft.inside(at) == "("][:12]:
        first, after = draft.item_start(sign), draft.next_beside(sign, ",") + 1
        name = draft.between(first, sign - 1)
        if re.fullmatch(r"\w+(?:-\w+)+", name):
            meant = name.replace("-", "_")
            yield replace(3.4, f"Write `{meant}`", draft[first].start, draft[sign - 1].end, meant).as_guess()
        elif re.fullmatch(r"[\w.]+\.\w+", name) and not defines:
            yield draft.swap(3.4, sign, "==", "Compare with `==`").as_guess()
        end = draft.next_beside(after, ",", "=")
        if draft[after - 1].text != "," or end == after or draft[end].text == "=" or draft[after].text[:1] == "*":
            continue
        if defines:
            yield insert(3.4, "Give the parameter a default", draft[end - 1].end, "=None").as_guess()
        elif end == after + 1 and draft[after].kind == "name":
            yield insert(3.4, "Name the argument", draft[after].start, f"{draft[after].text}=").as_guess()
        elif draft[after].text != "...":
            turned = f"{draft.between(after, end - 1)}, {draft.between(first, after - 2)}"
            summary = "Put the unnamed argument first"
            yield replace(3.4, summary, draft[first].start, draft[end - 1].end, turned).as_guess()
