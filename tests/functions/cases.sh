#!/bin/sh
# Runs the programs in the current directory with and without the shim, here or in pmu-vm.
# NAME.plain and NAME.measured get the output and the status, NAME.log stderr, and NAME/ the results.
shim=$1

# both NAME PATTERNS COMMAND...
both() {
    name=$1 patterns=$2
    shift 2
    timeout 60 "$@" >"$name.plain" 2>/dev/null
    echo "status $?" >>"$name.plain"
    timeout 60 env LD_PRELOAD="$shim" REGIONSTAT_OUTPUT="$name" REGIONSTAT_FUNCTIONS="$patterns" \
        "$@" >"$name.measured" 2>"$name.log"
    echo "status $?" >>"$name.measured"
}

mkdir results
cd results || exit
for program in conventions objects entries callers; do both $program '*' ../$program; done
for case in nesting recursion tail_calls jumps contexts backtraces cancellation children signals; do
    both $case '*' ../control $case
done
both interpreted add_one ../control interpreted
both loops 'repeat_*' ../entries
for case in scheduled symmetric resumed_twice by_longjmp by_setcontext; do
    both $case handle,yield,resume,pass_on,replay,jump_away,hand_over ../coroutines $case
done
both libc_calls malloc,free,memcpy,memmove,read ../control libc_calls
for case in contexts cancellation children jumps backtraces; do
    both "all_libc_$case" '*,*@libc' ../control $case
done
both all_libraries '*@*' ../objects
for program in ../user-*; do both "${program#../}" 'library_*' "$program"; done

(export REGIONSTAT_MARKERS=papi && both taken_over '' ../taken_over)
REGIONSTAT_OPENMP=yes OMP_WAIT_POLICY=passive both teams '' ../teams forms

if [ -e ../counted ]; then
    for access in 0 1; do
        echo $access >/proc/sys/kernel/perf_user_access
        both "counted$access" '*' ../counted
    done
    both conventions_from_registers '*' ../conventions
fi
