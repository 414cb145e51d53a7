# Every target installs what it needs into .venv. Choose the Python with: make lab PYTHON=python3.15
PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin

.PHONY: lab site test test-slow test-site test-site-all lint notebooks wheel bench

lab: .venv/has-course
	$(BIN)/fishcps lab $(ARGS)

site: .venv/has-site
	$(BIN)/fishcps site site $(ARGS)
	$(BIN)/python -m http.server --directory site --bind 127.0.0.1 $(PORT)

test: .venv/has-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

test-slow: .venv/has-dev
	$(BIN)/python -m pytest --numprocesses 2 -m slow $(ARGS)

test-site: .venv/has-dev
	$(BIN)/python -m pytest -m site -k "not shallow" $(ARGS)

test-site-all: .venv/has-dev
	$(BIN)/python -m pytest -m site $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy fishcps

notebooks: .venv/has-course
	$(BIN)/fishcps build $(ARGS)

wheel: .venv/has-course
	FISHCPS_BUILD=+$$(date -u +%Y%m%d.%H%M%S) $(BIN)/python -m pip wheel --no-deps --wheel-dir dist .

bench: .venv/has-bench
	@set -e; for script in $(filter-out %/timing.py,$(wildcard benchmarks/*.py)); do \
		printf '\n## %s\n\n' $$script; $(BIN)/python $$script; \
	done

.venv/has-course: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --disable-pip-version-check --editable ".[$*]"
	touch $@ .venv/has-course

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("fishcps needs Python 3.15 or later. Name one, as in: make lab PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
