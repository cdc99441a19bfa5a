"""Find a public data set in the data folder, and download it if it isn't there."""

import os
import re
import shutil
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from sklearn_dsgas.datasets.bunch import labelled
from sklearn_dsgas.datasets.node_files import PLANETOID_PARTS, read_npz, read_part, read_planetoid
from sklearn_dsgas.datasets.tu import read_tu
from sklearn_dsgas.files import replacing

TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
PLANETOID_URL = "https://github.com/kimiyoung/planetoid/raw/master/data"
GNN_BENCHMARK_URL = "https://github.com/shchur/gnn-benchmark/raw/master/data/npz"
HETEROPHILOUS_URL = "https://github.com/yandex-research/heterophilous-graphs/raw/main/data"

PLANETOID = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
GNN_BENCHMARK = {
    "photo": "amazon_electronics_photo",
    "computers": "amazon_electronics_computers",
    "cs": "ms_academic_cs",
    "physics": "ms_academic_phy",
}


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
    path = get_data_home(data_home) / "tu" / f"{_checked(name)}.zip"
    _provide(f"{TU_URL}/{name}.zip", path, read_tu, download_if_missing)
    return read_tu(path, **options)


def fetch_nodes(
    name: str,
    *,
    data_home: str | PathLike[str] | None = None,
    download_if_missing: bool = True,
    return_X_y: bool = False,
) -> Any:
    """Load a graph for node classification, undirected and without self-loops.

    Parameters
    ----------
    name : str
        In any case: ``"Cora"``, ``"CiteSeer"`` or ``"PubMed"`` (Planetoid; Yang et al. 2016);
        ``"Photo"``, ``"Computers"``, ``"CS"`` or ``"Physics"`` (Amazon and Coauthor; Shchur et
        al. 2018); or a heterophilous graph of Platonov et al. (2023), such as ``"texas"``,
        ``"chameleon_filtered"`` or ``"roman_empire"``.
    data_home : path-like, optional
        See `get_data_home`.
    download_if_missing : bool, default=True
        If False, a graph that isn't there raises an OSError.
    return_X_y : bool, default=False
        Return ``(data, target)`` in place of a Bunch.

    Returns
    -------
    Bunch
        ``data`` is a `Nodes`, and ``target`` holds classes as 0..C-1, of shape (n_nodes,).
        ``splits`` lists the public splits, each as training, validation and test positions;
        it is empty where there are none.
    """
    home, key = get_data_home(data_home), name.lower().replace("-", "_")
    if key in PLANETOID:
        folder = home / "planetoid" / PLANETOID[key] / "raw"
        paths = {part: folder / f"ind.{key}.{part}" for part in PLANETOID_PARTS}
        for path in paths.values():
            _provide(f"{PLANETOID_URL}/{path.name}", path, read_part, download_if_missing)
        graph = read_planetoid(paths)
    else:
        if key in GNN_BENCHMARK:
            url, path = GNN_BENCHMARK_URL, home / "gnn_benchmark" / f"{GNN_BENCHMARK[key]}.npz"
        else:
            url, path = HETEROPHILOUS_URL, home / "heterophilous" / f"{_checked(key)}.npz"
        _provide(f"{url}/{path.name}", path, read_npz, download_if_missing)
        graph = read_npz(path)
    return labelled(graph.nodes(), graph.classes, return_X_y, splits=graph.splits)


def _checked(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ValueError(f"{name!r} is not a data set's name. For a path to TU files, use read_tu.")
    return name


def _provide(url: str, path: Path, check: Callable[[Path], object], may_download: bool) -> None:
    """Download a missing file, and move it into place only once `check` has read it."""
    if path.exists():
        return
    if not may_download:
        raise OSError(f"{path} does not exist, and download_if_missing is False.")
    with replacing(path) as partial:
        try:
            with urllib.request.urlopen(url, timeout=60) as response, partial.open("wb") as file:
                shutil.copyfileobj(response, file)
                # A connection that closes early looks like the end of the file.
                if file.tell() < (size := int(response.headers.get("Content-Length", 0))):
                    raise OSError(f"It ended after {file.tell():,} of {size:,} bytes.")
            check(partial)
        except (OSError, HTTPException, ValueError) as error:
            if isinstance(error, HTTPError):
                error.close()
            raise OSError(
                f"Could not download {url}: {error} Nothing was kept. "
                f"Check the name, or save the file yourself as {path}."
            ) from error
