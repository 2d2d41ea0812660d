PYTHON ?= python3
BIN := .venv/bin
DEMO := $(BIN)/triage --home .demo

.PHONY: run test lint docs eval bench bench-review model clean

run: .venv/installed-run
	$(DEMO) batch tickets/
	$(DEMO) pending

test: .venv/installed-dev
	$(BIN)/python -m compileall -q triage
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/python -m tests.cli.reference > docs/commands.md
	$(BIN)/python -m tests.cli.picture > docs/review.svg

eval: .venv/installed-run
	$(if $(DATA),,$(error Name the folder of evaluation sets: make eval DATA=DIR))
	$(BIN)/python -m tests.bench.evaluate $(DATA) $(ONLY)

bench: .venv/installed-dev
	$(BIN)/python -m tests.bench.speed $(if $(DATA),--data $(DATA)) $(ONLY)

bench-review: .venv/installed-dev
	$(if $(DATA),,$(error Name the folder of evaluation sets: make bench-review DATA=DIR))
	$(BIN)/python -m tests.bench.review $(DATA)/inboxes/bikes

model: .venv/installed-run
	$(BIN)/pip install -q --disable-pip-version-check -c .ci/constraints.txt -e '.[train]'
	$(BIN)/python -m triage.understand.training $(ONLY)

clean:
	rm -rf .venv .demo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-run: pyproject.toml .ci/constraints.txt | $(BIN)/python
	$(BIN)/pip install -q --disable-pip-version-check -c .ci/constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml .ci/constraints.txt | $(BIN)/python
	$(BIN)/pip install -q --disable-pip-version-check -c .ci/constraints.txt -e '.[dev]'
	touch $@ .venv/installed-run
