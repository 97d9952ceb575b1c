#!/usr/bin/env bash
# Four tasks on the simulator: task 1 is killed and requeued, and task 2 has a fault.
# Usage: tests/slurm/cluster.sh tests/slurm/array.sh PATH-OF-TEXFUZZ
set -euo pipefail

binary=$(realpath "$1")
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
fail() {
    tail -n 20 "$results"/*.log >&2
    echo "FAILED: $1" >&2
    exit 1
}
await() {
    for _ in {1..600}; do
        if "${@:2}"; then return; fi
        sleep 0.5
    done
    fail "timed out waiting for $1"
}

cat >"$results/texfuzz" <<WRAPPER
#!/usr/bin/env bash
export TEXFUZZ_DRIVER=sim TEXFUZZ_SIM_DEVICES=4
[[ \${SLURM_ARRAY_TASK_ID:-} == 2 ]] && TEXFUZZ_DRIVER=sim:border-as-clamp
echo \$\$ >"$results/pid-\${SLURM_ARRAY_TASK_ID:-merge}-\${SLURM_RESTART_COUNT:-0}"
exec "$binary" "\$@"
WRAPPER
chmod +x "$results/texfuzz"
read -r array merge < <(TEXFUZZ=$results/texfuzz TEXFUZZ_SEED=1 \
    "$(dirname "$0")/../../examples/slurm/submit.sh" 4 15 "$results")

record=$results/shard-1/runs/seed-1-shard-1-of-4-device-0.json
number() { sed -nE "s/^  \"$1\": ([0-9]+).*/\1/p" "$record" 2>/dev/null; }
has_worked() { (($(number seconds || true) + 0 >= 2)); }
await "task 1 to do some work" has_worked
# Stopped first, so that it cannot answer Slurm's SIGTERM: it gets no chance to tidy up.
kill -STOP "$(<"$results/pid-1-0")"
scontrol requeue "${array}_1"
kill -KILL "$(<"$results/pid-1-0")"
cases_before=$(number cases)
grep -q '"complete": false' "$record" || fail "task 1 had finished before it was killed"

has_merged() { [[ -z $(squeue --noheader --jobs="$merge" 2>/dev/null) ]]; }
await "the merge" has_merged
report=$results/merged/report.txt
cat "$report"
[[ -e $results/pid-1-1 ]] || fail "task 1 did not run again"
grep -q "resuming after" "$results/task-1.log" || fail "task 1 started afresh"
(($(number cases) > cases_before)) || fail "task 1 lost its counts"
grep -q "4 runs on 4 cards.* 1 finding$" "$report" || fail "expected four runs and one finding"
grep -q "on one card only" "$report" || fail "the report does not blame one card"
[[ $(grep -o "seen by shard [0-9/]*" "$report") == "seen by shard 2/4" ]] || fail "the wrong shard is blamed"
if grep -q "not checked" "$report"; then fail "a shard is reported as unchecked"; fi
echo "slurm: 1 passed, 0 failed"
