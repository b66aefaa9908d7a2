"""Runs the workflow that `heal init` writes for a repository, in a throwaway clone, and says whether it is green.

The `run` steps run as written. A fresh environment of a local Python stands in for `actions/setup-python`, and
`heal fix --all --dry-run` for the Action. Services are not started. This installs and runs the project's code.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml


class RedError(Exception):
    """A step failed."""


def run(command, folder, env, seconds=1800):
    print("$", command if isinstance(command, str) else shlex.join(map(str, command)), flush=True)
    words = ["bash", "-e", "-c", command] if isinstance(command, str) else command
    try:
        status = subprocess.run(words, cwd=folder, env=env, stdin=subprocess.DEVNULL, timeout=seconds).returncode
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RedError(error) from None
    if status:
        raise RedError(f"exit status {status} from {command}")


def play(options, scratch):
    clone, report = scratch / "clone", scratch / "report.json"
    env = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    env |= {"CI": "true"}
    run(["git", "clone", "-q", options.repository.resolve(), clone], scratch, env)
    init = [options.heal, "init", "--workflow", "pull-request", "--force", "--source", "example/heal@v1"]
    run(init, clone / options.folder, env)
    run(["git", "add", "-A"], clone, env)
    run(
        ["git", "-c", "user.name=heal", "-c", "user.email=heal@example.com", "commit", "-qm", "Set up heal"], clone, env
    )
    job = yaml.safe_load((clone / ".github/workflows/heal.yml").read_text())["jobs"]["heal"]
    env |= job.get("env", {})
    for step in job["steps"]:
        action, given = step.get("uses", "").partition("@")[0], step.get("with", {})
        if "run" in step:
            run(step["run"], clone / step.get("working-directory", "."), env)
        elif action == "actions/checkout" and given.get("submodules"):
            run(options.submodules, clone, env)
        elif action == "actions/setup-python":
            version = ".".join(given["python-version"].split(".")[:2])
            python = dict(each.split("=", 1) for each in options.python).get(version, f"python{version}")
            run([python, "-m", "venv", scratch / "python"], scratch, env)
            # uv passes over an environment's interpreter, so the one behind it goes on PATH too.
            programs = scratch / "python" / "bin"
            env["PATH"] = os.pathsep.join([str(programs), str((programs / "python").resolve().parent), env["PATH"]])
        elif action == "example/heal":
            folder = clone / given.get("working-directory", ".")
            if options.prepare:
                run(options.prepare, folder, env)
            run([options.heal, "fix", "--all", "--dry-run", "--report", report, *options.flags], folder, env)
    return json.loads(report.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--heal", default="heal", help="the program: a name on PATH, or an absolute path")
    parser.add_argument("--folder", default=".", help="the project's folder in the repository")
    parser.add_argument("--python", action="append", default=[], metavar="3.N=PATH", help="by default python3.N")
    parser.add_argument("--submodules", default="git submodule update --init --recursive", metavar="COMMAND")
    parser.add_argument("--prepare", metavar="COMMAND", help="run just before heal, as to keep tests off the network")
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for `heal fix`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="heal-first-run-") as scratch:
        try:
            report = play(options, Path(scratch))
            passed = sum(command["before"].get("passed") or 0 for command in report.get("commands", ()))
            missed = [check["name"] for check in report["checks"] if not check["ran"]]
            # As in the Action, no other check fails the job by being unable to run.
            if not passed or "tests" in missed or report["verdict"] == "broken":
                raise RedError(f"the verdict is `{report['verdict']}`, and {passed} tests passed")
        except RedError as error:
            print(f"{options.repository.name}: not green: {error}")
            return 1
    print(f"{options.repository.name}: green, {passed} tests passed; not checked: {', '.join(missed) or 'nothing'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
