"""joblib, under whichever backend the user has chosen."""

from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel


def parallel(n_jobs: int | None, prefer: str | None = None) -> Parallel:
    """Return a ``Parallel`` that yields results as they come.

    The backend ``"multiprocessing"`` can't do that, and forks, which hangs once torch has started
    its threads. Threads take its place.
    """
    backend, configured = get_active_backend(prefer=prefer)
    if backend.supports_return_generator:
        return Parallel(n_jobs, prefer=prefer, return_as="generator", max_nbytes=None)
    return Parallel(n_jobs or configured, backend="threading", return_as="generator")
