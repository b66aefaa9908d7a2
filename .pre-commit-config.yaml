repos:
  - repo: local
    hooks:
      - id: heal
        name: heal
        entry: uv run heal fix --hook commit
        language: system
        stages: [pre-commit]
        always_run: true
        require_serial: true
        verbose: true
      - id: ruff
        name: ruff
        entry: bash -c "uv run ruff check . && uv run ruff format --check ."
        language: system
        stages: [pre-commit]
        pass_filenames: false
      - id: mypy
        name: mypy and the import direction
        entry: bash -c "uv run mypy && uv run lint-imports"
        language: system
        stages: [pre-commit]
        types: [python]
        pass_filenames: false
      - id: tests
        name: tests
        entry: uv run pytest -n auto
        language: system
        stages: [pre-push]
        pass_filenames: false
        always_run: true
