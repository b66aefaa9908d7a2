"""Runs inside the project's interpreter, as the package `_heal_probe`.

So: Python 3.9, the standard library only, relative imports only, and never an exception into the project's code.
"""
