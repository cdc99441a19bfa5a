"""The engine behind the estimators: what a fit learns, and how it is built, trained and tuned."""
