"""The operations of `AutoGNNSpace`."""

from sklearn_dsgas.nn.autognn.stage import DenseLayers, SurveyStage

__all__ = ["DenseLayers", "SurveyStage"]
