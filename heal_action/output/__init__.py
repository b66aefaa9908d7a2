"""Renderings of the one report: terminal, Markdown, SARIF and notifications."""
