"""The code in the README and the manual runs."""

import re
from pathlib import Path

import pytest

from sklearn_dsgas.training import budget, schedule

ROOT = Path(__file__).parents[1]
BLOCKS = {
    page.name: re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize("page", [page for page, blocks in BLOCKS.items() if blocks])
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(schedule, "AUTO_EPOCHS", 1)
    monkeypatch.setattr(budget, "MOST_WORK", 1)
    exec("\n".join(BLOCKS[page]), {"__name__": __name__})
