#!/usr/bin/env bash
# Short runs of the cargo-fuzz targets on the simulator, with and without the sanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
fail() {
    tail -n 30 "$scratch/log" >&2
    echo "FAILED: $1" >&2
    exit 1
}

# The fault must end the run with one confirmed finding whose name ends in its trigger.
expect_finding() {
    local sanitizer=$1 fault=$2 trigger=$3 out=$scratch/$1-$2 inputs=$scratch/$1-$2-inputs
    mkdir "$out" "$inputs"
    if TEXFUZZ_DRIVER=sim:$fault TEXFUZZ_OUT=$out TEXFUZZ_TIMEOUT=1 cargo fuzz run -s "$sanitizer" texture \
        "$inputs" corpus/texture -- -seed=1 -max_total_time=600 "-artifact_prefix=$scratch/" >"$scratch/log" 2>&1; then
        fail "$fault was not found"
    fi
    grep -qx "confirmed = true" "$out"/*"$trigger.toml" || fail "$fault was not minimized to $trigger"
    passed=$((passed + 1))
}

before=$(git status --porcelain)
for sanitizer in address none; do
    TEXFUZZ_DRIVER=sim cargo fuzz run -s $sanitizer texture -- -runs=3000 >"$scratch/log" 2>&1 ||
        fail "the clean simulator, sanitizer $sanitizer"
    grep "fetches judged exactly" "$scratch/log" || fail "no summary"
    passed=$((passed + 1))
    expect_finding $sanitizer ruined-context "+700+shape=3d+address-z=mirror+channels=2"
    expect_finding $sanitizer crash "+shape=2d-layered+format=s16"
done
expect_finding none border-as-clamp "+resource=pitch2d+address-x=border"
expect_finding none hang "+shape=1d-layered+format=f16+filter=linear"
cargo fuzz run -s none case_file -- -runs=50000 >"$scratch/log" 2>&1 || fail "the case-file reader"
passed=$((passed + 1))
[[ $(git status --porcelain) == "$before" ]] || fail "a run changed the checkout"
echo "fuzz-targets: $passed passed, 0 failed"
