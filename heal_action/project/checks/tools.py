"""The tools that heal recognises, and how their command lines are built."""

import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from heal_action.project.checks.records import Kind


class Tool(NamedTuple):
    name: str
    kind: Kind
    commands: str
    """Alternatives, apart by commas. The last word of one may be an option that must stand anywhere."""
    valued: str = ""
    """The options whose value is the next word."""
    check_options: str = ""
    """Without one of these it rewrites files and succeeds."""
    package: str = ""
    """Unless that is the program's name."""


_RUFF = "--config --exclude --extend-exclude --line-length --target-version --cache-dir --extension --output-format"
_DJANGO = "--settings --pythonpath -v --verbosity"
TOOLS = (
    Tool("pytest", "tests", "pytest, py.test", package="pytest", valued=(
        "-k -m -p -c -o -W -n -r --config-file --override-ini --rootdir --confcutdir --basetemp --ignore --ignore-glob "
        "--deselect --maxfail --tb --color --capture --durations --durations-min --import-mode --junitxml --junit-xml "
        "--junit-prefix --doctest-glob --log-level --log-cli-level --log-file --cov --cov-report --cov-config "
        "--cov-context --cov-fail-under --numprocesses --maxprocesses --dist --timeout --reruns --reruns-delay "
        "--ds --dc --asyncio-mode --html --splits --group --hypothesis-profile --browser --benchmark-save "
        "--benchmark-columns --benchmark-json "
        "--benchmark-json"
    )),
    Tool("unittest", "tests", "unittest discover, unittest",
         "-k -s -p -t --start-directory --pattern --top-level-directory --durations"),
    Tool("django-test", "tests", "manage.py test, django-admin test, django test", package="django", valued=(
        f"{_DJANGO} -k -p -t --pattern --top-level-directory --tag --exclude-tag --parallel --testrunner --durations"
    )),
    Tool("ruff-format", "format", "ruff format", f"{_RUFF} --range", "--check --diff"),
    Tool("ruff-check", "lint", "ruff check, ruff", (
        f"{_RUFF} --select --ignore --extend-select --extend-ignore --per-file-ignores --extend-per-file-ignores "
        "--fixable --unfixable --extend-fixable -o --output-file --format"
    )),
    Tool("black", "format", "black", check_options="--check", valued=(
        "-l --line-length -t --target-version --config --include --exclude --extend-exclude --force-exclude -W "
        "--workers --required-version --enable-unstable-feature"
    )),
    Tool("isort", "format", "isort", check_options="--check --check-only -c", valued=(
        "--profile -l -w --line-length --line-width --settings-path --settings-file --settings --sp -s --skip --sg "
        "--skip-glob --extend-skip --extend-skip-glob -p --project -o --thirdparty -m --multi-line --src --py -j -a "
        "--add-import --known-local-folder --lines-after-imports"
    )),
    Tool("flake8", "lint", "flake8", (
        "--config --append-config --select --ignore --extend-select --extend-ignore --exclude --extend-exclude -j "
        "--per-file-ignores --max-line-length --max-doc-length --max-complexity --format --filename --jobs --builtins "
        "--output-file"
    )),
    Tool("pylint", "lint", "pylint", (
        "--rcfile -d --disable -e --enable --ignore --ignore-paths --ignore-patterns -j --jobs -f --output-format "
        "-r -s --fail-under --fail-on --load-plugins --max-line-length --recursive --init-hook --py-version "
        "--reports --score"
    )),
    Tool("mypy", "types", "mypy", (
        "-p --package -m --module --config-file --config --python-version --python-executable --platform --exclude "
        "--cache-dir --follow-imports --enable-error-code --disable-error-code --always-true --always-false "
        "-O --output --junit-xml --html-report --txt-report --xml-report --cobertura-xml-report -n --num-workers"
    )),
    Tool("pyright", "types", "pyright, basedpyright",
         "-p --project --pythonversion --pythonplatform --pythonpath --level -v --venvpath --verifytypes --threads"),
    Tool("ty", "types", "ty check", (
        "--project --python --python-version --python-platform --error --warn --ignore --exclude -c --config "
        "--config-file --output-format --extra-search-path --color"
    )),
    Tool("pyrefly", "types", "pyrefly check", (
        "-c --config --python-version --python-platform --python-interpreter-path --search-path --project-excludes "
        "--output-format -o --output --baseline"
    )),
    Tool("pre-commit", "hooks", "pre-commit run, prek run, pre_commit run",
         "-c --config --hook-stage --stage --from-ref --to-ref -s -o --color --skip"),
    Tool("uv-lock", "generated", "uv lock", "-p --python --project --directory", "--check --locked"),
    Tool("poetry-lock", "generated", "poetry check --lock, poetry lock", "-C --directory", "--check --lock"),
    Tool("pip-compile", "generated", "pip-compile, piptools compile", package="pip-tools", check_options="none",
         valued="-o --output-file --extra -c --constraint --resolver --config -i --index-url --unsafe-package"),
    Tool("uv-pip-compile", "generated", "uv pip compile", check_options="none", valued=(
        "-o --output-file --extra --group -c --constraint --constraints -p --python --python-version --python-platform "
        "--resolution --index-url --no-emit-package"
    )),
    Tool("makemigrations", "generated", "manage.py makemigrations, django-admin makemigrations, django makemigrations",
         f"{_DJANGO} -n --name", "--check", "django"),
    Tool("alembic", "generated", "alembic check", "-c --config -n --name -x"),
    Tool("cog", "generated", "cog, cogapp", "-D -I -p -s -n -o --markers", "--check", "cogapp"),
)  # fmt: skip
REPORT_OPTIONS = re.compile(
    r"--(cov|junit|html|durations|color|cache-dir|basetemp|numproc|parallel|jobs|\w+-ref)|-[nj]"
)
"""They do not choose what is checked, so one whose value is unknown is dropped."""
_NOT_A_RUN = {"--version", "--help", "-h", "--collect-only", "--co", "--show-settings", "--show-files"}
_OTHER_RUFF_COMMANDS = {"version", "clean", "rule", "config", "linter", "analyze", "server", "help"}


def program_of(word: str) -> str:
    return posixpath.basename(word.replace("\\", "/")).removesuffix(".exe")


def recognise(words: Sequence[str]) -> tuple[Tool, tuple[str, ...], list[str]] | None:
    """The tool, its command and its arguments, for words that hold no launcher."""
    name, rest = program_of(words[0]), list(words[1:])
    if _NOT_A_RUN.intersection(rest) or (name == "ruff" and _OTHER_RUFF_COMMANDS.intersection(rest[:1])):
        return None
    if name in ("alembic", "ruff") and rest[:1] and rest[0].startswith("-"):  # Options before the subcommand.
        rest.sort(key=lambda word: word not in ("check", "format"))
    for tool in TOOLS:
        for program, *expected in map(str.split, tool.commands.split(",")):
            subcommand = [word for word in expected if not word.startswith("-")]
            if program == name and rest[: len(subcommand)] == subcommand and set(expected) <= set(rest):
                command = (words[0] if name == "manage.py" else name, *subcommand)
                return tool, ("ruff", "check") if tool.name == "ruff-check" else command, rest[len(subcommand) :]
    return None
