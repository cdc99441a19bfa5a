"""The default and the paper's settings on public collections."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.evaluation import mean_factor_similarity


def test_the_pipeline_refitted_in_each_fold_on_mutag(benchmark):
    pipeline = Pipeline([("dsgas", DSGASTransformer(k=4, random_state=0)), ("svm", SVC())])
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert cross_val_score(pipeline, *benchmark("MUTAG"), cv=folds).mean() >= 0.85


@pytest.mark.parametrize("name", ["MUTAG", "PROTEINS"])
def test_the_factors_differ_and_all_get_their_share(benchmark, name):
    graphs, _ = benchmark(name)
    model = DSGASTransformer(random_state=0).fit(graphs)
    assert mean_factor_similarity(model.transform(graphs), 4) <= 0.5
    assert model.factor_proba(graphs).mean(0).min() > 0.15
    other = DSGASTransformer(random_state=1).fit(graphs)
    agreement = np.corrcoef(model.factor_scores(graphs).T, other.factor_scores(graphs).T)
    assert agreement.diagonal(4).min() > 0.85


def test_the_demo_runs_on_a_path(data_home):
    demo = Path(__file__).parents[1] / "examples" / "demo.py"
    output = subprocess.check_output(
        [sys.executable, demo, data_home / "tu" / "MUTAG.zip"], text=True
    )
    assert "factor 3" in output
    assert float(output.split()[-1].rstrip("%")) > 75


def test_signs_hold_on_other_samples(benchmark):
    graphs, rng = benchmark("IMDB-BINARY")[0], np.random.default_rng(100)
    model = DSGASTransformer(search="none", max_epochs=0, hidden_size=2, n_layers=1)
    halves = (graphs[rng.permutation(1000)[:500]] for _ in range(6))
    scores = np.hstack([model.fit(half).factor_scores(graphs[::4]) for half in halves])
    correlations = np.corrcoef(scores.T)
    assert (correlations > 0.9).sum() > 100
    assert correlations.min() > -0.9
