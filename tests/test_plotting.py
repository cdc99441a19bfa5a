"""The displays draw what the estimator holds."""

import io
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from torch_geometric.nn import TAGConv

from sklearn_dsgas import DSGASClassifier, DSGASTransformer, SearchSpace
from sklearn_dsgas.evaluation import factor_similarity
from sklearn_dsgas.plotting import (
    ArchitectureDisplay,
    FactorEmbeddingDisplay,
    FactorSimilarityDisplay,
    LossDisplay,
    MixtureDisplay,
    TrialsDisplay,
)
from tests.helpers import QUICK

matplotlib.use("agg")
Y = np.arange(40) % 2


@pytest.fixture(autouse=True)
def closed():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module", params=[1, 5])
def model(request, graphs):
    return DSGASTransformer(**QUICK | {"k": request.param}).fit(graphs)


def test_each_path_goes_through_its_factors_choices(model):
    display = ArchitectureDisplay.from_estimator(model)
    for factor, line in enumerate(display.lines_):
        for row, (slot, chosen) in enumerate(model.architecture_.choices.items()):
            boxes = [t for t in display.ax_.texts if round(t.get_position()[1]) == row]
            nearest = min(boxes, key=lambda t: abs(t.get_position()[0] - line.get_xdata()[2 * row]))
            assert nearest.get_text() == chosen[factor], slot


def test_a_tie_is_hollow():
    mixture, ties = {"input": np.eye(2)}, {"input": [True, False]}
    ax = ArchitectureDisplay({"input": ("local", "range")}, mixture, ties).plot().ax_
    assert [(dots.get_facecolor() == 1).all() for dots in ax.collections[:2]] == [True, False]
    assert "a tie" in ax.get_legend_handles_labels()[1]


def test_losses_and_mixtures_follow_the_history(model):
    ax = pyplot.subplots()[1]
    assert LossDisplay.from_estimator(model, ax=ax).ax_ is ax
    assert list(ax.lines[0].get_ydata()) == [row["train_loss"] for row in model.history_]
    cells = MixtureDisplay.from_estimator(model, slots=["aggregation_2"], ax=ax).axes_
    assert cells.shape == (1, model.k)
    heights = cells[0, -1].collections[0].get_paths()[0].vertices[:, 1]
    assert np.isclose(heights, model.mixture_["aggregation_2"][-1, 0]).any()


@pytest.mark.parametrize("y", [None, Y, np.arange(40.0)])
def test_factors(model, graphs, y):
    image = FactorSimilarityDisplay.from_estimator(model, graphs).ax_.images[0]
    np.testing.assert_allclose(
        image.get_array(), factor_similarity(model.transform(graphs), model.k)
    )
    display = FactorEmbeddingDisplay.from_estimator(model, graphs, y)
    block = np.split(model.transform(graphs), model.k, axis=1)[-1]
    spread = np.linalg.svd(block - block.mean(0))[1][:2]
    points = display.axes_[-1].collections[0].get_offsets().data
    np.testing.assert_allclose(np.linalg.norm(points, axis=0), spread, rtol=1e-3)


def test_trials_show_the_best_so_far_and_failures(model):
    ax = TrialsDisplay({"elapsed": [1, 2, 3, 4], "score": [0.2, np.nan, 0.5, 0.1]}).plot().ax_
    assert list(ax.lines[1].get_ydata()) == [0.2, 0.2, 0.5, 0.5]
    assert list(ax.lines[2].get_xdata()) == [2]
    with pytest.raises(ValueError, match="ran no trials"):
        TrialsDisplay.from_estimator(model)


def test_wrapped_transformers_are_found(model, graphs):
    classifier = DSGASClassifier(model, max_epochs=1).fit(graphs, Y)
    assert "valid loss" in LossDisplay.from_estimator(classifier).ax_.get_legend_handles_labels()[1]
    pipeline = make_pipeline(DSGASTransformer(**QUICK), SVC())
    with pytest.raises(NotFittedError):
        ArchitectureDisplay.from_estimator(pipeline)
    assert len(ArchitectureDisplay.from_estimator(pipeline.fit(graphs, Y)).lines_) == 2


def test_names_stay_plain_text(graphs):
    name = r"_$\nonsense$ <b>"
    model = DSGASTransformer(**QUICK, space=SearchSpace(layers={name: TAGConv})).fit(graphs)
    for display in (
        ArchitectureDisplay.from_estimator(model),
        MixtureDisplay.from_estimator(model),
        FactorEmbeddingDisplay.from_estimator(model, graphs, np.where(Y, name, "other")),
    ):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            display.figure_.savefig(svg := io.StringIO(), format="svg")
        assert r">_$\nonsense$ &lt;b&gt;<" in svg.getvalue()


def test_a_missing_extra_gives_the_install_command(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"pip install 'sklearn-dsgas\[plot\]'"):
        LossDisplay.from_estimator(model)
