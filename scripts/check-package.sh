#!/bin/sh
# Fails if the program is compiled from a file that `cargo package` leaves out.
set -eu
cd "$(dirname "$0")/.."

cargo build --locked --quiet
packaged=$(cargo package --list --locked --allow-dirty)
# Cargo's list of the binary's sources has every file that is embedded.
tr ' ' '\n' <"${CARGO_TARGET_DIR:-target}/debug/breakeven.d" | grep -v ':$' | while read -r source; do
    file=$(realpath "$source")
    file=${file#"$(pwd -P)/"}
    if ! echo "$packaged" | grep -qxF "$file"; then
        echo "$file is compiled in, but not packaged" >&2
        exit 1
    fi
done
