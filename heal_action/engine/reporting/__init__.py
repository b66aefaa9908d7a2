"""Turns what the judge holds at the end of a run into the report and the patches."""
