"""Delivery to GitHub: comments, review suggestions, commits, fix pull requests and issues."""
