# What a marker pair costs from Fortran and from Python.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(fortran python)

# least shim|none COMMAND...: the least figure that the command prints.
least() {
    local preload=() round figure
    if [[ $1 == shim ]]; then preload=("LD_PRELOAD=$SHIM"); fi
    best[least]=-
    for ((round = 0; round < rounds; round++)); do
        figure=$(env "${preload[@]}" "${@:2}") || figure=
        if [[ $1 == shim ]]; then check_shim_counted || figure=; fi
        keep_best least "$figure"
        rm -rf regionstat.out
    done
    echo "${best[least]}"
}

row_fortran() {
    "${FC:-gfortran}" -O2 -o fortran "$ROOT/include/regionstat.f90" "$ROOT/tests/bench/pairs.f90" ||
        { not_measured 'Fortran pair' "${FC:-gfortran} does not work here" && return; }
    measure 'shim none' env pairs
    compare 'Fortran pair' ns "$(least shim ./fortran)" 'a pair in C' "${best[shim]}" within 2
    compare '  name padded to 64' ns "$(least shim ./fortran work)" 'a pair in C' "${best[shim]}"
    compare '  without the shim' ns "$(least none ./fortran)" 'a pair in C' "${best[none]}"
}

row_python() {
    local python empty
    # Not a wrapper script, whose processes would be measured too.
    python=$(python3 -c 'import sys; print(sys.executable)') ||
        { not_measured 'Python with' 'python3 does not work here' && return; }
    set -- PYTHONPATH="$ROOT/docs/examples" "$python" -B "$ROOT/tests/bench/pairs.py"
    empty=$(least none "$@" empty)
    compare 'Python with' ns "$(least shim "$@" with)" nullcontext "$empty"
    compare '  without the shim' ns "$(least none "$@" with)" nullcontext "$empty"
    compare 'Python decorated call' ns "$(least shim "$@" call)" 'without the shim' "$(least none "$@" call)"
}
