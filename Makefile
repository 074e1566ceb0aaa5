PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint e2e stress bench docs

demo: .venv/.installed
	@$(BIN)/python -m scripts.demo

test: .venv/.installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The four real agents against a scripted model. Linux only; installs them with npm into .clients/.
# Their terminal screens depend on timing, so what fails gets one more run, alone.
e2e: .venv/.installed-dev
	$(BIN)/pytest -q -n 2 e2e || { $(BIN)/pytest -q -rfEp --last-failed e2e && \
		echo "::warning::INTERMITTENT: the tests marked PASSED above failed at first, and passed when run again"; }

stress: .venv/.installed-dev
	STRESS=1 $(BIN)/pytest -q -n auto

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
