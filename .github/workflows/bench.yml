name: Benchmark

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: bench-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  bench:
    # The variable BENCH_RUNNER names a self-hosted runner. Forks get a hosted one regardless.
    # A fork can edit this line, so read "Forks" in docs/ci.md before you add a runner.
    runs-on: >-
      ${{ (github.event_name != 'pull_request' || github.event.pull_request.head.repo.full_name == github.repository)
      && vars.BENCH_RUNNER || 'macos-latest' }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
        with:
          # A pull request is checked out merged into its base, which is then HEAD^1.
          fetch-depth: 2
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            target
            .breakeven/build/target
            .breakeven/build/workers
          key: bench-${{ runner.os }}-${{ runner.arch }}-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('Cargo.lock') }}-${{ github.event_name }}
          restore-keys: bench-${{ runner.os }}-${{ runner.arch }}-${{ env.RUSTUP_TOOLCHAIN }}-
      - name: Measure
        run: make bench BASELINE="$BASELINE" ARGS="--require-gpu --github"
        env:
          BASELINE: ${{ github.event_name == 'pull_request' && 'HEAD^1' || '' }}
      - name: Upload the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: breakeven-report
          path: reports/latest
          overwrite: true
