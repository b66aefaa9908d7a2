name: download-artifact
description: Stands in for actions/download-artifact, offline. Copies a run's artifacts.
inputs:
  pattern: { description: As in the real action. }
  path: { description: As in the real action. }
  run-id: { description: As in the real action. }
  github-token: { description: As in the real action. }
runs:
  using: composite
  steps:
    - id: step
      shell: bash
      env:
        IN_PATTERN: ${{ inputs.pattern }}
        IN_PATH: ${{ inputs.path }}
        IN_RUN_ID: ${{ inputs.run-id }}
      run: |
        mkdir -p "$IN_PATH"
        cp -r "$STORE/artifacts/$IN_RUN_ID"/$IN_PATTERN "$IN_PATH"
        # As on a real runner, and unlike in act, every job has the same temporary path.
        echo "RUNNER_TEMP=$STORE/temp" >> "$GITHUB_ENV"
