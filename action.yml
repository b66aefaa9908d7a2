name: heal
description: Repairs broken Python, says how each repair was verified, and offers it as a suggestion or a pull request.
branding:
  icon: activity
  color: green

inputs:
  run:
    description: The commands that must pass, one per line. By default those in the settings, or else the tests.
    default: ""
  deliver:
    description: >-
      comment, commit, branch or none. By default a pull request gets a comment,
      and the default branch gets a fix pull request.
    default: ""
  draft:
    description: Open fix pull requests as drafts.
    default: "false"
  working-directory:
    description: The project's folder.
    default: "."
  python:
    description: The project's interpreter. By default heal finds it.
    default: ""
  junit:
    description: The JUnit XML file of a test run that has already failed, to start from.
    default: ""
  label:
    description: >-
      A name for this job. Jobs that check the same folder need different names.
      By default the values of the job's matrix.
    default: ""
  args:
    description: More flags for `heal ci`, quoted as in a shell.
    default: ""
  publish:
    description: A folder of downloaded heal artifacts. Posts them with `heal publish`, and runs no project code.
    default: ""
  token:
    description: The token for comments, pushes and pull requests.
    default: ${{ github.token }}

outputs:
  verdict:
    description: healthy, broken or not checked.
    value: ${{ steps.heal.outputs.verdict }}
  not-checked:
    description: Each check that could not run, with the cause and the cure. Empty when all ran.
    value: ${{ steps.heal.outputs.not-checked }}
  outcome:
    description: >-
      healthy, not checked, repaired (the patch makes the checks pass), suggested (the suggestions do) or broken.
    value: ${{ steps.heal.outputs.outcome }}
  delivery:
    description: done, read-only or failed.
    value: ${{ steps.heal.outputs.delivery }}
  patch:
    description: The path of the verified patch. Empty when nothing was repaired.
    value: ${{ steps.heal.outputs.patch }}
  report:
    description: The path of self_heal_report.json.
    value: ${{ steps.heal.outputs.report }}
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.heal.outputs.sarif }}
  commit:
    description: The commit that holds the repairs, if one was pushed.
    value: ${{ steps.heal.outputs.commit }}
  pull-request:
    description: The address of the fix pull request, if there is one.
    value: ${{ steps.heal.outputs.pull-request }}

runs:
  using: composite
  steps:
    - id: locate
      name: Find heal's environment and log
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_MATRIX: ${{ toJSON(matrix) }}
      run: bash "$GITHUB_ACTION_PATH/entrypoint.sh" locate >> "$GITHUB_OUTPUT"

    # Publishing holds a write token, so it trusts no cache.
    - id: environment
      name: Restore heal's environment
      if: inputs.publish == ''
      continue-on-error: true # GitHub Enterprise Server may have no cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.environment }}
        key: ${{ steps.locate.outputs.environment-key }}

    - name: Install heal
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/entrypoint.sh" install

    # Saved now, before any of the project's code can change it.
    - name: Save heal's environment
      if: inputs.publish == '' && steps.environment.outputs.cache-hit != 'true'
      continue-on-error: true # GitHub Enterprise Server may have no cache
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.environment }}
        key: ${{ steps.locate.outputs.environment-key }}

    # The paths are part of a cache's identity: changing them drops every project's saved log.
    - name: Restore the healing log
      if: inputs.publish == '' && steps.locate.outputs.state != ''
      continue-on-error: true # GitHub Enterprise Server may have no cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ${{ steps.locate.outputs.state }}/healing-log*.jsonl
          ${{ steps.locate.outputs.state }}/cache/canaries-1
        key: ${{ steps.locate.outputs.log-key }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.locate.outputs.log-key }}

    - name: Restore the test map
      if: inputs.publish == '' && steps.locate.outputs.state != ''
      continue-on-error: true # GitHub Enterprise Server may have no cache
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.state }}/cache/test-maps-2
        key: tests-${{ steps.locate.outputs.log-key }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: tests-${{ steps.locate.outputs.log-key }}

    - id: heal
      name: Heal
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_DELIVER: ${{ inputs.deliver }}
        INPUT_DRAFT: ${{ inputs.draft }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_LABEL: ${{ inputs.label }}
        INPUT_MATRIX: ${{ toJSON(matrix) }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_PUBLISH: ${{ inputs.publish }}
      run: |
        status=0
        bash "$GITHUB_ACTION_PATH/entrypoint.sh" || status=$?
        echo "status=$status" >> "$GITHUB_OUTPUT"

    - name: Save the healing log
      if: steps.heal.outputs.report != '' && steps.locate.outputs.state != ''
      continue-on-error: true # GitHub Enterprise Server may have no cache
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ${{ steps.locate.outputs.state }}/healing-log*.jsonl
          ${{ steps.locate.outputs.state }}/cache/canaries-1
        key: ${{ steps.locate.outputs.log-key }}${{ github.run_id }}-${{ github.run_attempt }}

    - name: Save the test map
      if: steps.heal.outputs.report != '' && steps.locate.outputs.state != ''
      continue-on-error: true # GitHub Enterprise Server may have no cache
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ steps.locate.outputs.state }}/cache/test-maps-2
        key: tests-${{ steps.locate.outputs.log-key }}${{ github.run_id }}-${{ github.run_attempt }}

    - name: Upload the patch and the report
      if: steps.heal.outputs.artifact != ''
      continue-on-error: true # GitHub Enterprise Server may lack this version
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.heal.outputs.artifact }}
        path: ${{ steps.heal.outputs.folder }}
        overwrite: true

    - name: Pass or fail
      shell: bash
      env:
        STATUS: ${{ steps.heal.outputs.status }}
      run: exit "$STATUS"
