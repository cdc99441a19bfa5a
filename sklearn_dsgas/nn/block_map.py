"""The linear map from each factor's embedding to its block of columns."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sklearn_dsgas.nn.norm import unit_if_constant

FLOOR = 0.05
"""In whitening, directions with less variance than this are not blown up."""
ROWS_A_DIRECTION, LEAST_DIRECTIONS = 12, 32
"""A block of full width keeps one direction for so many samples. The slopes that take the other
factors out are estimates, and over many weak directions their errors add up to those factors."""
OWN_GAIN, OWN_SHARES = 2.5, (0.15, 0.4)
"""A factor's score gets this times the share of its block's variance that it explains, within these
limits. Whitening would otherwise leave it one direction among hundreds."""
LEAST_SHARE = 0.05
"""Without whitening, a score gets at least this, beside 1 for the variance of its block."""
MAX_STRETCH = 2.0


class BlockMap(nn.Module):
    """Centres, separates, whitens and resizes the blocks. No column mixes two factors' embeddings.

    Separating starts block k with factor k's score, and takes what the other factors' scores
    explain out of its columns.

    Parameters
    ----------
    k, width, size : int
        The number of factors, the width of one's embedding, and that of its block.
    separates : bool
    """

    mean: Tensor
    matrix: Tensor
    from_scores: Tensor | None

    def __init__(self, k: int, width: int, size: int, separates: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(k, 1, width))
        self.register_buffer("matrix", torch.eye(width, size).repeat(k, 1, 1))
        self.register_buffer("from_scores", torch.zeros(k, 2 * k + 1, size) if separates else None)

    def forward(self, z: Tensor, scores: Tensor | None) -> Tensor:
        """Return blocks of shape (k, n, size), from embeddings (k, n, width) and scores (n, k)."""
        blocks = (z - self.mean) @ self.matrix
        if self.from_scores is None or scores is None:
            return blocks
        return blocks.baddbmm_(_regressors(scores).expand(len(z), -1, -1), self.from_scores)

    def fit(self, z: Tensor, scores: Tensor | None) -> None:
        """Learn a map that keeps the distances between rows, as far as separating allows.

        The variance that a factor took out of the other blocks goes to its score; and, since a
        score is noisier than the columns, also to its direction in its own block.

        Parameters
        ----------
        z : Tensor of shape (k, n, width)
        scores : Tensor of shape (n, k) or None
        """
        self.mean.copy_(z.mean(1, keepdim=True))
        rest, size = z - self.mean, self.matrix.shape[2]
        if self.from_scores is None or scores is None:
            self.matrix.copy_(_whitening(rest, size, 0.0)[0])
            return
        others = 1 - torch.eye(len(z), device=z.device)
        slopes, residuals = _regress(rest, scores, others, 0 * others)
        taken = slopes[:, 1 : len(z) + 1].square().sum((0, 2))
        variances = taken.maximum(LEAST_SHARE * unit_if_constant(rest.square().mean(1).sum(1)))
        own = scores.T[:, None] @ rest / len(scores)
        held = own.square().sum(2, keepdim=True) + 1e-12
        gain = (1 + taken[:, None, None] / held).sqrt().clamp(max=MAX_STRETCH)
        stretch = torch.eye(z.shape[2], device=z.device) + (gain - 1) * own.mT @ own / held
        matrix = stretch @ _whitening(residuals @ stretch, size - 1, 0.0)[0]
        self._separate(matrix, slopes, variances)

    def fit_whitened(
        self,
        z: Tensor,
        scores: Tensor | None,
        power: float,
        emphasis: Tensor,
        keeps_all: bool = False,
    ) -> None:
        """Learn a map after which the columns have a mean variance of 1.

        Parameters
        ----------
        z, scores
            As in `fit`.
        power : float
            How far each block's spectrum is flattened, from 0 to 1.
        emphasis : Tensor of shape (k, 1, width)
            How much each standardised column counts before that.
        keeps_all : bool
            Whether to keep the weak directions that `ROWS_A_DIRECTION` would leave out.
        """
        self.mean.copy_(z.mean(1, keepdim=True))
        rest, n, size = z - self.mean, z.shape[1], self.matrix.shape[2]
        scale = (unit_if_constant(rest.square().mean(1, keepdim=True)) + 1e-2).rsqrt()
        scale *= emphasis * emphasis.square().mean().rsqrt()
        rest *= scale
        total = rest.square().mean(1).sum(1)
        if self.from_scores is None or scores is None:
            matrix, kept = _whitening(rest, size, power)
            self.matrix.copy_(matrix * _gain(size, kept, total))
        else:
            own = (scores.T[:, None] @ rest / n).square().sum((1, 2)) / unit_if_constant(total)
            share = (OWN_GAIN * own).clamp(*OWN_SHARES)
            others = 1 - torch.eye(len(z), device=z.device)
            # A block keeps the curved part of its own factor, and loses that of the others.
            slopes, residuals = _regress(rest, scores, torch.ones_like(others), others)
            rank = None if keeps_all else max(n // ROWS_A_DIRECTION, LEAST_DIRECTIONS)
            matrix, kept = _whitening(residuals, size - 1, power, rank)
            self._separate(matrix * _gain((1 - share) * size, kept, total), slopes, share * size)
        self.matrix *= scale.mT

    def _separate(self, matrix: Tensor, slopes: Tensor, variances: Tensor) -> None:
        """Start each block with its score, and fill the rest with the mapped residuals."""
        assert self.from_scores is not None
        self.matrix.copy_(F.pad(matrix, (1, 0)))
        self.from_scores.copy_(-slopes @ self.matrix)
        self.from_scores[:, 1 : len(matrix) + 1, 0] = variances.sqrt().diag()


def _regress(z: Tensor, scores: Tensor, straight: Tensor, curved: Tensor) -> tuple[Tensor, Tensor]:
    """Return each block's slopes and residuals; the masks, of shape (k, k), choose its scores."""
    x = _regressors(scores) * F.pad(torch.cat([straight, curved], 1), (1, 0), value=1.0)[:, None]
    slopes = torch.linalg.solve(x.mT @ x + torch.eye(x.shape[2], device=z.device), x.mT @ z)
    return slopes, z - x @ slopes


def _regressors(scores: Tensor) -> Tensor:
    return torch.cat([torch.ones_like(scores[:, :1]), scores, (scores / 2).tanh().square()], dim=1)


def _gain(target: Tensor | int, kept: Tensor, total: Tensor) -> Tensor:
    """Return what brings the kept variance to the target, unless next to nothing is kept."""
    return unit_if_constant((kept + 1e-2 * total) / target).rsqrt()[:, None, None]


def _whitening(
    x: Tensor, size: int, power: float, rank: int | None = None
) -> tuple[Tensor, Tensor]:
    """Return maps of shape (k, width, size) for centred rows, and the variance after each."""
    k, n, width = x.shape
    covariance = (x.mT @ x).double() / n
    if size >= width - 1 and not power:
        matrix = torch.eye(width, size, dtype=covariance.dtype, device=x.device).expand(k, -1, -1)
    else:
        # The floor goes in first: on a matrix of mere rounding errors, eigh may not converge.
        floored = covariance + FLOOR * torch.eye(width, dtype=covariance.dtype, device=x.device)
        variances, axes = (part.flip(-1) for part in torch.linalg.eigh(floored))
        matrix = axes * (variances.clamp(min=FLOOR) ** (-power / 2))[:, None]
        if size >= width - 1:  # Turned back, the map is unique, even with fewer rows than columns.
            least = variances[:, :rank].amin(1, keepdim=True) - 1e-6
            matrix = matrix * (variances >= least)[:, None] @ axes.mT
        else:
            matrix = matrix * axes.gather(1, axes.abs().argmax(1, keepdim=True)).sign()
        matrix = F.pad(matrix, (0, size - width))
    return matrix.to(x.dtype), (covariance @ matrix * matrix).sum((1, 2)).to(x.dtype)
