name: upload-artifact
description: Stands in for actions/upload-artifact, offline. Keeps a folder for each run and name.
inputs:
  name: { description: As in the real action. }
  path: { description: As in the real action. }
  overwrite: { description: As in the real action. }
runs:
  using: composite
  steps:
    - id: step
      shell: bash
      env:
        IN_NAME: ${{ inputs.name }}
        IN_PATH: ${{ inputs.path }}
      run: |
        mkdir -p "$STORE/artifacts/$GITHUB_RUN_ID"
        cp -r "$IN_PATH" "$STORE/artifacts/$GITHUB_RUN_ID/$IN_NAME"
