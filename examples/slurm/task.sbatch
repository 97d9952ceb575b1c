#!/usr/bin/env bash
#SBATCH --job-name=texfuzz
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm shows the task its one GPU as device 0. A requeued task resumes from its folder.
exec "$TEXFUZZ" fuzz --seed "$TEXFUZZ_SEED" --seconds "$TEXFUZZ_SECONDS" \
    --shard "$SLURM_ARRAY_TASK_ID/$TEXFUZZ_TASKS" --out "$TEXFUZZ_RESULTS/shard-$SLURM_ARRAY_TASK_ID"
