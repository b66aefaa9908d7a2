# Every file type is passed, since a test can break on a data file; `always_run` covers a commit that only deletes.
# `language_version` keeps a project's `default_language_version`, which may be too old for heal, from applying.
- id: heal
  name: heal
  description: Check the staged files, run the tests that they affect, and repair what is broken.
  entry: heal fix --hook commit
  language: python
  language_version: python3
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: heal-static
  name: heal (static)
  description: Check and repair the staged files without running any project code.
  entry: heal fix --hook commit --no-run
  language: python
  language_version: python3
  stages: [pre-commit, pre-merge-commit]
  always_run: true
  require_serial: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"

- id: heal-push
  name: heal (push)
  description: Check the commits being pushed, run every test, and repair what is broken.
  entry: heal fix --hook push
  language: python
  language_version: python3
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
