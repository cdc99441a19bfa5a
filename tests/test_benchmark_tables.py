"""How the benchmarks write their figures into the manual."""

import re
from pathlib import Path

from examples.benchmarks.common import updated

ROOT = Path(__file__).parents[1]
PAGE = """<!-- a.py: R² (gain) -->
| Sets | one | two |
| --- | --- | --- |
| whole | 1 | 2 |
| in part | 3 | 4 |
| short | 5 | |
| cited | 7 | 8 |

| whole | 1 | 2 |
"""


def test_only_rows_that_a_run_has_in_full_are_rewritten():
    rows = {
        "whole": {"two": 20, "one": 10, "more": 0},
        "in part": {"one": 30},
        "short": {"one": 50},
    }
    expected = PAGE.replace("| 1 | 2 |", "| 10 | 20 |", 1).replace("| 5 | |", "| 50 |  |")
    assert updated(PAGE, "a.py: R² (gain)", rows | {"new": {"one": 0}}) == expected
    assert updated(PAGE, "b.py: R² (gain)", rows) == PAGE


def test_every_table_of_figures_names_a_benchmark():
    for page in ("README.md", "docs/benchmarks.md", "docs/speed.md"):
        tables = re.findall(r"(.*)\n((?:\|.*\n)+)", (ROOT / page).read_text("utf-8"))
        markers = [above for above, table in tables if re.search(r"\| \d+\.\d", table)]
        assert markers
        for marker in markers:
            assert (found := re.fullmatch(r"<!-- (\w+\.py): .+ -->", marker)), page
            assert (ROOT / "examples" / "benchmarks" / found[1]).exists()
