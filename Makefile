PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest

.PHONY: demo test test-lowest lint bench reference

demo: .venv/installed
	$(BIN)/gdl run examples/beer_quiche.game equilibrium
	@echo
	$(BIN)/gdl run examples/chain_store.game
	@echo
	$(BIN)/gdl run examples/environment1.game

test: .venv/installed-test
	$(BIN)/pytest -n auto

# The tests at the lowest declared versions, in an environment of their own. Those versions need Python 3.11 or 3.12.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# `make bench AREAS="solving learning"` runs only those modules of benchmarks/.
bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(AREAS)

reference: .venv/installed
	$(BIN)/python docs/reference.py

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gdl needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(LOWEST)/installed: pyproject.toml .ci/lowest.py | $(BIN)/python
	$(BIN)/python -m venv --clear $(LOWEST)
	$(BIN)/python .ci/lowest.py >$(LOWEST)/constraints.txt
	$(LOWEST)/bin/python -m pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[test]'
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@ .venv/installed
