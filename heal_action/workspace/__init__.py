"""The project on disk: git changes, source text, the import index and the journal."""
