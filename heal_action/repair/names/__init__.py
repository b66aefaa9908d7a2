"""Imports, misspelt names, and changes that their author left unfinished."""
