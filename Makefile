PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
DEV_INSTALLED := $(VENV)/.dev-installed

.PHONY: install demo test lint wheel-check results bench

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/fewtrees demo

test: $(DEV_INSTALLED)
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder --durations 15

lint: $(DEV_INSTALLED) node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	node_modules/.bin/tsc -p jsconfig.json

wheel-check:
	PYTHON=$(PYTHON) .ci/check-wheel

# About five hours on two cores. FEWTREES_DATA must name the real treebanks' folder.
results: $(DEV_INSTALLED)
	$(BIN)/python benchmarks/accuracy.py
	$(BIN)/python benchmarks/resources.py
	$(BIN)/python benchmarks/starter.py
	$(BIN)/python benchmarks/advice.py
	$(BIN)/python benchmarks/corrections.py
	$(BIN)/python benchmarks/corrections.py --advice --name advice
	$(BIN)/python benchmarks/corrections.py plot

# About two hours, and a quarter of that once the models are trained.
bench: $(DEV_INSTALLED)
	$(BIN)/python benchmarks/speed.py

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

$(DEV_INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --no-compile -c constraints.txt -e '.[dev]'
	touch $(INSTALLED) $@

node_modules/.installed: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
