"""Has GitHub make a commit again, signed. It signs what an app or a workflow creates without naming an author."""

import base64

from heal_action.core.errors import DeliveryError
from heal_action.github.checkout import Checkout
from heal_action.github.repository import Repository
from heal_action.project.git import GitError

_NO_FILE = "000000"


def signed(checkout: Checkout, repository: Repository, commit: str) -> str:
    """A signed commit with the same tree, parent and message; `commit` itself where GitHub will not sign.

    No branch moves here: the push does that, and says why if the repository refuses it.
    """
    tree, parent, base = checkout.text("rev-parse", f"{commit}^{{tree}}", f"{commit}^", f"{commit}^^{{tree}}").split()
    message = checkout.run("cat-file", "commit", commit).partition(b"\n\n")[2].decode(errors="replace")
    fields = checkout.names("diff-tree", "-r", "-z", "--no-renames", parent, commit)
    try:
        entries = [_entry(checkout, repository, *pair) for pair in zip(fields[::2], fields[1::2], strict=True)]
        if repository.add_git_object("trees", base_tree=base, tree=entries).sha != tree:
            return commit
        made = repository.add_git_object("commits", message=message, tree=tree, parents=[parent])
        if not made.verification.verified:
            return commit
        checkout.fetch(made.sha)
    except (DeliveryError, GitError):
        return commit
    return made.sha


def _entry(checkout: Checkout, repository: Repository, change: str, path: str) -> dict[str, str | None]:
    old_mode, mode, _, blob, _ = change.removeprefix(":").split()
    if mode == _NO_FILE:
        return {"path": path, "mode": old_mode, "type": "blob", "sha": None}
    entry, data = {"path": path, "mode": mode, "type": "blob"}, checkout.run("cat-file", "blob", blob)
    try:
        # Text goes with the tree, since a request for each file would soon reach GitHub's limit on writes.
        return {**entry, "content": data.decode()}
    except UnicodeError:
        stored = repository.add_git_object("blobs", content=base64.b64encode(data).decode(), encoding="base64")
        return {**entry, "sha": stored.sha}
