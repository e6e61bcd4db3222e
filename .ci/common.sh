# shellcheck shell=bash disable=SC2034
# What the scripts of this folder share.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# The tests that reach the compiled code directly.
kernel_tests=(tests/{metrics/test_auc_*.py,network/test_objective.py,losses,solvers,encoding})

export MPLBACKEND=Agg OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
export PIP_COMPILE=0 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_PROGRESS_BAR=off
unset PYTHONPATH
if [[ -z ${AUCMLP_DATA_DIR:-} && -d $root/../shared/data ]]; then
    AUCMLP_DATA_DIR=$root/../shared/data
fi
if [[ -n ${AUCMLP_DATA_DIR:-} ]]; then
    AUCMLP_DATA_DIR=$(realpath "$AUCMLP_DATA_DIR")
    export AUCMLP_DATA_DIR
fi

make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}

# Copy the source as it stands, without anything that was built, into a new folder.
copy_source() {
    mkdir -p "$1"
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null -T - --ignore-failed-read -cf - | tar -xf - -C "$1"
}

# Show a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output"; return 1; }
}
