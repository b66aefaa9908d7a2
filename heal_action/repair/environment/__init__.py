"""Failures of the surroundings: the code is left alone, and what is around it is mended."""
