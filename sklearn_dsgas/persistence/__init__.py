"""Models as one file of JSON and arrays, which never runs code when it is opened."""

from sklearn_dsgas.persistence.archive import VERSION
from sklearn_dsgas.persistence.estimators import load, save

__all__ = ["VERSION", "load", "save"]
