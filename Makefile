PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint docs

demo: .venv/has-base
	$(BIN)/python examples/demo.py $(DATA)

test: .venv/has-test
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-docs
	$(BIN)/python -m sphinx --fail-on-warning --quiet docs docs/_build

.venv/has-base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-test .venv/has-docs: .venv/has-%: .venv/has-base
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
