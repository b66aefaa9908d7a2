"""The names that this Python has built in."""

import builtins


def answer(question: None) -> "list[str]":
    return dir(builtins)
