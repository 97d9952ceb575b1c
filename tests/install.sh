#!/usr/bin/env bash
# Installs texfuzz in one way (path, git or package), and uses it from an empty folder.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The dependencies come from the build of the other tests. Only texfuzz itself is compiled again, and
# with less optimization, since what is tested is that its files suffice.
export CARGO_TARGET_DIR=$PWD/target
quickly=(--debug --config profile.dev.package.texfuzz.opt-level=1)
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

# A program for `capture`, with the simulator as its driver.
cargo build --quiet --example sim_driver
cp target/debug/examples/libsim_driver.so "$scratch/libcuda.so.1"
cc -std=gnu11 -DLINKED tests/data/capture/program.c -o "$scratch/program" \
    -L"$scratch" -Wl,-rpath,"$scratch" -l:libcuda.so.1

# From outside the checkout, so that its Cargo settings play no part.
mkdir "$scratch/empty"
cd "$scratch/empty"
cargo install --quiet --locked --root "$scratch/root" "${quickly[@]}" "${source[@]}"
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
expect 0 fuzz --driver sim:border-as-clamp --cases 1000 --baseline crash-repros --out night
expect 0 report crash-repros night --out report.html
grep -qF "$(basename crash-repros/*.toml)" report.html
expect 0 capture --out cases -- "$scratch/program" plain
expect 0 replay --driver sim cases
expect 0 replay --driver sim crash-repros
expect 1 explain --recorded crash-repros/*.toml
expect 1 export --driver sim:border-as-clamp crash-repros/*.toml --out report
[[ -s report/repro.c && -s report/report.md && -s report/report.html ]]
expect 0 conform --driver sim
echo "install: $passed passed, 0 failed"
