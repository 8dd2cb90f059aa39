PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo reproduce test lint

demo: $(VENV)/installed
	$(BIN)/shortlist run examples/compressors/study.toml

# DATA is the folder of public data sets that docs/papers.md names. ARGS goes to the script.
reproduce: $(VENV)/installed-dev
	$(BIN)/python -m benchmarks.reproduce $(if $(DATA),--data "$(DATA)") $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch $@ $(VENV)/installed
