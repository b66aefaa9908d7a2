# Posts what heal-forks.yml found. This job holds a write token:
# never check out, install or run the pull request's code in it.
name: heal-publish

on: # zizmor: ignore[dangerous-triggers] the artifact is only read, as untrusted data
  workflow_run:
    workflows: [heal-forks]
    types: [completed]

permissions: {}

concurrency:
  group: heal-publish-${{ github.event.workflow_run.head_sha }}

jobs:
  publish:
    name: publish
    if: github.event.workflow_run.conclusion == 'success' || github.event.workflow_run.conclusion == 'failure'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read # the other run's artifacts
      pull-requests: write # the comment and the suggestions
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: heal*
          path: ${{ runner.temp }}/heal-artifacts
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: OWNER/heal@v1 # zizmor: ignore[unpinned-uses]
        with:
          publish: ${{ runner.temp }}/heal-artifacts
