#!/usr/bin/env bash
#SBATCH --job-name=texfuzz-merge
#SBATCH --time=15

exec "$TEXFUZZ" merge "$TEXFUZZ_RESULTS"/shard-* --out "$TEXFUZZ_RESULTS/merged"
