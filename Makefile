# Works with the GNU make 3.81 that macOS ships.

CARGO ?= cargo
SUITE ?=
ARGS ?=
# `tune` rebuilds in seconds; `release` is for figures that you keep.
PROFILE ?= release

.PHONY: bench test lint adapter

bench: adapter
	$(CARGO) run --locked --profile $(PROFILE) -- run $(SUITE) $(ARGS)

test: adapter
	$(CARGO) test --locked

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --all-targets -- -D warnings
	$(CARGO) clippy --locked --all-targets --no-default-features -- -D warnings
	$(CARGO) clippy --locked --all-targets --no-default-features --features gpu -- -D warnings

adapter:
	@sh scripts/ensure-adapter.sh
