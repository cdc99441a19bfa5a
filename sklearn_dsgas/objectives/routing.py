"""The pretext loss, weighed by each sample's factors (Eq. 9)."""

from torch import Tensor


def routed_loss(losses: Tensor, proba: Tensor) -> Tensor:
    """Return the pretext loss expected under p(k | G) (Eq. 9); both have shape (n, k)."""
    return (proba * losses).sum(1).mean()


def imbalance(proba: Tensor) -> Tensor:
    """Return the divergence of the factors' mean shares from equal ones.

    Eq. 9 alone would send every graph to the factor with the lowest loss.
    """
    return -(proba.mean(0) * proba.shape[1]).log().mean()
