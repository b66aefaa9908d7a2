"""heal's one comment on a pull request."""

import shlex
from collections.abc import Sequence

from heal_action.github import posts
from heal_action.github.artifact import Artifact
from heal_action.github.repository import Repository
from heal_action.output import markdown
from heal_action.output.files import PATCH, SUGGESTIONS_PATCH

MAX_INLINE_PATCH = 12_000


def post(repository: Repository, number: int, artifact: Artifact, run_id: str, notes: Sequence[str] = ()) -> None:
    """`notes` is Markdown that says what else was delivered."""
    marker = _marker(artifact)
    earlier = repository.comment(number, marker)
    if artifact.broken or artifact.report.not_checked or artifact.patch or artifact.suggestions_patch:
        body = render(artifact, run_id, notes)
    elif earlier:
        body = f"{marker}\n\n**Resolved.** heal finds nothing to repair in {_subject(artifact)}."
    else:
        return
    if earlier:
        repository.edit_comment(earlier, body)
    else:
        repository.add_comment(number, marker, body)


def render(artifact: Artifact, run_id: str, notes: Sequence[str] = (), limit: int = posts.MAX_BODY) -> str:
    state = "is broken" if artifact.broken else "was not fully checked" if artifact.report.not_checked else "is healthy"
    header = "\n\n".join([f"Commit {_subject(artifact)} {state}. {_what_to_do(artifact)}".rstrip(), *notes])
    return posts.body(_marker(artifact), artifact.report, header, how_to_apply(artifact, run_id), limit)


def _what_to_do(artifact: Artifact) -> str:
    report = artifact.report
    steps = {
        "apply the verified repairs with the command at the end": artifact.patch,
        "review the suggestions": artifact.suggestions_patch,
        "fix the remaining problems": report.remaining and not report.suggestions_heal,
        "get the checks under “Not checked” to run": report.not_checked,
    }
    needed = [step for step, applies in steps.items() if applies]
    return f"**To do:** {'; '.join(needed)}." if needed else ""


def how_to_apply(artifact: Artifact, run_id: str) -> str:
    parts = []
    if artifact.patch:
        parts.append(("Apply the repairs locally", _command(artifact, artifact.patch, PATCH, run_id)))
    if artifact.suggestions_patch:
        title = "Then apply the suggestions" if artifact.patch else "Apply the suggestions locally"
        parts.append((title, _command(artifact, artifact.suggestions_patch, SUGGESTIONS_PATCH, run_id)))
    lead = "From the repository's top folder:\n\n"
    return "\n\n".join(markdown.folded(title, lead + markdown.block(command, "sh")) for title, command in parts)


def _marker(artifact: Artifact) -> str:
    return posts.marker("comment", artifact.name)


def _subject(artifact: Artifact) -> str:
    return f"`{artifact.report.head[:7]}`" + (f" (`{artifact.key}`)" if artifact.key else "")


def _command(artifact: Artifact, patch: bytes, file_name: str, run_id: str) -> str:
    text = patch.decode(errors="surrogateescape")
    lines = text.split("\n")
    fits = len(text) <= MAX_INLINE_PATCH and lines[-1] == "" and "PATCH" not in lines
    if artifact.quotable and fits and all(map(posts.is_verbatim, lines)):
        return f"git apply <<'PATCH'\n{text}PATCH"
    download = shlex.join(["gh", "run", "download", run_id, "--name", artifact.name])
    return f'folder=$(mktemp -d) && {download} --dir "$folder" && git apply "$folder/{file_name}"'
