#!/usr/bin/env bash
# One model without a sweep file: each task takes its own shard and GPU. Submit it again to resume.
#SBATCH --job-name=t2v-eval --nodes=2 --ntasks-per-node=8 --gpus-per-node=8 --cpus-per-task=8 --time=4:00:00 --requeue
set -euo pipefail
srun t2v-eval generate --model vchitect-2.0 --out runs/vchitect
srun t2v-eval score runs/vchitect > /dev/null
t2v-eval report runs/vchitect
