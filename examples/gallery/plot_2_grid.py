"""
Choose k, with or without labels
================================

Without labels, ``GridSearchCV`` uses the transformer's own ``score``.
"""

from matplotlib import pyplot
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import make_factor_graphs

data, ks = make_factor_graphs(200, random_state=0), [1, 2, 4]
dsgas = DSGASTransformer(hidden_size=4, max_epochs=2, random_state=0)
pipeline = Pipeline([("dsgas", dsgas), ("svm", SVC())])
searches = {
    "Label-free score": GridSearchCV(dsgas, {"k": ks}, cv=3).fit(data.data),
    "Accuracy": GridSearchCV(pipeline, {"dsgas__k": ks}, cv=3).fit(data.data, data.target),
}

_, axes = pyplot.subplots(1, 2, figsize=(7, 3), layout="constrained")
for ax, (name, search) in zip(axes, searches.items(), strict=True):
    ax.plot(ks, search.cv_results_["mean_test_score"], "o-")
    ax.set(xlabel="k", ylabel=name, xticks=ks)
