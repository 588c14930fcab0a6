# What --mpi adds to a call, beside a function region.
# shellcheck shell=bash disable=SC2034,SC2154

rows+=(mpi)

# mpi_call_ns KIND [NAME=VALUE...]: in a network of its own, as MPI listens on every address.
mpi_call_ns() {
    unshare --net --map-root-user bash -ec 'ip link set lo up; ip address add 127.0.0.2/8 dev lo
        OMPI_MCA_ess_singleton_isolated=1 env "$@"' - "${@:2}" ./mpi_calls "$1"
}

# A figure counts only if every call was counted.
measured_mpi_call_ns() {
    local figure
    figure=$(mpi_call_ns "$1" REGIONSTAT_MPI=yes "LD_PRELOAD=$SHIM")
    [[ $(calls_counted "$2") == 100000 ]] && echo "$figure"
}

# compare_mpi_calls MPI KIND REGION
compare_mpi_calls() {
    local round
    best=([region]=- [plain]=- [shim]=-)
    for ((round = 0; round < rounds; round++)); do
        best_of region function_region_ns
        best_of plain mpi_call_ns "$2"
        best_of shim measured_mpi_call_ns "$2" "$3"
    done
    compare "--mpi, $1 $2" ns "$(calc "${best[shim]} - ${best[plain]}")" \
        'function region' "${best[region]}" within 2
}

row_mpi() {
    local mpi
    ${CC:-cc} -O2 -o function_calls "$ROOT/tests/bench/function_calls.c"
    for mpi in openmpi mpich; do
        if ! "mpicc.$mpi" -O2 -o mpi_calls "$ROOT/tests/bench/mpi_calls.c" 2>/dev/null; then
            not_measured "--mpi, $mpi" "there is no mpicc.$mpi"
            continue
        fi
        compare_mpi_calls $mpi message MPI_Wait
        compare_mpi_calls $mpi collective MPI_Allreduce
        "mpifort.$mpi" -O2 -o mpi_calls "$ROOT/tests/bench/mpi_calls.f90"
        compare_mpi_calls $mpi Fortran MPI_Wait
    done
}
