"""Takes off the programs that only start another, such as `uv run`, keeping what they say about it."""

import re

from heal_action.project.checks.steps import UNKNOWN, Step, split_options, values
from heal_action.project.checks.tools import program_of

UV_OPTIONS = (
    "-p --python --with -w --with-requirements --with-editable --from --group --only-group --no-group --extra "
    "--no-extra --directory --project --package --env-file --resolution --index --index-url --python-preference "
    "--exclude-newer --prerelease -c --constraints -P --upgrade-package --reinstall-package --color"
)
_ISOLATED = {"uvx": UV_OPTIONS, "uv tool run": UV_OPTIONS, "pipx run": "--spec --python --pip-args"}
_LAUNCHERS = _ISOLATED | {
    "uv run": UV_OPTIONS,
    "poetry run": "",
    "pipenv run": "",
    "conda run": "-n --name -p --prefix",
    "micromamba run": "-n --name -p --prefix",
    "python": "-W -X",
    "coverage run": "--source --rcfile --include --omit --data-file --context --concurrency",
    "xvfb-run": "-s --server-args -n --server-num",
    "env": "-u",
    "time": "",
    "exec": "",
}


def without_launcher(step: Step) -> Step | None:
    """None if the step starts with no launcher."""
    words = [re.sub(r"^(python|pypy|py)[\d.]*$", "python", program_of(step.words[0])), *step.words[1:]]
    if UNKNOWN in words[0] and words[1:2] == ["-m"]:
        words[0] = "python"
    early: list[tuple[str, ...]] = []
    if words[0] in ("uv", "poetry"):
        early, words[1:] = split_options(words[1:], [*UV_OPTIONS.split(), "-C"], stop=True)
    name = next((name for name in _LAUNCHERS if name.split() == words[: len(name.split())]), "")
    options, rest = split_options(words[len(name.split()) :], _LAUNCHERS.get(name, "").split(), stop=True)
    options += early
    for folder in values(options, "--directory", "-C"):
        step = step.inside(folder)
    if not name:
        return step.but(words=tuple(words)) if early and words[1:] else None
    while rest and (assignment := re.fullmatch(r"(\w+)=(?!=)(.*)", rest[0])):
        step, rest = step.but(env=step.env | {assignment[1]: assignment[2]}), rest[1:]
    if rest[:1] == [UNKNOWN] and "".join(rest[1:2]).startswith("-"):  # It stood among the launcher's options.
        return step.but(words=(*name.split(), *rest[1:]))
    if not rest or (name == "python" and ("-c",) in options):
        return None
    # `--package` chooses what is installed, and does not change the folder.
    requirements = values(options, "--with", "-w", "--from", "--spec", "--package")
    if name in _ISOLATED:
        requirements.append(rest[0].replace("@", "=="))
        step, rest[0] = step.but(isolated=True), re.split(r"[@=<>~\[]", rest[0])[0]
    elif name in ("uv run", "poetry run"):
        step = step.but(isolated=False)
    return step.but(words=tuple(rest), requirements=(*requirements, *step.requirements))
