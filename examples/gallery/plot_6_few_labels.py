"""
Few labels
==========

One pretraining serves several sets of labels. A missing label is NaN, and ``timeout`` caps each
fit in seconds.
"""

import numpy as np
from matplotlib import pyplot

from sklearn_dsgas import DSGASClassifier, DSGASTransformer
from sklearn_dsgas.datasets import load_digit_graphs

graphs, y = load_digit_graphs(return_X_y=True)
train, test, y_train, y_test = graphs[:600], graphs[1300:], y[:600], y[1300:]
pretrained = DSGASTransformer(max_epochs=3, random_state=0).fit(train)

counts, accuracies = [30, 100, 300], []
for count in counts:
    few = np.where(np.arange(600) < count, y_train, np.nan)
    model = DSGASClassifier(pretrained, timeout=5, random_state=0).fit(train, few)
    accuracies.append(model.score(test, y_test))

_, ax = pyplot.subplots(figsize=(5, 3), layout="constrained")
ax.plot(counts, accuracies, "o-")
labels = ax.set(xlabel="Labels", ylabel="Held-out accuracy")
