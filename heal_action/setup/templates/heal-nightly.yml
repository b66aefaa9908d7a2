# Keeps one fix pull request, or one issue, open while the default branch is broken.
# Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General.
name: heal-nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: heal-nightly-${{ github.ref }}

jobs:
  heal:
    name: heal
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write # the fix branch
      pull-requests: write # the fix pull request
      issues: write # the diagnosis, when nothing can be repaired
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.x"
      - run: python -m pip install -e . pytest # heal:install
      - uses: OWNER/heal@v1 # zizmor: ignore[unpinned-uses]
