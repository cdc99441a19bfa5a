"""A penalty on what the factors have in common."""

from torch import Tensor


def redundancy(z: Tensor) -> Tensor:
    """Return the mean linear CKA between different factors.

    Parameters
    ----------
    z : Tensor of shape (k, n, width)
        Centred embeddings.

    Returns
    -------
    Tensor of shape ()
    """
    k, n, width = z.shape
    if n <= width:
        grams = (z @ z.mT).flatten(1)
        alignment = grams @ grams.T
    else:
        alignment = (z.mT[:, None] @ z).square().sum((2, 3))
    scale = (alignment.diagonal() + 1e-6).rsqrt()
    return (alignment * scale * scale[:, None]).triu(1).sum() / max(k * (k - 1) / 2, 1)
