"""Cuts the files in this folder out of two npm packages. Run it after heal starts to use another endpoint."""

import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
DESCRIPTION = "@octokit/openapi@24.0.0", "package/generated/api.github.com.json"
PAYLOADS = "@octokit/webhooks-examples@7.6.1", "package/api.github.com/index.json"

REPOSITORY = "/repos/{owner}/{repo}"
OPERATIONS = {
    "/user": ["get"],
    REPOSITORY: ["get"],
    f"{REPOSITORY}/issues": ["get", "post"],
    f"{REPOSITORY}/issues/{{issue_number}}": ["patch"],
    f"{REPOSITORY}/issues/{{issue_number}}/comments": ["get", "post"],
    f"{REPOSITORY}/issues/comments/{{comment_id}}": ["patch"],
    f"{REPOSITORY}/pulls": ["get", "post"],
    f"{REPOSITORY}/pulls/{{pull_number}}": ["patch"],
    f"{REPOSITORY}/pulls/{{pull_number}}/comments": ["get"],
    f"{REPOSITORY}/pulls/{{pull_number}}/files": ["get"],
    f"{REPOSITORY}/pulls/{{pull_number}}/reviews": ["post"],
}
EVENTS = {
    "pull_request": lambda payload: payload["action"] == "synchronize",
    "push": lambda payload: payload["ref"].startswith("refs/heads/") and not payload["deleted"],
    "merge_group": lambda payload: True,
    "workflow_dispatch": lambda payload: True,
    "workflow_run": lambda payload: payload["action"] == "completed",
}
PROSE = {"description", "summary", "title", "example", "examples", "externalDocs", "tags", "discriminator"}


def download(package, member):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            return json.load(archive.extractfile(member))


def trimmed(node, references, keys_are_names=False):
    """`node` without its prose. Adds what it refers to to `references`."""
    if isinstance(node, list):
        return [trimmed(item, references) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        references.append(node["$ref"])
    return {
        key: trimmed(value, references, key == "properties" and not keys_are_names)
        for key, value in node.items()
        if keys_are_names or not (key in PROSE or key.startswith("x-"))
    }


def extract(description):
    references, components = [], {}
    paths = {
        path: {method: trimmed(description["paths"][path][method], references) for method in methods}
        for path, methods in OPERATIONS.items()
    }
    while references:
        kind, name = references.pop().split("/")[2:]
        if name not in components.setdefault(kind, {}):
            components[kind][name] = trimmed(description["components"][kind][name], references)
    return {"openapi": description["openapi"], "paths": paths, "components": components}


def write(name, content):
    (HERE / name).write_text(json.dumps(content, sort_keys=True, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    write("openapi.json", extract(download(*DESCRIPTION)))
    examples = {event["name"]: event["examples"] for event in download(*PAYLOADS)}
    write("events.json", {name: next(filter(wanted, examples[name])) for name, wanted in EVENTS.items()})
