"""Records in heal's cache. One that cannot be read or written only costs time."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from heal_action.project.files import write_atomically

T = TypeVar("T")


def load(path: Path, kind: type[T]) -> T:
    with suppress(OSError, msgspec.DecodeError, UnicodeError):
        return msgspec.msgpack.decode(path.read_bytes(), type=kind)
    return kind()


def save(path: Path, value: msgspec.Struct) -> None:
    with suppress(OSError, UnicodeError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, msgspec.msgpack.encode(value), durable=False)
