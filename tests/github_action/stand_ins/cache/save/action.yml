name: cache/save
description: Stands in for actions/cache/save, offline. Keeps an archive for each key.
inputs:
  path: { description: As in the real action. }
  key: { description: As in the real action. }
runs:
  using: composite
  steps:
    - id: step
      shell: bash
      env:
        IN_PATH: ${{ inputs.path }}
        IN_KEY: ${{ inputs.key }}
      run: |
        mkdir -p "$STORE/cache"
        cd "$GITHUB_WORKSPACE"
        tar -cPf "$STORE/cache/$IN_KEY" ${IN_PATH//$GITHUB_WORKSPACE\//} # unquoted: several patterns
