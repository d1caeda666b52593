PYTHON ?= python3
BIN := .venv/bin
ABLATIONS := transfer slm bit_depth bias activation channel_sum gain pooling noise best
BENCH_STUDIES := pixels one_panel cifar10 loop

.PHONY: install test lint table1 ablations bench-studies pins settings

install: .venv/installed
	@echo "To put optexp on your PATH: source .venv/bin/activate"

.venv/installed: pyproject.toml .ci/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --constraint .ci/constraints.txt --editable '.[dev]'
	@# Without its dependencies: its OpenCV would replace the headless one, and need a display's libraries.
	$(BIN)/python -m pip install --quiet --constraint .ci/constraints.txt --no-deps slmsuite
	touch $@

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

table1: install
	$(BIN)/optexp study table1 $(OVERRIDES)

# A job on each core finishes sooner than one job on all of them. A study that fails does not stop the rest.
ablations: STUDIES = $(ABLATIONS)
bench-studies: STUDIES = $(BENCH_STUDIES)
ablations bench-studies: install
	@status=0; for study in $(STUDIES); do \
		$(BIN)/optexp study $$study hydra/launcher=joblib $(OVERRIDES) || status=1; \
	done; exit $$status

pins: install
	$(BIN)/python -m pip freeze --exclude-editable > .ci/constraints.txt

settings: install
	$(BIN)/python tests/settings_page.py
