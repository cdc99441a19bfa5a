"""
What the factors learnt
=======================

These graphs are mixed from four planted factors, so each block can be tested against the truth.
"""

import pandas as pd

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import make_factor_graphs
from sklearn_dsgas.evaluation import factor_predictability
from sklearn_dsgas.plotting import FactorEmbeddingDisplay, FactorSimilarityDisplay

data = make_factor_graphs(300, random_state=0)
model = DSGASTransformer(max_epochs=12, random_state=0).fit(data.data)

r2 = factor_predictability(model.transform(data.data), data.factors, k=4)
print(pd.DataFrame(r2, columns=data.factor_names).rename_axis("block").round(2))

# %%
display = FactorSimilarityDisplay.from_estimator(model, data.data)

# %%
# The colour is the planted balance of the node labels.
display = FactorEmbeddingDisplay.from_estimator(model, data.data, data.factors[:, 2])
