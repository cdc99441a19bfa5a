"""Find a public data set in the data folder, and download it if it isn't there."""

import os
import re
import shutil
import tempfile
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn_dsgas.datasets.tu import read_tu

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"


def get_data_home(data_home: str | PathLike[str] | None = None) -> Path:
    """Return the folder that holds downloaded data sets.

    Parameters
    ----------
    data_home : path-like, optional
        By default the variable ``SKLEARN_DSGAS_DATA``, or else ``~/sklearn_dsgas_data``.

    Returns
    -------
    Path
    """
    default = os.environ.get("SKLEARN_DSGAS_DATA") or "~/sklearn_dsgas_data"
    return Path(data_home or default).expanduser()


def fetch_graphs(
    name: str,
    *,
    data_home: str | PathLike[str] | None = None,
    download_if_missing: bool = True,
    **options: bool,
) -> Any:
    """Load a graph collection from the TU repository (Morris et al. 2020).

    Parameters
    ----------
    name : str
        The repository's name for it, such as ``"MUTAG"`` or ``"IMDB-BINARY"``.
    data_home : path-like, optional
        See `get_data_home`. The collection is kept there as ``tu/NAME.zip``.
    download_if_missing : bool, default=True
        If False, a collection that isn't there raises an OSError.
    **options : bool
        ``return_X_y``, and the attributes to use, as in `read_tu`.

    Returns
    -------
    Bunch
        As from `read_tu`.
    """
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} is not a collection's name. For a path, use read_tu.")
    path = get_data_home(data_home) / "tu" / f"{name}.zip"
    if not path.exists():
        if not download_if_missing:
            raise OSError(f"{path} does not exist, and download_if_missing is False.")
        download(f"{TU_URL}/{name}.zip", path, check=read_tu)
    return read_tu(path, **options)


def download(url: str, path: Path, check: Callable[[Path], Any]) -> None:
    """Download a file, and move it into place only once `check` has read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder) / path.name
        try:
            with urllib.request.urlopen(url, timeout=60) as response, partial.open("wb") as file:
                shutil.copyfileobj(response, file)
            check(partial)
        except (OSError, HTTPException, ValueError) as error:
            raise OSError(
                f"Could not download {url}: {error} Nothing was kept. "
                f"Check the name, or save the file yourself as {path}."
            ) from error
        partial.replace(path)
