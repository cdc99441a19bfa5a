"""Architecture-aware inference of latent factors, and the routed loss (Eq. 5-9)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CODE_WIDTH = 16
"""The width of an architecture's encoding."""


class Router(nn.Module):
    """Infers p(k | G) from every factor's embedding and architecture (Eq. 6-7).

    Parameters
    ----------
    k : int
        The number of factors.
    width : int
        The width of one factor's embedding.
    n_options : int
        The number of options in all slots together.
    """

    def __init__(self, k: int, width: int, n_options: int) -> None:
        super().__init__()
        self.encode = nn.Linear(n_options, CODE_WIDTH)
        self.prototypes = nn.Parameter(torch.randn(k, width + CODE_WIDTH))

    def forward(self, z: Tensor, mixture: dict[str, Tensor]) -> Tensor:
        """Return p(k | G), of shape (n, k), from embeddings of shape (k, n, width)."""
        code = self.encode(torch.cat(list(mixture.values()), dim=1))
        # Both parts get unit length, or the wide embedding would drown the architecture.
        parts = (
            F.normalize(z, dim=-1),
            F.normalize(code, dim=-1)[:, None].expand(-1, z.shape[1], -1),
        )
        similarity = (
            F.normalize(torch.cat(parts, -1), dim=-1) @ F.normalize(self.prototypes, dim=-1).T
        )
        return similarity.softmax(-1).mean(0)


def routed_loss(losses: Tensor, proba: Tensor) -> Tensor:
    """Return the pretext loss expected under p(k | G) (Eq. 9); both have shape (n, k)."""
    return (proba * losses).sum(1).mean()


def imbalance(proba: Tensor) -> Tensor:
    """Return the divergence of the factors' mean shares from equal ones.

    Eq. 9 alone would send every graph to the factor with the lowest loss.
    """
    return -(proba.mean(0) * proba.shape[1]).log().mean()
