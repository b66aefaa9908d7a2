name: checkout
description: Stands in for actions/checkout, offline. Makes a clone of depth 1.
inputs:
  ref: { description: As in the real action. }
  persist-credentials: { description: As in the real action. }
runs:
  using: composite
  steps:
    - id: step
      shell: bash
      env:
        IN_REF: ${{ inputs.ref }}
      run: |
        git init --quiet
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        git fetch --quiet --depth=1 "file://$STORE/remote" "${IN_REF:-$GITHUB_REF}"
        git checkout --quiet --detach FETCH_HEAD
        # As on a real runner, and unlike in act, every job has the same temporary path.
        echo "RUNNER_TEMP=$STORE/temp" >> "$GITHUB_ENV"
