"""Pure functions from a broken text to its readings. `ranking.rank` is the way in."""
