"""The release's number. It is part of cache keys, so an upgrade never reuses an old search."""

__version__ = "0.2.0.dev0"
