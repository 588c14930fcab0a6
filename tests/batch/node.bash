# Launchers for the batch suites. They run in network and process namespaces of their own, so that
# they listen on loopback alone and nothing that they start outlives the suite.
# shellcheck shell=bash

# wait_until COMMAND...: for up to a minute.
wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.1
    done
}

# For setup_file. Leaves NODE_PID empty where namespaces are refused.
start_node() {
    local options=(--net --pid --mount-proc --kill-child) ready=$BATS_FILE_TMPDIR/node-ready
    export NODE_PID=
    if ((EUID != 0)); then options+=(--map-root-user); fi
    unshare "${options[@]}" ip link set lo up &>/dev/null || return 0
    # getaddrinfo takes a machine with no address but 127.0.0.1 to have no IPv4.
    # shellcheck disable=SC2016
    unshare "${options[@]}" bash -ec 'ip link set lo up; ip address add 127.0.0.2/8 dev lo
        sleep 900 & touch "$0"; wait' "$ready" &>/dev/null 3>&- &
    disown
    wait_until test -e "$ready"
    NODE_PID=$(pgrep -P $!)
}

stop_node() {
    if [[ $NODE_PID ]]; then kill -KILL "$NODE_PID"; fi
}

need_node() {
    [[ $NODE_PID ]] || skip "cannot make a private network here (needs unshare and ip)"
}

on_node() {
    local options=(--net --pid --mount --wdns="$PWD")
    if ((EUID != 0)); then options+=(--user --preserve-credentials); fi
    SLURM_CONF=$BATS_FILE_TMPDIR/slurm/slurm.conf OMPI_MCA_oob_tcp_if_include=lo \
        OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        nsenter --target "$NODE_PID" "${options[@]}" timeout -k 5 120 "$@" 3>&-
}

# For setup_file, after start_node: a cluster of one node that claims eight CPUs.
start_slurm() {
    local home=$BATS_FILE_TMPDIR/slurm
    mkdir -p "$home"/{state,spool}
    (umask 077 && head -c 128 /dev/urandom >"$home/munge.key")
    cat >"$home/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
KillWait=5
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node Default=YES
CONF
    on_node munged --force --socket="$home/munge.socket" --key-file="$home/munge.key" \
        --pid-file="$home/munge.pid" --log-file="$home/munge.log" --seed-file="$home/munge.seed"
    on_node slurmctld
    on_node slurmd -N node
    wait_until node_is_idle || { tail -n 20 "$home"/*.log && false; }
}

node_is_idle() {
    [[ $(on_node sinfo --noheader --format=%t) == idle ]]
}

# build_rank [openmpi|mpich]: builds ./rank, with that MPI if one is named.
build_rank() {
    local compiler=(cc)
    if (($#)); then
        need_command "mpicc.$1"
        compiler=("mpicc.$1" -DWITH_MPI)
    fi
    "${compiler[@]}" -O2 -D_GNU_SOURCE -I"$ROOT/include" -o rank "$ROOT/tests/batch/rank.c"
}

# Prints each run's ranks on a line, shortest first. A rank is left out unless its faults are the
# ones that it should have taken, so its number in the results is the one that it knew itself by.
ranks_by_run() {
    query "SELECT group_concat(rank, ' ') AS ranks FROM (SELECT run, rank FROM rows
        WHERE path = '/work' AND \"page-faults\" - 100 * (rank + 1) BETWEEN 0 AND 3 ORDER BY run, rank)
        GROUP BY run ORDER BY ranks"
}

runs_of_rank_program() {
    query "SELECT DISTINCT run FROM rows WHERE path = '/work' ORDER BY run" | xargs
}

# The distinct values of a key in the .ini files of ./rank.
ini_values() {
    sed -n "s/^$1 = //p" regionstat.out/*/rank.*.ini | sort -u | xargs
}

has_lines() {
    [[ -e $2 && $(wc -l <"$2") -ge $1 ]]
}
