"""What kind of interpreter this is."""

import sys


def answer(question: None) -> "dict[str, object]":
    return {"version": tuple(sys.version_info[:2]), "path": sys.path, "virtual": sys.prefix != sys.base_prefix}
