name: setup-python
description: Stands in for actions/setup-python, offline. Puts an empty environment on the PATH.
inputs:
  python-version: { description: As in the real action. }
runs:
  using: composite
  steps:
    - id: step
      shell: bash
      env:
        IN_PYTHON_VERSION: ${{ inputs.python-version }}
      run: |
        echo "Python $IN_PYTHON_VERSION"
        [ -d "$STORE/python" ] || python3 -m venv "$STORE/python"
        echo "$STORE/python/bin" >> "$GITHUB_PATH"
