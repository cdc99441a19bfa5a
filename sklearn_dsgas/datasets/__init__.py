"""Loaders and generators, in the manner of ``sklearn.datasets``."""

from sklearn_dsgas.datasets.digits import load_digit_graphs
from sklearn_dsgas.datasets.factors import make_block_graphs, make_factor_graphs, make_factor_nodes
from sklearn_dsgas.datasets.fetch import fetch_graphs, fetch_nodes, get_data_home
from sklearn_dsgas.datasets.tu import read_tu

__all__ = [
    "fetch_graphs",
    "fetch_nodes",
    "get_data_home",
    "load_digit_graphs",
    "make_block_graphs",
    "make_factor_graphs",
    "make_factor_nodes",
    "read_tu",
]
