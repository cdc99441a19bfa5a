"""Operations, their mixtures, and the one network class. States are [k, n_nodes, d]."""

from sklearn_dsgas.nn.batch import Batch
from sklearn_dsgas.nn.blueprint import Blueprint, ReadoutStyle
from sklearn_dsgas.nn.features import Features, project, sketch
from sklearn_dsgas.nn.input_map import HopMixture
from sklearn_dsgas.nn.layer import UserLayers
from sklearn_dsgas.nn.mixing import Mixture
from sklearn_dsgas.nn.model import Model
from sklearn_dsgas.nn.network import SuperNetwork
from sklearn_dsgas.nn.output import GraphOutput, NodeOutput, Output
from sklearn_dsgas.nn.predictor import Predictor
from sklearn_dsgas.nn.readout import Readout
from sklearn_dsgas.nn.router import Router
from sklearn_dsgas.nn.seeding import Seeded

__all__ = [
    "Batch",
    "Blueprint",
    "Features",
    "GraphOutput",
    "HopMixture",
    "Mixture",
    "Model",
    "NodeOutput",
    "Output",
    "Predictor",
    "Readout",
    "ReadoutStyle",
    "Router",
    "Seeded",
    "SuperNetwork",
    "UserLayers",
    "project",
    "sketch",
]
