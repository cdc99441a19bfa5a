"""The defaults beside release 0.1, and beside GraKeL's WL kernel. Run it in a clone."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import arguments, print_table, seconds

from sklearn_dsgas import DSGASTransformer, Graphs
from sklearn_dsgas.datasets import fetch_graphs

RELEASE, ROOT = "87088b9", Path(__file__).parents[2]
SETS = ["MUTAG", "PROTEINS", "NCI1", "DD"]


def times(name):
    """Print the times of whichever release this process has imported."""
    graphs = fetch_graphs(name).data.to_pyg()
    DSGASTransformer(max_epochs=1).fit(graphs[:8])  # Warms up.
    model = DSGASTransformer(random_state=0)
    runs = {
        "`fit`": (partial(model.fit, graphs), 1),
        "`transform`": (partial(model.transform, graphs), 3),
        "One graph": (partial(model.transform, graphs[:1]), 50),
    }
    print(json.dumps({call: seconds(*run) for call, run in runs.items()}))


def trial_times(name):
    model = DSGASTransformer(search="tpe", space="autognn", random_state=0)
    print(json.dumps({"`fit`": seconds(partial(model.fit, fetch_graphs(name).data))}))


def times_of(source, call):
    command = [sys.executable, "-W", "ignore", "-c", f"import rivals; rivals.{call}"]
    environment = os.environ | {"PYTHONPATH": str(source)}
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).parent, env=environment))


def beside_release(function, names):
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "sklearn_dsgas"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for name in names:
            old, new = (times_of(source, f"{function}({name!r})") for source in (folder, ROOT))
            rows[name] = {call: f"{new[call]:.3g} ({old[call] / new[call]:.1f}x)" for call in new}
    return rows


def beside_kernel(n):
    from accuracy import wl_run
    from molecules import table

    graphs = Graphs.from_smiles(table("molhiv")[0][:n])
    theirs = seconds(wl_run(graphs))
    ours = seconds(partial(DSGASTransformer(random_state=0).fit_transform, graphs))
    return {"GraKeL": f"{theirs:.3g}", "Ours": f"{ours:.3g} ({theirs / ours:.1f}x)"}


if __name__ == "__main__":
    options = arguments(
        __doc__, parts=["release", "autognn", "kernel"], sets=SETS, sizes=[4000, 16_000]
    )
    if "release" in options.parts:
        print_table("Seconds (gain over 0.1)", beside_release("times", options.sets))
    if "autognn" in options.parts:
        print_table(
            "Seconds for 20 trials (gain over 0.1)", beside_release("trial_times", ["PROTEINS"])
        )
    if "kernel" in options.parts:
        rows = {f"{n:,} molecules": beside_kernel(n) for n in options.sizes}
        print_table("Seconds for `fit_transform`", rows)
