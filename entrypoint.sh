#!/usr/bin/env bash
# The Action's one entry. Inputs arrive as INPUT_* variables.
#
#   entrypoint.sh           install heal if need be, then run `heal ci` (or `heal publish`)
#   entrypoint.sh locate    print the paths and keys of the caches, as step outputs
#   entrypoint.sh install   only install
set -euo pipefail

source_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

fail() {
  echo "::error title=heal::$1" >&2
  exit 2
}

# The project's Python may be too old for heal, so any other on the runner will do.
find_python() {
  local candidate
  for candidate in python3 python /usr/bin/python3 python3.{14,13,12,11} \
    "${RUNNER_TOOL_CACHE:-/opt/hostedtoolcache}"/Python/3.*/*/{bin/python,python.exe}; do
    "$candidate" -I -c 'import ensurepip, sys, tomllib; print(sys._base_executable, end="")' 2>/dev/null && return
  done
  return 1
}

# Changes with heal's source, the interpreter and the machine.
environment_key() {
  "$python" -I - "$source_folder" <<'PYTHON'
import hashlib, pathlib, platform, sys

root = pathlib.Path(sys.argv[1])
digest = hashlib.sha256(repr((sys.executable, sys.version, platform.machine(), platform.libc_ver())).encode())
for path in [root / "pyproject.toml", root / "uv.lock", *sorted(root.glob("heal_action/**/*.py"))]:
    digest.update(path.read_bytes())
print(f"heal-environment-{digest.hexdigest()[:20]}", end="")
PYTHON
}

locked_versions() {
  "$python" -I - "$source_folder/uv.lock" <<'PYTHON'
import sys, tomllib

with open(sys.argv[1], "rb") as lock:
    packages = [package for package in tomllib.load(lock)["package"] if "registry" in package["source"]]
names = [package["name"] for package in packages]
for package in packages:
    if names.count(package["name"]) == 1:
        print(f"{package['name']}=={package['version']}")
PYTHON
}

matrix_values() {
  "$python" -I -X utf8 - "${INPUT_MATRIX:-null}" <<'PYTHON'
import json, sys

def values(node):
    inner = node.values() if isinstance(node, dict) else node if isinstance(node, list) else None
    return [node] if inner is None else [value for item in inner for value in values(item)]

print(*values(json.loads(sys.argv[1]) or {}), end="")
PYTHON
}

program() {
  if [[ -d $environment/Scripts ]]; then echo "$environment/Scripts/$1"; else echo "$environment/bin/$1"; fi
}

locate() {
  local job state
  echo "environment=$environment"
  echo "environment-key=$key"
  # Outside a checkout there is no log to carry.
  if state=$(git -c safe.directory='*' rev-parse --path-format=absolute --git-path heal 2>/dev/null); then
    job=$(printf '%s\n' "${PWD#"${GITHUB_WORKSPACE:-}"}" "$label" | git hash-object --stdin)
    echo "state=$state"
    echo "log-key=heal-log-${job:0:12}-"
  fi
}

install() {
  [[ -f $environment/constraints.txt ]] && "$(program heal)" --version >/dev/null 2>&1 && return
  "$python" -I -m venv --clear "$environment"
  locked_versions >"$environment/constraints.txt"
  (
    unset GITHUB_TOKEN
    cd "$source_folder"
    "$(program python)" -I -m pip install --quiet --disable-pip-version-check --no-compile \
      --constraint "$environment/constraints.txt" '.[github,notify]'
  ) || fail "heal could not be installed: pip's message is above. The runner must reach PyPI, or set PIP_INDEX_URL."
}

run() {
  local arguments=(ci) line
  if [[ -n ${INPUT_PUBLISH:-} ]]; then
    exec "$(program heal)" publish -- "$INPUT_PUBLISH" 2>&1
  fi
  while IFS= read -r line; do
    if [[ $line == *[![:space:]]* ]]; then arguments+=("--run=$line"); fi
  done <<<"${INPUT_RUN:-}"
  if [[ -n ${INPUT_DELIVER:-} ]]; then arguments+=("--deliver=$INPUT_DELIVER"); fi
  if [[ -n ${INPUT_PYTHON:-} ]]; then arguments+=("--python=$INPUT_PYTHON"); fi
  if [[ -n ${INPUT_JUNIT:-} ]]; then arguments+=("--junit=$INPUT_JUNIT"); fi
  if [[ -n $label ]]; then arguments+=("--label=$label"); fi
  case ${INPUT_DRAFT:-false} in
    true) arguments+=(--draft) ;;
    false) ;;
    *) fail "The input draft must be true or false." ;;
  esac
  if [[ ${INPUT_ARGS:-} == *[![:space:]]* ]]; then
    # xargs reads quotes as a shell does, and expands nothing.
    xargs true <<<"$INPUT_ARGS" 2>/dev/null || fail "The input args has an unmatched quote."
    while IFS= read -r -d '' line; do arguments+=("$line"); done < <(xargs printf '%s\0' <<<"$INPUT_ARGS")
  fi
  unset "${!INPUT_@}"
  exec "$(program heal)" "${arguments[@]}" 2>&1
}

python=$(find_python) || fail "heal needs Python 3.11 or later, with venv, on the runner. Add actions/setup-python."
label=${INPUT_LABEL:-$(matrix_values)}
key=$(environment_key)
environment=${RUNNER_TEMP:-${XDG_CACHE_HOME:-$HOME/.cache}}/$key

case ${1:-} in
  locate) locate ;;
  install) install ;;
  "")
    install
    run
    ;;
  *) fail "Usage: entrypoint.sh [locate | install]" ;;
esac
