"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Turn an import that fails in this context into the command that installs the extra."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"{error}. Run: pip install 'sklearn-dsgas[{name}]'") from error
