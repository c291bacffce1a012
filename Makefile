PYTHON ?= $(if $(shell python3.15 --version 2>/dev/null),python3.15,python3)
IS_SUPPORTED = $(shell $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null && echo yes)
ENVIRONMENT := .venv/python-3.15
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --only-binary :all:
BENCHMARKS ?= keys diagnosis guessing check bulk documents courses rush dashboard features interfaces build start

.PHONY: run test lint bench constraints

run: .venv/installed
	$(BIN)/seedgrade serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check . .ci/dockerfile
	$(BIN)/ruff format --check . .ci/dockerfile
	$(BIN)/mypy --strict service/seedgrade reference
	@# Every assignment's module has the same name, so each is checked by itself.
	for file in assignments/[!_]*/assignment.py; do $(BIN)/mypy --strict $$file || exit; done
	$(BIN)/lint-imports

bench: .venv/installed-dev
	@for name in $(BENCHMARKS); do echo "## $$name"; $(BIN)/python -m benchmarks.$$name || exit; done

# Pins the newest releases that pyproject.toml allows.
constraints:
	rm -rf .venv
	$(MAKE) $(ENVIRONMENT)
	$(PIP_INSTALL) -e '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

# Named after the Python version, so that an environment from an older one is replaced.
$(ENVIRONMENT):
	$(if $(IS_SUPPORTED),,$(error seedgrade needs Python 3.15 or later, which '$(PYTHON)' is not. Install it, or set PYTHON=/path/to/python3.15))
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/installed: $(ENVIRONMENT) pyproject.toml constraints.txt
	$(PIP_INSTALL) -c constraints.txt -e .
	touch $@

.venv/installed-dev: $(ENVIRONMENT) pyproject.toml constraints.txt
	$(PIP_INSTALL) -c constraints.txt -e '.[dev]'
	touch .venv/installed $@
