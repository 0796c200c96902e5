#!/bin/bash
# Checks that `cargo install --locked` works from the checkout, from `cargo package`'s output and from
# a git URL (the last commit), and that each installed binary does the main job in another directory.
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
# Shared by the three builds, so that the dependencies are compiled once at most.
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")/install-check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

check() {
    local source=$1 root=$scratch/$1 reply log
    shift
    PATH=$PATH:$root/bin cargo install --quiet --locked --debug --target-dir "$target" --root "$root" "$@"
    reply=$(cd "$root" && env -i HOME="$root" TMPDIR="$root" PATH="$root/bin:/usr/bin:/bin" tailcap -c 'seq 5000')
    log=${reply##*'[Showing lines 3001-5000 of 5000 (2000 line limit). Full output: '}
    seq 5000 | cmp - "${log%]}"
    echo "ok installed from the $source"
}

check checkout --path "$checkout"

cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$scratch"
tar -xzf "$scratch"/package/tailcap-*.crate -C "$scratch" --touch
check crate --path "$scratch"/tailcap-*/

check repository --git "file://$checkout" --rev "$(git rev-parse HEAD)" tailcap
