# Needs only Python 3.15 or later, and make. To pick one: make book PYTHON=python3.15
PYTHON ?= python3
BIN := .venv/bin
LOCK := constraints.txt
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check \
	--constraint $(LOCK) --build-constraint $(LOCK)
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 15))'

.PHONY: book install test lock clean environment

# For options of `mlstudy book`: make book OPTIONS=--strict
book: .venv/.book
	$(BIN)/mlstudy book $(OPTIONS)

install: .venv/.book

test: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

lock: environment
	$(BIN)/python tools/lock.py

clean:
	rm -rf _build book/executed

.venv/.book: pyproject.toml $(LOCK) | environment
	$(INSTALL) --editable .
	touch $@

.venv/.test: pyproject.toml $(LOCK) | environment
	$(INSTALL) --editable ".[test]"
	touch .venv/.book $@

environment: | $(BIN)/pip
	@$(BIN)/python $(IS_RECENT) || \
		{ echo ".venv does not have Python 3.15. Delete it, and run this again."; exit 1; }

# pip is the last thing that venv writes, so an interrupted attempt is made again.
$(BIN)/pip:
	@$(PYTHON) $(IS_RECENT) || \
		{ echo "Python 3.15 or later is needed. Name it: make book PYTHON=python3.15"; exit 1; }
	$(PYTHON) -m venv .venv
