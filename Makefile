# `make demo` and `make test` set up all that they need in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lock

demo: .venv/.product
	$(BIN)/arcvec parse examples/text.txt --output-format tree
	$(BIN)/arcvec similar en-dm rain --top 5
	$(BIN)/arcvec fillers en-dm drink obj --top 5

test: .venv/.development
	$(BIN)/pytest -q -n auto --dist loadfile $(TESTS)

lint: .venv/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: .venv/.product
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 --no-header --no-annotate \
		-o requirements.lock

.venv/.product: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -c requirements.lock -e .
	touch $@

.venv/.development: .venv/.product
	$(BIN)/python -m pip install -q -r requirements.lock
	touch $@
