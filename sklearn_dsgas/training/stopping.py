"""Early stopping that can fall back on the state before the first epoch."""

from copy import deepcopy

from skorch import NeuralNet
from skorch.callbacks import EarlyStopping


class KeepBest(EarlyStopping):
    """Stop when ``valid_loss`` has not fallen for `patience` epochs, and restore the best state.

    Parameters
    ----------
    first_loss : float
        The loss of the state that training starts from, which is kept if no epoch beats it.
    patience : int
    """

    def __init__(self, first_loss: float, patience: int) -> None:
        super().__init__(patience=patience, sink=lambda text: None, load_best=True)
        self.first_loss = first_loss

    def on_train_begin(self, net: NeuralNet, **kwargs: object) -> None:
        """Take the first state as the best so far."""
        super().on_train_begin(net, **kwargs)
        self.dynamic_threshold_ = self.first_loss
        self.best_model_weights_ = deepcopy(net.module_.state_dict())
