# Sourced by the scripts beside it, with $root set: makes .venv if need be, and sets $bin.

suitable() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1
}

find_python() {
    # The versioned names come oldest first: new releases of Python get their wheels late.
    for candidate in ${PYTHON:+"$PYTHON"} python3 python python3.11 python3.12 python3.13 python3.14 python3.15; do
        if suitable "$candidate"; then
            echo "$candidate"
            return
        fi
    done
    echo "evald needs Python 3.11 or newer, and none is on PATH. Install one, or name it in PYTHON." >&2
    return 2
}

pip_install() {
    "$bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}

install_evald() {
    echo "Installing evald with the extra '$1' into $root/.venv" >&2
    (cd "$root" && pip_install --editable ".[$1]")
}

bin=$root/.venv/bin
if ! suitable "$bin/python" || ! "$bin/python" -m pip --version >/dev/null 2>&1; then
    python=$(find_python)
    "$python" -m venv --clear "$root/.venv"
fi
