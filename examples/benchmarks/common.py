"""What the benchmarks share: results kept a cell at a time, tables and timers."""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_dsgas.files import replacing

RESULTS = Path(os.environ.get("BENCHMARK_RESULTS", "benchmark_results"))
ROOT = Path(__file__).parents[2]
OPTIONS = argparse.Namespace(write=False)


def arguments(doc: str | None, **lists: Iterable[Any]) -> argparse.Namespace:
    """Parse one option for each list, which narrows it, ``--show`` and ``--write``."""
    parser = argparse.ArgumentParser(description=doc)
    for name, values in lists.items():
        default = list(values)
        parser.add_argument(f"--{name}", nargs="+", type=type(default[0]), default=default)
    parser.add_argument("--show", action="store_true", help="print what is finished; run nothing")
    parser.add_argument("--write", action="store_true", help="put the tables into the manual")
    parser.parse_args(namespace=OPTIONS)
    return OPTIONS


def cell(run: Callable[[], Any] | None, *key: Any) -> Any:
    """Return the stored result under `key`; a missing one is computed, if `run` is given."""
    path = RESULTS.joinpath(*(re.sub(r"[^\w.=-]+", "_", str(part)) for part in key), "result.json")
    if run and not path.exists():
        result = run()
        with replacing(path) as partial:
            partial.write_text(json.dumps(result, default=float))
    return json.loads(path.read_text()) if path.exists() else None


def fill(topic: str, options: argparse.Namespace, rows: dict[str, Any], measure: Any) -> Any:
    """Return ``measure(row, set, seed)`` as a list for each row and set that `options` names.

    Each of `rows` ends in the sets that it runs on and its number of seeds. A set that no row
    lists runs with every row, and seeds for development count from 100.
    """
    listed = {name for *_, sets, _ in rows.values() for name in sets}
    results: Any = {row: {name: [] for name in options.sets} for row in options.rows}
    for row in options.rows:
        *_, sets, n_seeds = rows[row]
        for seed in (seed for seed in options.seeds if seed % 100 < n_seeds):
            for name in (name for name in options.sets if name in sets or name not in listed):
                run = None if options.show else partial(measure, row, name, seed)
                if (result := cell(run, topic, row, name, seed)) is not None:
                    results[row][name].append(result)
    return results


def rounded(value: float, digits: int = 3) -> str:
    """Format so many significant digits, with no exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def spread(values: list[float]) -> str:
    """Format shares as a mean and a deviation in percent."""
    if len(values) < 2:
        return f"{100 * values[0]:.1f}" if values else ""
    return f"{100 * np.mean(values):.1f}±{100 * np.std(values):.1f}"


def print_table(title: str, rows: dict[Any, dict[Any, Any]]) -> None:
    """Print a Markdown table; with ``--write``, also put it into the manual."""
    rows = {name: row for name, row in rows.items() if any(row.values())}
    columns = [*dict.fromkeys(column for row in rows.values() for column in row)]
    lines = [[title, *columns], ["---"] * (len(columns) + 1)]
    lines += [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    print("\n" + "".join(map(_line, lines)), end="", flush=True)
    if OPTIONS.write:
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
            old = page.read_text("utf-8")
            if (new := updated(old, f"{Path(sys.argv[0]).name}: {title}", rows)) != old:
                page.write_text(new, "utf-8")


def updated(page: str, marker: str, rows: dict[Any, dict[Any, Any]]) -> str:
    """Return a page with new figures in the tables that follow a marker.

    The page says which rows and columns it shows. A row that this run has not measured in all of
    its filled columns stays as it is, so a long table can be rerun a part at a time.
    """

    def table(found: re.Match[str]) -> str:
        header, rule, *body = found[0].splitlines(keepends=True)
        columns = _cells(header)[1:]
        for i, (name, *old) in enumerate(map(_cells, body)):
            new = [str(rows.get(name, {}).get(column, "")) for column in columns]
            if all(now or not before for now, before in zip(new, old, strict=True)):
                body[i] = _line([name, *new])
        return "".join([header, rule, *body])

    return re.sub(rf"(?<=<!-- {re.escape(marker)} -->\n)(\|.*\n)+", table, page)


def _cells(line: str) -> list[str]:
    return [part.strip() for part in line.split("|")[1:-1]]


def _line(cells: Iterable[Any]) -> str:
    return f"| {' | '.join(map(str, cells))} |\n"


def print_scores(title: str, scores: dict[Any, dict[Any, list[float]]]) -> None:
    """Print each row's scores over the seeds, and their mean where no column is missing."""
    rows = {}
    for name, row in scores.items():
        rows[name] = {column: spread(values) for column, values in row.items()}
        if all(row.values()) and len(row) > 1:
            rows[name]["Mean"] = f"{100 * np.mean([np.mean(v) for v in row.values()]):.1f}"
        counts = sorted({len(values) for values in row.values() if values})
        rows[name]["Seeds"] = "-".join(map(str, counts))
    print_table(title, rows)


def seconds(run: Callable[[], Any], repeats: int = 1) -> float:
    """Return the shortest of some runs' durations."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        durations.append(time.perf_counter() - start)
    return min(durations)
