"""The paper's configuration and its ablations."""

from typing import Any

from sklearn_dsgas.search import DSGAS

_ABLATIONS: dict[str | None, dict[str, Any]] = {
    None: {},
    "contrast": {"objective": "pretext"},
    "routing": {"objective": "pretext", "routing": False},
    "factors": {"objective": "pretext", "routing": False},
}


def paper_settings(without: str | None = None) -> dict[str, Any]:
    """Return the parameters that reproduce the paper (appendix D).

    Parameters
    ----------
    without : {"contrast", "routing", "factors"}, optional
        One of the paper's ablations (section 4.2), each of which includes those before it:
        search on the pretext loss; also weigh the factors equally; also use one factor.

    Returns
    -------
    dict

    Examples
    --------
    >>> from sklearn_dsgas import DSGASTransformer
    >>> DSGASTransformer(**paper_settings(without="factors")).k
    1
    """
    if without not in _ABLATIONS:
        raise ValueError(f"without must be one of {list(_ABLATIONS)}, got {without!r}.")
    return {
        "k": 1 if without == "factors" else 4,
        "hidden_size": 32,
        "n_layers": 3,
        "search": DSGAS(decorrelation=0.0, batch_share=1.0, **_ABLATIONS[without]),
        "pretext": "graphcl",
        "readout": "searched",
        "features": "raw",
        "max_epochs": 20,
        "batch_size": 128,
        "learning_rate": 1e-3,
    }
