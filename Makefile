# Needs only Python 3.11 or later. Choose another interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint docs

# Both commands are meant to find a fault, so any exit code but 1 fails the demo.
demo: $(VENV)/.has-product
	@printf '\n== Can any predictor give both sides of the COMPAS dispute what they asked for?\n\n'
	$(BIN)/fairspec check examples/compas/compas.fair; test $$? -eq 1
	@printf '\n== With a tolerance of 5 points, one can. Did COMPAS?\n\n'
	$(BIN)/fairspec eval examples/compas/audit.fair examples/compas/counts.csv; test $$? -eq 1
	@printf '\n== Arrests are not offences. How much skew would overturn either finding?\n\n'
	$(BIN)/fairspec eval examples/compas/reoffending.fair examples/compas/counts.csv; test $$? -eq 1

# The Spark tests need Java 17 or later, and are skipped without it.
test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.has-lint $(VENV)/.has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the reference pages, the editor's words, and the output that the docs and snapshots show. Read the diff before committing it.
docs: $(VENV)/.has-test
	FAIRSPEC_REFRESH=1 $(BIN)/python -m pytest -q tests/review/test_textmate.py tests/review/test_explain.py tests/test_docs.py tests/language/test_messages.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "fairspec needs Python 3.11 or later")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-product: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-lint: $(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@
