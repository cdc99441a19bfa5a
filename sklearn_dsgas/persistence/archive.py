"""The file: a numpy archive with a JSON header."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_dsgas.files import replacing
from sklearn_dsgas.graphs.errors import MAX_ARCHIVE_BYTES, check_limit

FORMAT, VERSION = "sklearn_dsgas", 2

type Json = Any
"""What `json.loads` returns."""
Arrays = dict[str, np.ndarray]


def write(path: Path, header: Json, arrays: Arrays) -> None:
    """Write a file of the current version."""
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, default=float)
    members: Json = {**arrays, "header": np.frombuffer(text.encode(), np.uint8)}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **members)


def read(path: Path) -> tuple[Json, Arrays]:
    """Return the header and the arrays of a file of this version or an earlier one."""
    with path.open("rb") as file:
        try:
            archive: Json = np.lib.npyio.NpzFile(file, allow_pickle=False)
            size = sum(member.file_size for member in archive.zip.infolist())
            check_limit(size, MAX_ARCHIVE_BYTES, "bytes when unpacked")
            # numpy reads no further than a member's header says, and so can miss its checksum.
            if archive.zip.testzip():
                raise ValueError("A checksum is wrong.")
            arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            is_ours, version = header["format"] == FORMAT, int(header["version"])
        except Exception as error:  # A flipped bit can upset zipfile, zlib and numpy in many ways.
            raise damaged(path) from error
    if not is_ours:
        raise damaged(path)
    if version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to {VERSION}. "
            "Upgrade sklearn-dsgas."
        )
    return header, arrays


def damaged(path: Path) -> ValueError:
    """Return the error for a file that can't be a model."""
    return ValueError(f"{path} is not a model written by sklearn_dsgas.save, or it is damaged.")
