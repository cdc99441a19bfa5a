"""One contract for every searcher, and what is particular to trials."""

import pickle

import numpy as np
import optuna
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from torch_geometric.data import Batch, Data

from sklearn_dsgas import (
    DSGAS,
    Architecture,
    Checkpoint,
    DSGASNodeTransformer,
    DSGASTransformer,
    Graphs,
    SearchSpace,
    Trials,
    load,
    save,
)
from sklearn_dsgas.search import SAMPLER_NAMES, SEARCHES, NoSearch, Searcher, TrialSpace
from sklearn_dsgas.search.trials import TrialObjective
from sklearn_dsgas.training.loop import _PhasedNet
from tests.helpers import (
    QUICK,
    assert_same_rows,
    communities,
    generator,
    make_network,
    make_store,
    random_graphs,
    whole,
)

LEVELS = {
    "graphs": (DSGASTransformer, random_graphs(20, 0)),
    "nodes": (DSGASNodeTransformer, communities()[0]),
}
GIN = Architecture({"aggregation_1": ["gin", "mlp"], "aggregation_2": ["gat", "gin"]})


def by_trials(**settings):
    return DSGASTransformer(**QUICK, search=Trials(**{"n_trials": 6, "round_size": 2} | settings))


@pytest.mark.parametrize(
    ("search", "level", "space"),
    [
        *((search, "graphs", "dsgas") for search in [*SEARCHES, GIN] if search != "gasso"),
        *((search, "graphs", "pas") for search in ("dsgas", "gumbel", "random")),
        *((search, "nodes", "autognn") for search in [*SEARCHES, GIN]),
    ],
    ids=lambda value: "fixed" if value is GIN else value,
)
def test_contract(search, level, space, tmp_path, capfd):
    kind, X = LEVELS[level]
    model = kind(**QUICK | {"max_epochs": 1}, search=search, space=space, learning_rate=0.01)
    if search in SAMPLER_NAMES:
        model.set_params(search__n_trials=4, search__round_size=2)
    before, global_state = pickle.dumps(model), torch.get_rng_state()
    rows = model.fit_transform(X)
    assert np.isfinite(rows).all()
    assert rows.std(0).max() > 0.01
    assert capfd.readouterr() == ("", "")
    assert global_state.equal(torch.get_rng_state())
    np.testing.assert_array_equal(pickle.loads(before).fit_transform(X), rows)
    for slot, chosen in model.architecture_.choices.items():
        assert chosen == tuple(model.options_[slot][i] for i in model.mixture_[slot].argmax(1))
    assert len(pd.DataFrame(model.trials_)) == (4 if search in SAMPLER_NAMES else 0)
    save(model, tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.transform(X), rows)
    assert (loaded.architecture_, loaded.trials_) == (model.architecture_, model.trials_)


CHANGES = {
    "routing": lambda routing: not routing,
    "equal_scales": lambda _: False,
    "objective": lambda _: None,
    "augmentations": lambda _: ["weights"],
    "start": lambda _: GIN,
    "decorrelation": lambda _: 3.0,
    "temperature_range": lambda _: 3.0,
}


@pytest.mark.parametrize("search", ["dsgas", "darts", "gumbel", "none"])
def test_every_parameter_of_a_searcher_has_an_effect(search, graphs):
    def result(**settings):
        searcher = clone(SEARCHES[search]).set_params(**settings)
        model = DSGASTransformer(**QUICK | {"max_epochs": 8}, readout="searched", search=searcher)
        return model.fit(graphs).history_[-1]["mixture"], model.transform(graphs).tolist()

    expected = result()
    for name, value in SEARCHES[search].get_params().items():
        assert result(**{name: CHANGES.get(name, lambda x: 3 * x)(value)}) != expected, name


def test_a_searcher_of_ones_own_needs_only_run(graphs):
    class AlwaysGIN(Searcher):
        def run(self, problem):
            return NoSearch().train(problem, GIN)[0]

    model = DSGASTransformer(**QUICK, search=AlwaysGIN()).fit(graphs)
    assert model.architecture_.choices.items() >= GIN.choices.items()


def test_gumbel_draws_options_as_often_as_the_mixture_says():
    network, rng, draws = make_network(whole(make_store(random_graphs(4, 0)))), generator(), []
    for _ in range(600):
        with network.sampled(1.0, rng):
            draws.append(network.mixture()["merging"])
    assert torch.stack(draws).amax(-1).allclose(torch.ones(1).double())
    assert (sum(draws) / 600 - network.mixture()["merging"]).abs().max() < 0.06
    assert torch.autograd.grad(draws[0][0, 0], network.logits["merging"])[0].abs().max() > 0


def test_learning_samplers_beat_random_search_on_a_known_optimum():
    candidates = TrialSpace(SearchSpace(), [], 3, {"n_layers": [3]})

    def best(sampler, seed):
        goal = np.random.default_rng(seed).choice(SearchSpace().aggregations, (3, 3))

        def matches(architecture, weights, step_fraction):
            return (np.array([*architecture.choices.values()]) == goal).sum(), {}

        return max(
            Trials(sampler=sampler, n_trials=60).choose(candidates, matches, seed)[1]["score"]
        )

    means = {s: np.mean([best(s, seed) for seed in range(12)]) for s in SAMPLER_NAMES if s != "tpe"}
    floor = means.pop("random") + 0.5
    assert min(means.values()) > floor, means


def test_the_best_trial_wins_by_the_users_scorer(graphs):
    def gins(model, X):
        assert isinstance(X, Graphs)
        return str(model.architecture_).count("gin") + 1e-3 * model.transform(X)[0, 0]

    model = by_trials(scoring=gins, start=GIN).fit(graphs)
    table = pd.DataFrame(model.trials_).sort_values("rank_score")
    assert table.score.is_monotonic_decreasing
    assert Architecture.from_json(table.architecture.iloc[0]) == model.architecture_
    assert Architecture.from_json(table.architecture[0]).choices.items() >= GIN.choices.items()
    assert round(table.score[0]) == 2


def test_a_failed_trial_is_recorded_and_ctrl_c_stops(graphs):
    def failing(error, calls):
        scores = iter(range(calls))

        def scoring(model, X):
            if (score := next(scores, None)) is None:
                raise error("no good")
            return score

        return by_trials(scoring=scoring)

    trials = failing(ValueError, 2).fit(graphs).trials_
    assert trials["error"] == [None] * 2 + ["ValueError: no good"] * 4
    assert trials["rank_score"] == [2, 1, 3, 3, 3, 3]
    with pytest.raises(RuntimeError, match=r"All 6 trials failed.*no good"):
        failing(ValueError, 0).fit(graphs)
    with pytest.raises(KeyboardInterrupt):
        failing(KeyboardInterrupt, 2).fit(graphs)


def test_n_jobs_does_not_change_which_are_tried(graphs):
    model = by_trials(sampler="evolution")
    serial, parallel = (clone(model).set_params(n_jobs=n).fit(graphs).trials_ for n in (None, 2))
    assert serial["params"] == parallel["params"]
    np.testing.assert_allclose(serial["score"], parallel["score"], atol=1e-3)


def test_a_time_budget_and_any_optuna_sampler(graphs):
    assert len(by_trials(n_trials=None, timeout=1e-9).fit(graphs).trials_["score"]) == 1
    with pytest.raises(ValueError, match="needs a budget"):
        by_trials(n_trials=None).fit(graphs)
    sampler = optuna.samplers.RandomSampler(0)
    model = DSGASTransformer(**QUICK | {"max_epochs": 0}, search=sampler)
    assert len(model.fit(graphs).trials_["score"]) == 20
    assert model.trials_["params"] == model.fit(graphs).trials_["params"]


def test_shared_weights_are_handed_on_and_save_steps(graphs, monkeypatch):
    train_step, call, steps, seen = _PhasedNet.train_step, TrialObjective.__call__, [], []
    monkeypatch.setattr(_PhasedNet, "train_step", lambda *a: steps.append(0) or train_step(*a))
    monkeypatch.setattr(
        TrialObjective, "__call__", lambda *a: seen.append((a, call(*a))) or seen[-1][1]
    )
    for share, expected in ((False, 4 * 16), (True, 4 * 1)):
        steps.clear()
        by_trials(n_trials=3, share_weights=share).set_params(max_epochs=16).fit(graphs)
        assert len(steps) == expected + (15 if share else 0)
    (trial, architecture, inherited, _), _ = seen[-1]
    untrained = call(trial, architecture, inherited, 0)[1]
    kept = [key for key in untrained.keys() & inherited.keys() if "input.bias" not in key[0]]
    assert len(kept) > 5
    assert all(untrained[key].equal(inherited[key]) for key in kept)


def test_finished_trials_survive_a_kill(graphs, tmp_path, monkeypatch):
    model, call, calls = by_trials(), TrialObjective.__call__, []
    rows = model.fit_transform(graphs)

    def dying(*arguments):
        calls.append(0)
        if len(calls) == 4:
            raise SystemExit
        return call(*arguments)

    monkeypatch.setattr(TrialObjective, "__call__", dying)
    with pytest.raises(SystemExit):
        model.set_params(callbacks=[Checkpoint(tmp_path)]).fit(graphs)
    np.testing.assert_array_equal(model.fit_transform(graphs), rows)
    assert len(calls) == 7


def test_an_architecture_seeds_a_search_and_moves_to_other_data(graphs):
    model = DSGASTransformer(**QUICK, search=DSGAS(start=GIN)).fit(graphs)
    assert model.architecture_.choices.items() >= GIN.choices.items()
    assert model.mixture_["aggregation_1"].max() < 0.9
    bare = [Data(edge_index=g.edge_index, num_nodes=g.num_nodes) for g in graphs]
    moved = DSGASTransformer(k=2, max_epochs=1, search=model.architecture_).fit(bare)
    assert moved.options_["aggregation_2"] == ("gat", "gin")
    assert moved.options_["input"] == ("local", "range", "all")
    inputs = [name.replace("attributes", "all") for name in model.architecture_.choices["input"]]
    assert list(moved.architecture_.choices["input"]) == inputs
    on_nodes = DSGASNodeTransformer(**QUICK, search=model.architecture_).fit(communities()[0])
    assert on_nodes.architecture_.choices.items() >= GIN.choices.items()


@pytest.mark.parametrize("level", LEVELS)
def test_the_module_takes_pyg_batches_and_trains(level):
    kind, X = LEVELS[level]
    model, parts = kind(**QUICK).fit(X), X if level == "graphs" else [X, X]
    rows, module = model.transform(X), model.to_module().train()
    out = module(Batch.from_data_list(parts))
    assert_same_rows(out.detach()[-len(rows) :], rows)
    out[0, -3:].sum().backward()
    torch.optim.SGD(module.parameters(), 0.1).step()
    assert not torch.allclose(module(Batch.from_data_list(parts)), out)
    np.testing.assert_array_equal(model.transform(X), rows)
