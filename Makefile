PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FLOORS := .venv-floors
PORT ?= 8000
# Without bytecode, each process that a test starts compiles the whole package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo serve test lint floors bench

demo: $(VENV)/.installed
	$(BIN)/cutline demo --port $(PORT)

serve: $(VENV)/.installed
	$(BIN)/cutline serve --port $(PORT)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Enough tests to use every dependency, at the oldest versions that pyproject.toml allows.
floors: $(FLOORS)/.installed
	$(FLOORS)/bin/pytest -q -n auto --dist worksteal tests/db tests/formats tests/items \
		tests/cli/test_simulate.py tests/survival/test_operations.py tests/services/test_outbox.py \
		tests/services/lti tests/web/api/test_conventions.py \
		tests/web/test_from_upload_to_results.py

$(FLOORS)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear $(FLOORS)
	$(FLOORS)/bin/python .ci/floors.py > $(FLOORS)/constraints.txt
	$(FLOORS)/bin/python -m pip install --quiet --constraint $(FLOORS)/constraints.txt \
		--editable '.[test]'
	touch $@

bench: $(VENV)/.installed-dev $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
