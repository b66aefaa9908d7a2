"""Finds the edits that make a broken text compile, and ranks them. No I/O; start at `ranking.rank`.

The rules in `typos/` propose fixes, each with a cost. `statement_search` combines them within a statement and `search`
across the file. `penalties/` adds to the cost of a candidate that compiles but looks wrong. `readings` says when even
the best candidate is only one of the things that the text may mean.
"""
