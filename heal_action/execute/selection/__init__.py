"""Runs only the tests that may have a new result, by a map of what each test used when it last passed.

`selector.py` is the way in. A test is left out only on evidence; whatever is unknown makes every test run.
"""
