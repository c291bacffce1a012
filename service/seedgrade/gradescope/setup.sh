#!/usr/bin/env bash
set -euo pipefail
source="${AUTOGRADER_ROOT:-/autograder}/source"

python=
for candidate in python3.15 python3; do
    if "$candidate" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null; then
        python=$candidate
        break
    fi
done

if [ -z "$python" ]; then
    # Gradescope's harness runs on the image's own Python, so 3.15 is installed beside it.
    if ! command -v uv >/dev/null; then
        if ! python3 -m pip --version >/dev/null 2>&1; then
            apt-get update
            DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-pip
        fi
        python3 -m pip install --no-cache-dir --only-binary :all: --target "$source/uv" uv
        PATH="$source/uv/bin:$PATH"
    fi
    # uv downloads Python 3.15 unless it finds one.
    uv venv --no-project --clear --python 3.15 "$source/venv"
    "$source/venv/bin/python" -m ensurepip
else
    "$python" -m venv --clear "$source/venv"
fi

cd "$source"
venv/bin/python -m pip install --no-cache-dir --only-binary :all: --requirement requirements.txt

# An assignment that can't run here must fail the build, not a student's first submission.
venv/bin/python -m seedgrade.gradescope.autograder --self-test
