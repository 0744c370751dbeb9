#!/usr/bin/env bash
# Installs this checkout into .venv with the given extras, unless that is done already. Usage: install.sh EXTRAS
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}
done_mark=".venv/.installed-$1"
if cmp -s pyproject.toml "$done_mark"; then exit; fi

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    { echo "t2v-eval needs Python 3.11 or later. Name one with PYTHON=python3.12." >&2; exit 2; }
[ -x .venv/bin/pip ] || "$python" -m venv .venv
echo "Installing t2v-eval[$1] into .venv. PyTorch makes this a download of a few GB." >&2
.venv/bin/pip install --quiet --disable-pip-version-check --editable ".[$1]" >&2
if [ "$1" = dev ]; then  # the tests read its copies of published chat templates, and never import it
    .venv/bin/pip install --quiet --disable-pip-version-check --no-deps 'trl>=1.20' >&2
fi
cp pyproject.toml "$done_mark"
