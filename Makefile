# Works with the GNU make 3.81 that macOS ships.

CARGO ?= cargo
SUITE ?=
ARGS ?=
# A revision. With it, `bench` compares; without it, `compare` takes the merge base.
BASELINE ?=
# `tune` rebuilds in seconds; `release` is for figures that you keep.
PROFILE ?= release
# The same set for tests and examples, so that they share one build of the dependencies.
PACKAGES = --workspace --exclude gate-trial
# Set it empty if the PATH already has these.
WITH_PYTHON ?= sh scripts/with-tools.sh "python numpy python-duckdb pyarrow-core ruff mypy"
PYTHON_SOURCES = peers/breakeven examples/python-peer scripts tests/data/orders

BREAKEVEN = $(CARGO) run --locked --profile $(PROFILE) --
# Through the environment, so that the shell reads no revision as a command.
export BASELINE
COMPARE = compare $(if $(BASELINE),--baseline="$$BASELINE")

.PHONY: bench compare test test-with-peers examples peers lint adapter

bench: adapter
	$(BREAKEVEN) $(if $(BASELINE),$(COMPARE),run) $(SUITE) $(ARGS)

compare: adapter
	$(BREAKEVEN) $(COMPARE) $(SUITE) $(ARGS)

test: adapter
	$(CARGO) test --locked $(PACKAGES)

examples: adapter
	BREAKEVEN_LOCK=. $(CARGO) bench --locked $(PACKAGES) --profile dev --bench fft --bench tridiagonal

test-with-peers:
	$(WITH_PYTHON) $(MAKE) test

peers: adapter
	test -d target/peers || python3 -m venv target/peers
	target/peers/bin/pip install -q -r peers/requirements.txt $(PEER_PACKAGES)
	PATH="$(CURDIR)/target/peers/bin:$$PATH" $(BREAKEVEN) run $(or $(SUITE),peers) $(ARGS)
	python3 scripts/race_table.py reports/latest/results.json

lint:
	$(WITH_PYTHON) ruff format --check --config peers/pyproject.toml $(PYTHON_SOURCES)
	$(WITH_PYTHON) ruff check --config peers/pyproject.toml $(PYTHON_SOURCES)
	$(WITH_PYTHON) mypy --config-file peers/pyproject.toml $(PYTHON_SOURCES)
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --all-targets --no-default-features -- -D warnings
	$(CARGO) clippy --locked --all-targets --no-default-features --features gpu -- -D warnings

adapter:
	@sh scripts/ensure-adapter.sh
