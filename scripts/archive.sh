#!/bin/sh
# Usage: archive.sh PROGRAM FOLDER
# Packs a built program with its licences and completions, as a release has it.
set -eu

program=$1
folder=$2
name="breakeven-$(uname -s)-$(uname -m).tar.gz"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

mkdir -p "$stage/bin" "$stage/completions" "$folder"
cp "$program" "$stage/bin/breakeven"
cp "$(dirname "$0")"/../LICENSE-* "$stage"
"$program" completions bash >"$stage/completions/breakeven.bash"
"$program" completions zsh >"$stage/completions/_breakeven"
"$program" completions fish >"$stage/completions/breakeven.fish"
(cd "$stage" && tar -czf - -- *) >"$folder/$name"
(cd "$folder" && shasum -a 256 "$name" >"$name.sha256")
