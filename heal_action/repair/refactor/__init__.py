"""Makes green code simpler, under `--refactor`."""
