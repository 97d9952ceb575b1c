#!/usr/bin/env bash
# Builds the Python package and the C library, installs them outside the checkout, and tests them there.
# It needs cuda.h below CUDA_HOME, and takes the git URL's package from the latest commit.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Every build has the profile of the other tests, and shares their folder.
export CARGO_TARGET_DIR=$checkout/target
export TEXFUZZ_PROGRAM=$CARGO_TARGET_DIR/debug/texfuzz
cargo build --quiet --locked --bin texfuzz --example sim_driver
cargo fmt --package texfuzz-python --check
cargo clippy --quiet --locked --workspace --features texfuzz/c -- -D warnings

cargo rustc --quiet --locked --lib --features c --crate-type cdylib
cp target/debug/libtexfuzz.so src/tools/c_library/texfuzz.h "$scratch"
flags=(-Wall -Wextra -Wpedantic -Werror -I"$scratch" -isystem "$CUDA_HOME/include" -L"$scratch" "-Wl,-rpath,$scratch")
cc -std=c99 examples/model.c -o "$scratch/example" "${flags[@]}" -ltexfuzz
c++ tests/data/c-library.cpp -o "$scratch/c-library" "${flags[@]}" -ltexfuzz
"$scratch/example" | diff - <(grep '^tex2D(' docs/c-library.md)
"$scratch/c-library"

python3 -m venv "$scratch/tools"
python3 -m venv "$scratch/from-git"
tools=$scratch/tools/bin
"$tools/pip" install --quiet --disable-pip-version-check maturin==1.17.3 mypy==2.5.0 pytest==9.2.0 ruff==0.17.8
"$tools/maturin" build --quiet --locked --profile dev --manifest-path python/Cargo.toml --out "$scratch/wheels"
"$tools/pip" install --quiet --disable-pip-version-check "$scratch"/wheels/texfuzz-*-abi3-*.whl
(cd python && "$tools/ruff" format --no-cache --check && "$tools/ruff" check --no-cache &&
    "$tools/mypy" --cache-dir "$scratch/mypy")

# From outside the checkout, so that only what was installed can be imported.
cd "$scratch"
"$tools/pytest" --quiet -p no:cacheprovider "$checkout/python/tests"
"$tools/python" -m mypy.stubtest --concise texfuzz._native
"$tools/python" "$checkout/python/benches/fetches.py" --points 1000 --repeats 1 >/dev/null

# This one only has to build and load, which is much quicker without optimizing texfuzz itself.
MATURIN_PEP517_ARGS="--profile dev --config profile.dev.package.texfuzz.opt-level=0" \
    from-git/bin/pip install --quiet --disable-pip-version-check \
    "git+file://$checkout@$(git -C "$checkout" rev-parse HEAD)#subdirectory=python"
from-git/bin/python -c 'import numpy, texfuzz
assert texfuzz.Texture(numpy.float32([1, 2]), filter="linear").tex1D(0.6) == 1.1015625'
echo "bindings: passed"
