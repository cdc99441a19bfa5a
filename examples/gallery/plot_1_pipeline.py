"""
Classify graphs in a Pipeline
=============================

The search sees the training graphs but never their classes; only the SVM does.
"""

from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from sklearn_dsgas import DSGASTransformer
from sklearn_dsgas.datasets import load_digit_graphs
from sklearn_dsgas.plotting import ArchitectureDisplay, LossDisplay

graphs, y = load_digit_graphs(return_X_y=True)
train, test, y_train, y_test = train_test_split(graphs, y, train_size=500, random_state=0)

dsgas = DSGASTransformer(k=4, random_state=0)
model = Pipeline([("dsgas", dsgas), ("svm", SVC())]).fit(train, y_train)
print(f"Held-out accuracy: {model.score(test, y_test):.1%}")

# %%
# What the factors follow, and what each chose.
print(dsgas.describe_factors(), dsgas.architecture_, sep="\n\n")

# %%
# The same choices as paths. A hollow dot is a tie, which went to the cheaper option.
display = ArchitectureDisplay.from_estimator(model)

# %%
display = LossDisplay.from_estimator(model)
