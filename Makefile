PYTHON ?= python3
BIN := .venv/bin
# The install compiles nothing, so each module's bytecode is kept when it is first imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint wheel docs bench

.venv/.ready: pyproject.toml constraints-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints-dev.txt --editable '.[dev]'
	touch $@

demo: .venv/.ready
	$(BIN)/wearaudit demo --out out/demo

# The test processes fill the cores between them, so each library keeps to one thread.
test: .venv/.ready
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --dist worksteal

lint: .venv/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.ready
	$(BIN)/mkdocs build --quiet --strict

wheel: .venv/.ready
	bash .ci/check-wheel

# Bytecode is made first, so that no timed start pays for it. A few libraries' files do not compile.
bench: .venv/.ready
	$(BIN)/pip install --quiet --constraint constraints-dev.txt --editable '.[bench]'
	$(BIN)/pip install --quiet --no-deps whyshift
	-$(BIN)/python -m compileall -qq -j 0 .venv/lib src
	for file in benchmarks/speed_*.py; do $(BIN)/python -m benchmarks.$$(basename $$file .py) || exit; done
