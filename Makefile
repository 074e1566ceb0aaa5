PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint e2e handover clients stress bench docs

demo: .venv/.installed
	@$(BIN)/python -m scripts.demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The real agents against a scripted model. Linux only.
e2e: .venv/.installed-dev clients
	$(BIN)/pytest -q -n 2 e2e

# The part of `e2e` that CI runs: one piece of work goes round the seven agents.
handover: .venv/.installed-dev clients
	$(BIN)/pytest -q e2e/test_ring.py

# Installs the agents with npm into .clients/, unless CLIENTS_DIR names a folder that has them.
clients:
	$(PYTHON) -m e2e.rig.packages

stress: .venv/.installed-dev
	STRESS=1 $(BIN)/pytest -q -n auto --dist worksteal

bench: .venv/.installed-dev .venv/.installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

docs: .venv/.installed
	$(BIN)/python -m scripts.commands_page > docs/commands.md
	$(BIN)/python -m scripts.screenshot

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.installed
