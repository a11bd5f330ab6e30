PYTHON ?= python3
VENV ?= .venv
# Brax and gymnax hold MuJoCo and Gymnasium back, so they are kept apart.
JAX_VENV ?= .venv-jax
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-jax accuracy lint format install

# The example has a real flaw, so the demo succeeds on exit status 1 and on no other.
demo: $(VENV)/.installed
	$(BIN)/rewardlint run checks/reward-loop/flawed.py:Env --out reports; test $$? -eq 1

test: $(VENV)/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-jax: $(JAX_VENV)/.installed-jax
	$(JAX_VENV)/bin/pytest tests/batched tests/terms/test_rows_in_jax.py -k 'jax or gymnax or brax'

accuracy: $(VENV)/.installed
	$(BIN)/python benchmarks/accuracy.py --quick

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix --exit-zero --quiet
	$(BIN)/ruff format

install: $(VENV)/.installed-dev

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(JAX_VENV)/.installed-jax: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(JAX_VENV)
	$(JAX_VENV)/bin/pip install --quiet --constraint constraints.txt --editable '.[simulators]' pytest hypothesis
	touch $@
