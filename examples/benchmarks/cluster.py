"""What it costs to send a task of a grid search to a Dask worker."""

import pickle

import joblib
from common import arguments, print_table, seconds
from distributed import Client
from sklearn.utils.parallel import Parallel, delayed

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import fetch_graphs

N_TASKS = 100


def nothing(model, graphs):
    return len(graphs)


if __name__ == "__main__":
    arguments(__doc__)
    graphs, model, rows = fetch_graphs("PROTEINS").data, DSGASTransformer(), {}
    fit = seconds(lambda: DSGASTransformer().fit(graphs))
    tasks = [delayed(nothing)(model, graphs)] * N_TASKS
    with Client(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"):
        for name, scatter in (("With each task", None), ("Once, by `scatter`", [graphs])):
            with joblib.parallel_config("dask", scatter=scatter):
                overhead = seconds(lambda: Parallel(batch_size=1)(tasks), 3) / N_TASKS
            rows[name] = {
                "ms a task": f"{1000 * overhead:.1f}",
                "Workers fed": f"{fit / overhead:.0f}",
            }
    print(f"A fit takes {fit:.1f} s; the graphs take {len(pickle.dumps(graphs)) / 1e6:.1f} MB.")
    print_table("Graphs sent", rows)
