PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo
OF_PROCESSES := cli/test_compile.py cli/test_process.py tables/test_limits.py server/test_label_page.py server/test_page.py
# Many tests start a process, which is quicker with bytecode and without idle BLAS threads.
PYTEST := PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
SUITE ?= peers
FOLDER = $(or $(CORPORA),$(error Give a folder of corpora: make $@ CORPORA=path))

.PHONY: demo test test-bounds lint bench papers clean

demo: .venv/has-base
	@$(BIN)/dragpush example $(DEMO) > /dev/null
	$(BIN)/dragpush train $(DEMO)/tickets.csv -o $(DEMO)/tickets.dragpush
	$(BIN)/dragpush evaluate $(DEMO)/tickets.dragpush $(DEMO)/test.csv
	$(BIN)/dragpush predict $(DEMO)/tickets.dragpush $(DEMO)/inbox.csv

test: .venv/has-dev
	$(PYTEST)

# Kernels check no bounds, so their tests run again with Numba's checks on.
test-bounds: .venv/has-dev
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(addprefix --ignore=tests/,$(OF_PROCESSES)) $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks.$(SUITE) $(FOLDER) $(ARGS)

papers: .venv/has-base
	$(BIN)/python -m benchmarks.papers $(FOLDER)

clean:
	rm -rf .venv build

$(BIN)/python:
	$(PYTHON) -m venv .venv

# has-dev installs the extra "dev", and so on; has-base installs none.
.PRECIOUS: .venv/has-%
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	@touch $@
