#!/bin/sh
# Usage: download.sh RELEASE_URL FOLDER
# Unpacks this platform's archive of a release, so that the program is FOLDER/bin/breakeven.
set -eu

url=$1
folder=$2
name="breakeven-$(uname -s)-$(uname -m).tar.gz"
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for file in "$name" "$name.sha256"; do
    curl --fail --silent --show-error --location --retry 3 --output "$stage/$file" "$url/$file"
done
(cd "$stage" && shasum -a 256 -c "$name.sha256")
mkdir -p "$folder"
tar -xzf "$stage/$name" -C "$folder"
"$folder/bin/breakeven" --version
