"""New files that only their owner can read. Nothing here overwrites."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ambient_bridge.errors import InvalidArgument

_PLAIN = re.compile(r"[\w./:@+=,-]*")


@contextmanager
def create_private(file: Path) -> Iterator[BinaryIO]:
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            yield stream
    except OSError as error:
        hint = "Name a new file, in a folder that you can write to."
        raise InvalidArgument(f"{file} cannot be written: {error.strerror}.", hint) from None


def write_env_file(file: Path, values: Mapping[str, str], heading: str = "") -> None:
    """It reads back exactly as given."""
    lines = (f"{name.upper()}={_quoted(value)}\n" for name, value in values.items())
    with create_private(file) as stream:
        stream.write((heading + "".join(lines)).encode())


def _quoted(value: str) -> str:
    return value if _PLAIN.fullmatch(value) else "'" + re.sub(r"([\\'])", r"\\\1", value) + "'"
