"""
Factors that you can read
=========================

These graphs are made from four planted causes: their size, how far a ring was rewired, the balance
of their node labels, and the reach of one hub. The search is told none of this.
"""

import pandas as pd
from matplotlib import pyplot

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import make_factor_graphs
from sklearn_dsgas.evaluation import factor_predictability
from sklearn_dsgas.plotting import ArchitectureDisplay

model = DSGASTransformer(random_state=0).fit(make_factor_graphs(random_state=0).data)
print(model.describe_factors())

# %%
# Each factor takes the input and the pooling that show it best.
print(model.architecture_)
display = ArchitectureDisplay.from_estimator(model)

# %%
# On new graphs, each block predicts one cause, and little of the others. These are R².
new = make_factor_graphs(random_state=1)
r2 = factor_predictability(model.transform(new.data), new.factors, k=4)
print(pd.DataFrame(r2, columns=new.factor_names).rename_axis("block").round(2))

# %%
# A factor's score is one number a graph, and follows that cause.
scores = model.factor_scores(new.data)
_, axes = pyplot.subplots(1, 4, figsize=(9, 2.4), layout="constrained")
for factor, (ax, cause) in enumerate(zip(axes, r2.argmax(axis=1), strict=True)):
    ax.scatter(new.factors[:, cause], scores[:, factor], s=4, color=f"C{factor}")
    ax.set(xlabel=new.factor_names[cause], ylabel=f"factor {factor}")
