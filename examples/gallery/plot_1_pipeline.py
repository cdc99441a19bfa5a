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
from sklearn_dsgas.plotting import ArchitectureDisplay, LossDisplay, MixtureDisplay

graphs, y = load_digit_graphs(return_X_y=True)
train, test, y_train, y_test = train_test_split(graphs, y, train_size=500, random_state=0)

dsgas = DSGASTransformer(k=4, max_epochs=6, random_state=0)
model = Pipeline([("dsgas", dsgas), ("svm", SVC())]).fit(train, y_train)
print(f"Held-out accuracy: {model.score(test, y_test):.1%}")

# %%
# Each factor has a mixture of options in every slot. The lines follow the heaviest ones.
display = ArchitectureDisplay.from_estimator(model)

# %%
display = MixtureDisplay.from_estimator(model)

# %%
display = LossDisplay.from_estimator(model)
