"""Architecture-aware inference of latent factors (Eq. 5-7)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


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
    code_width : int
        The width of an architecture's encoding.
    """

    def __init__(self, k: int, width: int, n_options: int, code_width: int) -> None:
        super().__init__()
        self.encode = nn.Linear(n_options, code_width)
        self.prototypes = nn.Parameter(torch.randn(k, width + code_width))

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
