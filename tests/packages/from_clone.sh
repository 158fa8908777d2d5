#!/usr/bin/env bash
# Follows the README's two ways to install, each on a fresh clone of the last commit. It is quick only when ccache has
# seen that commit's build.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
checkout=file://$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
git clone --quiet "$checkout" "$scratch/faultline"
cd "$scratch/faultline"

# In either language.
names_the_culprit() {
  local report
  if ! report=$("$@" 2>"$scratch/log") || [[ ${report%%$'\n'*} != *[Rr]"ank 3"*worker-00* ]]; then
    tail -n 40 "$scratch/log"
    echo "$report"
    exit 1
  fi
}

names_the_culprit "$(grep -om1 '^scripts/quickstart' README.md)"
echo "A fresh clone builds, and diagnoses the example."

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --no-index --no-cache-dir --disable-pip-version-check "git+$checkout"
names_the_culprit "$scratch/venv/bin/faultline" diagnose examples/incident
# The command is not on PATH, so the package has to find its own program and library.
RANK=0 WORLD_SIZE=1 MASTER_ADDR=127.0.0.1 names_the_culprit "$scratch/venv/bin/python" -c '
import faultline
faultline.attach(options=["--seed", "./seed"])
assert "site-packages/faultline/lib/libfaultline.so.0" in open("/proc/self/maps").read()
print(faultline.diagnose("examples/incident").verdict.summary)'
echo "pip installs the command and the package from git, and both diagnose the example."
