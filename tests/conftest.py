import os

import pytest
import torch
from hypothesis import settings

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import fetch_graphs, get_data_home
from tests.helpers import QUICK, random_graphs

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    # The other tests compare fits exactly, which a GPU's order of sums would not allow.
    if config.option.markexpr != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device, and -m gpu")


@pytest.fixture(scope="session")
def graphs():
    """Forty small graphs with three continuous features."""
    return random_graphs(40, seed=0)


@pytest.fixture(scope="session", params=["wide", "searched"])
def fitted(request, graphs):
    return DSGASTransformer(**QUICK, readout=request.param).fit(graphs)


@pytest.fixture(scope="session")
def data_home():
    if not (get_data_home() / "tu" / "MUTAG.zip").exists():
        pytest.skip("needs the benchmark data in SKLEARN_DSGAS_DATA")
    return get_data_home()


@pytest.fixture(scope="session")
def benchmark(data_home):
    return lambda name: fetch_graphs(name, download_if_missing=False, return_X_y=True)
