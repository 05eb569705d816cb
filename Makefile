# Works with the GNU make 3.81 that macOS ships.

CARGO ?= cargo
SUITE ?=
ARGS ?=
# `tune` rebuilds in seconds; `release` is for figures that you keep.
PROFILE ?= release
# The same set for tests and examples, so that they share one build of the dependencies.
PACKAGES = --workspace --exclude gate-trial

.PHONY: bench test examples lint adapter

bench: adapter
	$(CARGO) run --locked --profile $(PROFILE) -- run $(SUITE) $(ARGS)

test: adapter
	$(CARGO) test --locked $(PACKAGES)

examples: adapter
	$(CARGO) bench --locked $(PACKAGES) --profile dev --bench fft --bench tridiagonal

lint:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --locked --all-targets --no-default-features -- -D warnings
	$(CARGO) clippy --locked --all-targets --no-default-features --features gpu -- -D warnings

adapter:
	@sh scripts/ensure-adapter.sh
