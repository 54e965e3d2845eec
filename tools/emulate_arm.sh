#!/usr/bin/env bash
# Cross-compile the kernels for 64-bit Arm, and run pytest on them under qemu:
#
#     tools/emulate_arm.sh tests/exactness/test_random_tokenizers.py --hypothesis-profile=brief
#
# Needs the `dev` extra, micromamba, uv, and Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross
# and qemu-user. Everything goes into build/arm.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/arm
python=$work/python/bin/emulated

if [ ! -x "$python" ]; then
    micromamba create -qy -p "$work/python" --platform linux-aarch64 -c conda-forge \
        python=3.12 libstdcxx
    uv pip install -q --target "$work/python/lib/python3.12/site-packages" --only-binary :all: \
        --python-version 3.12 --python-platform aarch64-manylinux_2_28 -r pyproject.toml \
        hypothesis protobuf pytest $(grep -oE '(sentencepiece|tiktoken|tokenizers)==[0-9.]+' pyproject.toml)
    # With -0, `sys.executable` is this script, so that tests can start processes.
    cat >"$python" <<EOF
#!/bin/sh
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "\$0" "$work/python/bin/python3.12" "\$@"
EOF
    chmod +x "$python"
fi

_PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.cpython-312-aarch64-linux-gnu.so \
    CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
    python setup.py -q build --build-lib "$work/lib" --build-temp "$work/objects" \
    build_ext --include-dirs "$work/python/include/python3.12"

PYTHONPATH=$work/lib exec "$python" -m pytest "$@"
