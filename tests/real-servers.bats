#!/usr/bin/env bats
# Real servers, a Go program and a browser under the bare shim, with no config. All stay on loopback.

load helpers

setup() {
    enter_scratch
    need_perf
    need_command python3
    ulimit -c 0
    PORT=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
}

teardown() {
    local pid
    for pid in ${server:+$(pgrep -P "$server") "$server"}; do kill -KILL "$pid" 2>/dev/null || true; done
}

# serve COMMAND...: the shell that holds it in the background becomes the server.
serve() {
    "$@" >log 2>&1 3>&- </dev/null &
    server=$!
}

# kernel_count PID faults|switches: what /proc says, over all threads.
kernel_count() {
    if [[ $2 == faults ]]; then
        sed 's/.*) //' "/proc/$1/stat" | awk '{ print $8 + $10 }'
    else
        cat "/proc/$1"/task/*/status | awk '/ctxt_switches/ { sum += $2 } END { print sum }'
    fi
}

has_stopped() {
    ! grep -q '^State:.[^T]' "/proc/$1"/task/*/status
}

# So that its counts stand still.
freeze() {
    kill -STOP "$1"
    wait_for has_stopped "$1"
}

total() {
    query "SELECT sum(\"$1\") FROM rows WHERE path = '/' AND ${2:-1}"
}

redis() {
    redis-cli -h 127.0.0.1 -p "$PORT" -a SECRET --no-auth-warning "$@"
}

serve_redis() {
    need_command redis-server
    serve env "LD_PRELOAD=$SHIM" "$@" redis-server --bind 127.0.0.1 --port "$PORT" --save '' --requirepass SECRET
    wait_for redis ping >/dev/null
}

@test "Redis has every thread's counts while it runs and after SIGKILL, and its password nowhere" {
    serve_redis
    redis-benchmark -h 127.0.0.1 -p "$PORT" -a SECRET -n 20000 -r 100000 -t set -q >/dev/null
    run -0 "$REGIONSTAT" report --by thread
    assert_contains "$output" bio_lazy_free
    assert_contains "$output" 'Still running'

    freeze "$server"
    local faults switches threads
    faults=$(kernel_count "$server" faults) switches=$(kernel_count "$server" switches)
    threads=$(find "/proc/$server/task" -mindepth 1 -maxdepth 1 | wc -l)
    kill -KILL "$server"
    wait "$server" || true
    settle
    assert_equal "$(ini state redis) $(query "SELECT count(\"task-clock\") FROM rows")" "final $threads"
    # The kernel's counts begin before the shim's, with env and the dynamic linker.
    assert_between "$(total page-faults)" $((faults - 1500)) "$faults"
    assert_between "$(total context-switches)" $((switches - 100)) $((switches + 2 * threads))
    "$REGIONSTAT" report --format html >page.html
    run -1 grep -rl SECRET regionstat.out page.html
}

@test "an idle Redis shows every call of a function" {
    serve_redis REGIONSTAT_FUNCTIONS=setCommand
    redis-benchmark -h 127.0.0.1 -p "$PORT" -a SECRET -n 100000 -P 20 -t set -q >/dev/null
    "$REGIONSTAT" report >/dev/null
    assert_equal "$(cell /setCommand calls)" \
        "$(redis info commandstats | sed -n 's/^cmdstat_set:calls=\([0-9]*\).*/\1/p')"
    assert_between "$(cell /setCommand calls)" 100000 101000
}

has_two_workers() {
    [[ $(pgrep -c -P "$server" -u nobody -f 'worker process') == 2 ]]
}

@test "nginx's workers, which become nobody, are in the run and ended well" {
    need_root
    need_command nginx
    need_command curl
    cat >nginx.conf <<CONF
daemon off; user nobody nogroup; worker_processes 2; pid $PWD/pid; error_log stderr;
events {}
http { access_log off; server { listen 127.0.0.1:$PORT; return 200 hello; } }
CONF
    serve env "LD_PRELOAD=$SHIM" nginx -e stderr -c "$PWD/nginx.conf"
    wait_for curl -so /dev/null --noproxy '*' "http://127.0.0.1:$PORT/"
    wait_for has_two_workers
    kill -QUIT "$server"
    wait "$server"
    assert_equal "$(ini ended | xargs)" 'exit 0 exit 0 exit 0'
    assert_equal "$(query 'SELECT count(*) FROM rows WHERE "page-faults" > 10')" 3
    run -0 "$REGIONSTAT" report
    assert_contains "$output" '3 processes'
    refute_contains "$output" Killed
}

@test "memcached -u keeps its threads' rows" {
    need_root
    need_command memcached
    serve env "LD_PRELOAD=$SHIM" memcached -u nobody -l 127.0.0.1 -p "$PORT" -t 4
    wait_for bash -c "exec 4<>/dev/tcp/127.0.0.1/$PORT && echo version >&4 && read -r <&4"
    kill -TERM "$server"
    wait "$server"
    assert_equal "$(ini ended)" 'exit 0'
    assert_between "$(query 'SELECT count("task-clock") FROM rows')" 5 20
}

@test "PostgreSQL's backends are there while they run, and after SIGKILL" {
    local bin backend
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
    [[ -x $bin/postgres ]] || skip "PostgreSQL is not installed"
    as_nobody "$bin/initdb" -D data -A trust -U test --no-sync >/dev/null
    serve as_nobody shimmed "$bin/postgres" -D data -h 127.0.0.1 -p "$PORT" -k '' -c fsync=off
    local psql=("$bin/psql" -XAt -h 127.0.0.1 -p "$PORT" -U test postgres)
    wait_for "${psql[@]}" -c 'SELECT 1' >/dev/null
    server=$(head -1 data/postmaster.pid)
    "${psql[@]}" -c 'SELECT count(*) FROM generate_series(1, 1000000)' -c 'SELECT pg_backend_pid()' \
        -c 'SELECT pg_sleep(600)' >answers 2>&1 3>&- &
    wait_for awk 'END { exit NR < 2 }' answers
    backend=$(sed -n 2p answers)

    run -0 "$REGIONSTAT" report --by process
    assert_contains "$output" "pid $backend "
    freeze "$backend"
    local faults
    faults=$(kernel_count "$backend" faults)
    # shellcheck disable=SC2046
    kill -KILL "$server" $(pgrep -P "$server") || true # one may have just ended
    settle
    assert_equal "$(ini state | sort -u)" final
    assert_between "$(total page-faults "pid = $backend")" $((faults * 8 / 10)) "$faults"
    assert_between "$(total task-clock "pid = $backend")" 1e7 1e11
}

@test "a Go program with cgo has its threads' faults and its status" {
    need_command go
    GOCACHE=$BATS_RUN_TMPDIR/go GOFLAGS=-buildvcs=false GOPROXY=off go build -o touch "$ROOT/tests/stress/touch.go"
    run -3 shimmed ./touch
    settle
    assert_between "$(total page-faults)" 8000 9000
    assert_equal "$(ini state)" final
    rm -r regionstat.out
    run -3 "$REGIONSTAT" run ./touch
    assert_equal "$(ini ended)" 'exit 3'
}

@test "headless Chromium runs in its sandbox, and its renderers' threads are counted" {
    need_command chromium
    local browser=(timeout -s KILL 120 env "HOME=$PWD" chromium --headless --disable-gpu --disable-quic
        --no-first-run --disable-background-networking --disable-component-update --disable-sync
        "--user-data-dir=$PWD/profile" --dump-dom 'data:text/html,<script>document.write(6 * 7)</script>')
    as_nobody "${browser[@]}" >plain 2>/dev/null 3>&- || skip "Chromium's sandbox does not run here"
    as_nobody shimmed "${browser[@]}" >measured 2>log 3>&-
    assert_contains "$(<measured)" '<body>42</body>'
    settle
    refute_contains "$(<log)" seccomp
    assert_equal "$(ini state | sort -u)" final
    refute_contains "$(ini ended)" SIGSYS
    assert_between "$(query "SELECT count(*) FROM rows WHERE thread = 'Compositor' AND pid = 1
        AND \"task-clock\" > 0")" 1 100
}
