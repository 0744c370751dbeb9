#!/usr/bin/env bash
# From a fresh clone to the result of CI's checks. With arguments, only pytest is run, and they go to it.
set -euo pipefail
cd "$(dirname "$0")/.."
bash scripts/install.sh dev
export PATH="$PWD/.venv/bin:$PATH"
if [ $# -gt 0 ]; then
    exec pytest -m 'not slow' "$@"  # a later -m takes the place of this one
fi
ruff check .
ruff format --check .
lint-imports
mypy
# Each worker may load a model of 2 GB, so there are at most four.
OMP_NUM_THREADS=1 exec pytest -q -m 'not slow' --numprocesses auto --maxprocesses 4 --dist worksteal
