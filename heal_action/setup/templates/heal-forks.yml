# Checks and repairs any pull request, a fork's too, with a read-only token. heal-publish.yml posts the result.
# Together they take the place of heal.yml.
name: heal-forks

on: pull_request

permissions: {}

concurrency:
  group: heal-forks-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  heal:
    name: heal
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.x"
      - run: python -m pip install -e . pytest # heal:install
      - uses: OWNER/heal@v1 # zizmor: ignore[unpinned-uses]
        with:
          deliver: none
