#!/usr/bin/env bash
# Installs texfuzz in one way (path, git or package), and uses it from an empty folder.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target/install}
case ${1:-} in
path) source=(--path "$PWD") ;;
git) source=(--git "file://$PWD" --rev "$(git rev-parse HEAD)" texfuzz) ;;
package)
    cargo package --no-verify --allow-dirty --quiet
    tar -xf "$CARGO_TARGET_DIR"/package/texfuzz-*.crate -C "$scratch"
    source=(--path "$scratch"/texfuzz-*)
    ;;
*)
    echo "usage: $0 path|git|package" >&2
    exit 2
    ;;
esac

# From outside the checkout, so that its Cargo settings play no part.
mkdir "$scratch/empty"
cd "$scratch/empty"
cargo install --quiet --locked --root "$scratch/root" "${source[@]}"
rm -rf "$scratch"/texfuzz-*

passed=0
expect() {
    local status=0
    "$scratch/root/bin/texfuzz" "${@:2}" >"$scratch/log" 2>&1 || status=$?
    if ((status != $1)); then
        cat "$scratch/log" >&2
        echo "FAILED: texfuzz ${*:2} exited $status, not $1" >&2
        exit 1
    fi
    passed=$((passed + 1))
}
expect 0 fuzz --driver sim --seconds 2
expect 1 fuzz --driver sim:border-as-clamp --seconds 60 --stop-at-first
expect 0 replay --driver sim crash-repros
expect 1 explain --recorded crash-repros/*.toml
expect 1 export --driver sim:border-as-clamp crash-repros/*.toml --out report
[[ -s report/repro.c && -s report/report.md && -s report/report.html ]]
expect 0 conform --driver sim
echo "install: $passed passed, 0 failed"
