#!/bin/sh
# Usage: with-tools.sh "PACKAGE..." COMMAND...
# Runs a command with conda-forge packages on its PATH, installing them on first use.
set -eu

packages=$1
shift
tools="${XDG_CACHE_HOME:-$HOME/.cache}/breakeven/tools-$(echo "$packages" | cksum | cut -d ' ' -f 1)"

if [ ! -e "$tools/installed" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "This check needs micromamba, to install: $packages" >&2
        exit 1
    fi
    echo "Installing $packages in $tools" >&2
    rm -rf "$tools"
    # shellcheck disable=SC2086 # One word for each package.
    micromamba create -y -q -p "$tools" -c conda-forge $packages
    touch "$tools/installed"
fi
PATH="$tools/bin:$PATH" exec "$@"
