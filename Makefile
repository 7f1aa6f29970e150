PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: setup demo test lint soak bench bench-workflows

setup: $(VENV)/ready

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[all]" --group dev
	touch $@

demo: setup
	$(BIN)/headrace run examples/redact-logs/pipeline.yaml

test: setup
	$(BIN)/pytest -q

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soak: setup
	HEADRACE_SOAK=1 $(BIN)/pytest -q

bench: setup
	$(BIN)/python bench/run.py $(ARGS)

bench-workflows: setup
	$(BIN)/python bench/workflows.py $(ARGS)
