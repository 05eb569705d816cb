#!/bin/sh
# Fails if the program is compiled from a file that `cargo package` leaves out.
set -eu
cd "$(dirname "$0")/.."

cargo build --locked --quiet
packaged=$(cargo package --list --quiet --locked --allow-dirty)
# Cargo's list of the binary's sources has every file that is embedded.
tr ' ' '\n' <"${CARGO_TARGET_DIR:-target}/debug/breakeven.d" | grep -v ':$' | while read -r source; do
    # What build.rs writes, and the folders that it watches.
    case $source in */build/*/out/*) continue ;; esac
    [ -f "$source" ] || continue
    file=$(realpath "$source")
    file=${file#"$(pwd -P)/"}
    if ! echo "$packaged" | grep -qxF "$file"; then
        echo "$file is compiled in, but not packaged" >&2
        exit 1
    fi
done
