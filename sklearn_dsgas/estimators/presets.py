"""The paper's configuration and its ablations."""

from typing import Any

from sklearn_dsgas.search import DSGAS

_ABLATIONS: dict[str | None, dict[str, Any]] = {
    None: {},
    "contrast": {"objective": "pretext"},
    "routing": {"objective": "pretext", "routing": False},
    "factors": {"objective": "pretext", "routing": False},
}
_LEVELS: dict[str, dict[str, Any]] = {
    "graphs": {"k": 4, "hidden_size": 32, "n_layers": 3, "pretext": "graphcl"},
    "nodes": {"k": 3, "hidden_size": 128, "n_layers": 2, "pretext": "lagraph"},
}
# The paper leaves these open.
_TRAINING: dict[str, dict[str, float]] = {
    "graphs": {"batch_size": 128, "max_epochs": 10, "learning_rate": 1e-3},
    "nodes": {"batch_size": 4096, "max_epochs": 5, "learning_rate": 2e-4},
}


def paper_settings(level: str = "graphs", *, without: str | None = None) -> dict[str, Any]:
    """Return the parameters that reproduce the paper (appendix D).

    Parameters
    ----------
    level : {"graphs", "nodes"}, default="graphs"
        For `DSGASTransformer` or for `DSGASNodeTransformer`.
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
    for name, value, known in (("level", level, _LEVELS), ("without", without, _ABLATIONS)):
        if value not in known:
            raise ValueError(f"{name} must be one of {list(known)}, got {value!r}.")
    search = DSGAS(
        start="random",
        decorrelation=0.0,
        batch_share=1.0,
        learning_rate=0.03,
        equal_scales=level == "nodes",
        **_ABLATIONS[without],
    )
    return {
        **_LEVELS[level],
        **({"k": 1} if without == "factors" else {}),
        "search": search,
        "readout": "searched",
        "features": "raw",
        **_TRAINING[level],
    }
