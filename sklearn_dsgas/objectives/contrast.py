"""The architecture-level discrimination task (Eq. 10-12)."""

import math

from torch import Tensor
from torch.nn import functional as F


def contrast_loss(z: Tensor, z_augmented: Tensor, temperature: float) -> Tensor:
    r"""Ask each architecture to recognise its own augmented self among all K.

    .. math::

        L_\alpha = -\frac{1}{n} \sum_i \log \frac{1}{K} \sum_k
            \frac{\exp \phi(z_{i,k}, z'_{i,k})}{\sum_j \exp \phi(z_{i,k}, z'_{i,j})}

    The paper's denominator holds only the pairs :math:`(z_{i,j}, z'_{i,j})`, which makes
    Eq. 12 a constant. :math:`\phi` is the cosine of standardised embeddings over the
    temperature, so that factors can't be told apart by a mere offset.

    Parameters
    ----------
    z, z_augmented : Tensor of shape (k, n, width)
        Standardised embeddings from the architectures and from their augmentations (Eq. 11).
    temperature : float

    Returns
    -------
    Tensor of shape ()
    """
    own, other = (F.normalize(x, dim=-1).transpose(0, 1) for x in (z, z_augmented))
    recognised = (own @ other.mT / temperature).log_softmax(-1).diagonal(dim1=1, dim2=2)
    return math.log(len(z)) - recognised.logsumexp(-1).mean()
