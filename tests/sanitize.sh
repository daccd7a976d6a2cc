#!/usr/bin/env bash
# Run the tests with the kernels under AddressSanitizer, UndefinedBehaviorSanitizer and Cython's
# bounds checks. Needs Linux and GCC. The checkout is left alone: all is built in a temporary copy.
#
#   tests/sanitize.sh                      installs what it needs in a temporary environment
#   PYTHON=python tests/sanitize.sh        uses a Python that has the test and build requirements
#   tests/sanitize.sh tests/lars -x        arguments go to pytest
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar -C "$checkout" --exclude='*.so' --exclude=__pycache__ -cf - \
    csrc docs rselect tests LICENSE README.md pyproject.toml setup.py | tar -C "$copy" -xf -

sanitizers="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
# Python builds extensions with -fwrapv, which would hide signed overflow.
build=(env RSELECT_CHECKED=1 CC=gcc LDFLAGS="$sanitizers"
    CFLAGS="$sanitizers -O1 -g1 -fno-omit-frame-pointer -fno-wrapv")

if [[ -n ${PYTHON:-} ]]; then
    python=$("$PYTHON" -c 'import sys; print(sys.executable)')
    cd "$copy"
    "${build[@]}" "$python" setup.py --quiet build_ext --inplace
else
    cd "$copy"
    python3 -m venv .venv
    python=$copy/.venv/bin/python
    "${build[@]}" "$python" -m pip install --quiet --editable '.[test]'
fi

export PYTHONPATH=$copy  # ahead of any installed rselect, in child processes too
export PYTHONMALLOC=malloc  # Python's own allocator would hide small overruns
export MPLBACKEND=Agg
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:malloc_context_size=0
export UBSAN_OPTIONS=print_stacktrace=1
# ASan must be loaded first, and must find the C++ runtime then, for libraries that throw.
preload="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)"

# A sanitizer reports on stderr and ends the process, so pytest must not capture that. A failed
# bounds check in a noexcept function cannot raise, so its report is made an error.
LD_PRELOAD=$preload "$python" -m pytest --capture=sys -m "not resources" \
    -W error::pytest.PytestUnraisableExceptionWarning "$@"
