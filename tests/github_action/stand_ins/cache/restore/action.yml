name: cache/restore
description: Stands in for actions/cache/restore, offline. Restores the newest match.
inputs:
  path: { description: As in the real action. }
  key: { description: As in the real action. }
  restore-keys: { description: As in the real action. }
outputs:
  cache-hit:
    description: As in the real action.
    value: ${{ steps.step.outputs.cache-hit }}
runs:
  using: composite
  steps:
    - id: step
      shell: bash
      env:
        IN_PATH: ${{ inputs.path }}
        IN_KEY: ${{ inputs.key }}
        IN_RESTORE_KEYS: ${{ inputs.restore-keys }}
      run: |
        found=$(ls -td "$STORE/cache/${IN_RESTORE_KEYS:-$IN_KEY}"* 2>/dev/null | head -1) || exit 0
        tar -xPf "$found" -C "$GITHUB_WORKSPACE"
        if [ "$found" = "$STORE/cache/$IN_KEY" ]; then echo cache-hit=true >> "$GITHUB_OUTPUT"; fi
