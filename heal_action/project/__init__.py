"""The project on disk: git, source text and configuration."""
