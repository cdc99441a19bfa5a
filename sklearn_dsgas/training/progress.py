"""A progress bar over the epochs."""

from skorch import NeuralNet
from skorch.callbacks import Callback
from tqdm import tqdm


class Progress(Callback):
    """Shows the epochs and their losses, as text that terminals and notebooks both draw."""

    def on_train_begin(self, net: NeuralNet, **kwargs: object) -> None:
        """Open the bar."""
        self.bar_ = tqdm(total=net.max_epochs, desc="DSGAS", unit="epoch")

    def on_epoch_end(self, net: NeuralNet, **kwargs: object) -> None:
        """Advance the bar."""
        losses = {key: value for key, value in net.history[-1].items() if key.endswith("_loss")}
        self.bar_.set_postfix(losses, refresh=False)
        self.bar_.update()

    def on_train_end(self, net: NeuralNet, **kwargs: object) -> None:
        """Close the bar."""
        self.bar_.close()
