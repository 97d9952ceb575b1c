#!/usr/bin/env bash
# Short runs of the cargo-fuzz targets on the simulator, with and without the sanitizer.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
# A backtrace of cargo-fuzz would push the cause out of the log's end.
export RUST_BACKTRACE=0
fail() {
    tail -n 30 "$scratch/log" >&2
    echo "FAILED: $1" >&2
    exit 1
}

# Takes a driver and a sanitizer, and then the arguments of `cargo fuzz run`, which end in libFuzzer's.
texture() {
    TEXFUZZ_DRIVER=$1 TEXFUZZ_OUT=$out TEXFUZZ_TIMEOUT=1 cargo fuzz run -s "$2" texture "${@:3}" \
        "-artifact_prefix=$out/" >"$scratch/log" 2>&1
}

# The fault must end the run with one minimized finding that has exactly this signature, and with
# an artifact that shows the same.
expect_finding() {
    local sanitizer=$1 fault=$2 signature=$3 out=$scratch/$1-$2 inputs=$scratch/$1-$2-inputs
    local finding=$out/$signature.toml
    mkdir "$out" "$inputs"
    if texture "sim:$fault" "$sanitizer" "$inputs" corpus/texture -- -seed=1 -max_total_time=600; then
        fail "$fault was not found"
    fi
    [[ -f $finding && $(grep -cxE "(confirmed|minimized) = true" "$finding") == 2 ]] ||
        fail "$fault was not minimized to $signature, with sanitizer $sanitizer: $(ls "$out")"
    texture sim "$sanitizer" "$out"/crash-* -- || fail "the artifact of $fault fails without it"
    if texture "sim:$fault" "$sanitizer" "$out"/crash-* -- || ! grep -qF "$signature.toml" "$scratch/log"; then
        fail "the artifact of $fault does not reproduce it"
    fi
    [[ $(grep -c "failing input is" "$scratch/log") == 0 ]] || fail "a replay saved another artifact"
    passed=$((passed + 1))
}

check_counts() {
    local runs cases skipped
    runs=$(grep -oP '^Done \K\d+' "$scratch/log")
    cases=$(grep -oP '"stats":\{"cases":\K\d+' "$scratch/log")
    skipped=$(grep -oP '"skipped":\K\d+' "$scratch/log")
    ((cases + skipped == runs)) || fail "$cases cases and $skipped skipped, of $runs inputs"
}

# libFuzzer ends before the last inputs have run, and yet each must be run or counted as skipped.
expect_every_input_counted() {
    local out=$scratch/counted
    mkdir "$out"
    TEXFUZZ_JSON=true texture sim none "$out" corpus/texture -- -runs=3001 || fail "a counted run"
    check_counts
    passed=$((passed + 1))
}

# The input breaks FLT-6 and has the planted trigger. No valid case in its batch may get the blame.
expect_fault_of_misuse_to_be_excused() {
    local out=$scratch/excused inputs=$scratch/excused-inputs
    mkdir "$out" "$inputs"
    cp tests/data/misuse-that-ruins-the-context.bin "$inputs"
    TEXFUZZ_JSON=true texture sim:ruined-context none "$inputs" -- -runs=0 || fail "a misuse ended the run"
    grep -q "but on a misuse: no finding" "$scratch/log" || fail "the misuse was not named"
    grep -qx "read_as_integer = true" "$out"/originals/case-*.toml || fail "the misuse was not saved"
    check_counts
    if texture sim:ruined-context none "$inputs"/*.bin --; then
        fail "a replay that lost its input passed"
    fi
    [[ $(ls "$out") == originals ]] || fail "a misuse left a finding or an artifact"
    passed=$((passed + 1))
}

expect_artifact_to_shrink() {
    local out=$scratch/none-border-as-clamp artifact
    artifact=$(echo "$out"/crash-*)
    # One round of `cargo fuzz tmin`, which ends at the first shorter input that fails.
    if texture sim:border-as-clamp none "$artifact" -- -minimize_crash_internal_step=1 -runs=100000 \
        "-exact_artifact_path=$out/shorter"; then
        fail "no shorter input fails"
    fi
    (($(wc -c <"$out/shorter") < $(wc -c <"$artifact"))) || fail "the artifact did not shrink"
    if texture sim:border-as-clamp none "$out/shorter" --; then
        fail "the artifact shrank to one that passes"
    fi
    passed=$((passed + 1))
}

# Merging takes coverage alone, so a fault cannot cost the corpus an input.
expect_merge_to_run_nothing() {
    local out=$scratch/merged
    mkdir "$out"
    texture sim:border-as-clamp none "$out" corpus/texture -- -merge=1 || fail "a merge"
    grep -q "MERGE-OUTER: .* in 1 attempt" "$scratch/log" || fail "a merge was interrupted"
    (($(find "$out" -type f | wc -l) > 50)) || fail "a merge kept too little"
    passed=$((passed + 1))
}

# A run ends at its first new finding, so it takes two to accept two faults.
expect_only_new_findings_to_fail() {
    local faults=sim:border-as-clamp,wrong-cube-face out=$scratch/accepted inputs=$scratch/accepted-inputs
    local -x TEXFUZZ_BASELINE=$out
    mkdir "$out" "$inputs"
    for _ in 1 2; do
        if texture $faults none "$inputs" corpus/texture -- -seed=1 -max_total_time=600; then
            fail "one of two faults was not found"
        fi
    done
    out=$scratch/new
    mkdir "$out"
    texture $faults none "$inputs" corpus/texture -- -seed=2 -runs=5000 || fail "an accepted fault ended the run"
    [[ $(grep -c "still reproduces" "$scratch/log") == 2 ]] || fail "the accepted findings were not named"
    texture $faults none "$inputs" corpus/texture -- -fork=2 -ignore_crashes=1 -max_total_time=8 ||
        fail "an accepted fault ended a forked run"
    [[ -z $(find "$out" -maxdepth 1 -type f) ]] || fail "an accepted fault left a finding or an artifact"
    if texture $faults,wrong-mip-level none "$inputs" corpus/texture -- -seed=3 -max_total_time=600; then
        fail "a third fault was hidden"
    fi
    [[ $(grep -c "finding (" "$scratch/log") == 1 ]] || fail "more than the third fault was named"
    grep -qx 'op = "level"' "$out"/*.toml || fail "the new finding is not the third fault's"
    passed=$((passed + 1))
}

expect_input_to_print_as_a_case() {
    cargo fuzz fmt -s none texture corpus/texture/seed-001 >"$scratch/log" 2>&1 || fail "cargo fuzz fmt"
    grep -qx "version = 1" "$scratch/log" || fail "an input was not printed as a case"
    passed=$((passed + 1))
}

# Each job is a supervisor of its own, and yet the limit is the whole run's.
expect_jobs_to_share_the_limit_on_faults() {
    local out=$scratch/jobs target
    target=$(echo "$PWD"/fuzz/target/*/release/texture)
    mkdir -p "$out/inputs"
    if (cd "$out" && TEXFUZZ_DRIVER=sim:crash TEXFUZZ_OUT=. TEXFUZZ_MAX_DEVICE_FAULTS=1 "$target" inputs \
        -jobs=4 -workers=4 -max_total_time=600) >"$scratch/log" 2>&1; then
        fail "four jobs missed a crash"
    fi
    (($(find "$out/originals" -type f | wc -l) == 1)) || fail "four jobs passed the limit of one fault"
    passed=$((passed + 1))
}

before=$(git status --porcelain)
for sanitizer in address none; do
    TEXFUZZ_DRIVER=sim cargo fuzz run -s $sanitizer texture -- -runs=3000 >"$scratch/log" 2>&1 ||
        fail "the clean simulator, sanitizer $sanitizer"
    grep "fetches judged exactly" "$scratch/log" || fail "no summary"
    grep -qE "^INFO: [0-9]+ Extra Counters" "$scratch/log" || fail "libFuzzer does not see the features"
    grep -qE "DONE +cov: [0-9]{4}" "$scratch/log" || fail "libFuzzer does not see the model's code"
    passed=$((passed + 1))
    expect_finding $sanitizer ruined-context "error+cuCtxSynchronize+700+shape=3d+address-z=mirror+channels=2"
    expect_finding $sanitizer crash "crash+cuTexObjectCreate+shape=2d-layered+format=s16"
done
expect_finding none border-as-clamp "wrong-value+resource=pitch2d+address-x=border"
expect_finding none hang "hang+cuCtxSynchronize+shape=1d-layered+format=f16+filter=linear"
expect_artifact_to_shrink
expect_every_input_counted
expect_fault_of_misuse_to_be_excused
expect_merge_to_run_nothing
expect_only_new_findings_to_fail
expect_input_to_print_as_a_case
expect_jobs_to_share_the_limit_on_faults
cargo fuzz run -s none case_file -- -runs=50000 >"$scratch/log" 2>&1 || fail "the case-file reader"
passed=$((passed + 1))
[[ $(git status --porcelain) == "$before" ]] || fail "a run changed the checkout"
echo "fuzz-targets: $passed passed, 0 failed"
