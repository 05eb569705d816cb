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
  RUSTUP_TOOLCHAIN: "1.100"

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
      - name: Pack the run
        id: pack
        if: >-
          ${{ !cancelled() && github.event_name == 'push'
          && github.ref == format('refs/heads/{0}', github.event.repository.default_branch) }}
        run: |
          mkdir -p "$RUNNER_TEMP/run"
          cp target/release/breakeven "$RUNNER_TEMP/run"
          target/release/breakeven export --format run >"$RUNNER_TEMP/run/run.json.gz"
      - if: ${{ !cancelled() && steps.pack.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: breakeven-run
          path: ${{ runner.temp }}/run
          overwrite: true
          retention-days: 1
    outputs:
      packed: ${{ steps.pack.outcome == 'success' }}

  # A job of its own, so that no build and no pull request ever has leave to write.
  history:
    needs: bench
    if: ${{ !cancelled() && github.event_name == 'push' && needs.bench.outputs.packed == 'true' }}
    runs-on: ${{ vars.BENCH_RUNNER || 'macos-latest' }}
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v7
        with:
          name: breakeven-run
          path: ${{ runner.temp }}/run
      # It only saves importing every run again.
      - uses: actions/cache@v6
        with:
          path: .breakeven/results.db
          key: history-${{ hashFiles('runner/store/schema.sql') }}-${{ github.run_id }}
          restore-keys: history-${{ hashFiles('runner/store/schema.sql') }}-
      - name: Keep the history
        run: |
          chmod +x "$RUNNER_TEMP/run/breakeven"
          PATH="$RUNNER_TEMP/run:$PATH"
          breakeven import "$RUNNER_TEMP/run/run.json.gz"
          breakeven sync --push
          breakeven report >/dev/null
          breakeven history | sed 's/^/    /' >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: reports/latest

  pages:
    needs: history
    if: ${{ !cancelled() && needs.history.result == 'success' && vars.BENCH_PAGES == 'true' }}
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
