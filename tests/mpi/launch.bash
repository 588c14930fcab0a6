# Building and launching the programs of this folder, after batch/node.
# shellcheck shell=bash

# build_with MPI SOURCE OPTION...
build_with() {
    local compiler=mpicc.$1
    if [[ $2 == *.F90 ]]; then compiler=mpifort.$1; fi
    need_command "$compiler"
    "$compiler" -O2 -w -I"$ROOT/include" -o "${2%.*}" "$ROOT/tests/mpi/$2" -pthread "${@:3}"
}

# launch MPI RANKS OPTION... PROGRAM
launch() {
    on_node "mpirun.$1" -n "$2" "$REGIONSTAT" run "${@:3}"
}
