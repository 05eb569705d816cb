# Measures each push to the default branch, and fails a pull request that is slower than its base.
name: breakeven

on:
  push:
    branches: [main, master]
  pull_request:

permissions:
  contents: read

jobs:
  bench:
    # A hosted Mac's GPU is virtual: make this check required only on real hardware.
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      # Name the repository that you got breakeven from, and a commit of it.
      - uses: THE_OWNER/breakeven/.github/actions/bench@THE_COMMIT
