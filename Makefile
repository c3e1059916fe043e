PYTHON ?= python3
DATA ?= data
BIN := .venv/bin

.PHONY: demo test bench-accuracy bench-speed bench-learning bench-defaults bench-networks

demo: .venv/.plain
	@printf '%s\n' "a stone cracked my windscreen" "What is my excess?" "Can a parrot learn two languages?" \
		| $(BIN)/answerpick ask examples/insurance-faq.csv -
	@echo "怎么退保" | $(BIN)/answerpick ask examples/insurance-faq-zh.csv -

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q

bench-accuracy bench-speed bench-learning bench-defaults bench-networks: bench-%: .venv-bench/.bench
	.venv-bench/bin/python -m benchmarks.$* --data $(DATA) $(ARGS)

.venv/.plain: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# The peers hold transformers back, so they get an environment of their own.
.venv-bench/.bench: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable '.[bench]'
	touch $@
