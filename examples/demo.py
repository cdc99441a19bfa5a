"""Search architectures without labels, then classify held-out graphs.

python examples/demo.py            # scikit-learn's digits as graphs; needs no network
python examples/demo.py PROTEINS   # a collection from the TU repository
python examples/demo.py my.zip     # a zip file or a folder in the TU format
"""

import argparse
from pathlib import Path

from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import fetch_graphs, load_digit_graphs, read_tu

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("data", nargs="?", help="a TU collection's name or path")
source = parser.parse_args().data

try:
    if source is None:
        graphs, y = load_digit_graphs(return_X_y=True)
    else:
        read = read_tu if Path(source).exists() or Path(source).suffix else fetch_graphs
        graphs, y = read(source, return_X_y=True)
except (OSError, ValueError) as error:
    parser.exit(1, f"{error}\n")
if y is None or y.dtype.kind == "f":
    parser.exit(1, f"{source} has no classes to predict.\n")
print(graphs)

train, test, y_train, y_test = train_test_split(graphs, y, test_size=0.2, random_state=0)
model = Pipeline([("dsgas", DSGASTransformer(k=4, random_state=0, verbose=1)), ("svm", SVC())])
model.fit(train, y_train)

print("", model["dsgas"].describe_factors(), model["dsgas"].architecture_, "", sep="\n\n")
print(f"Accuracy on {len(test)} held-out graphs: {model.score(test, y_test):.1%}")
