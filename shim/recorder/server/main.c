#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/sandbox.h"
#include "base/say.h"
#include "base/system_call.h"
#include "recorder/server/members.h"
#include "recorder/server/peers.h"
#include "results/format.h"
#include "results/run.h"

#define LINGER_NS (NS_PER_SECOND / 2)
#define LONG_ABSENCE_NS (NS_PER_SECOND / 10)
#define NS_PER_MS (NS_PER_SECOND / 1000)
enum { EVENTS_AT_ONCE = 256, MOST_CPUS = 8192, ARRIVALS_WORTH_A_NAP = 2 };

enum { SPARE_FDS = 32, SPARE_ADDRESS_SPACE = 2 << 20 };

struct recorder recorder;

bool recorder_has_room(size_t fds)
{
    return recorder.held_fds + recorder.watched_fds + fds + SPARE_FDS <= recorder.fd_limit;
}

bool recorder_has_memory(void)
{
    if (!recorder.has_address_limit)
        return true;
    void *spare = memory_map(SPARE_ADDRESS_SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (spare)
        memory_unmap(spare, SPARE_ADDRESS_SPACE);
    return spare != NULL;
}

/* After a long absence it is behind until it has once found nothing waiting. */
static bool is_catching_up;

bool recorder_is_behind(void)
{
    return is_catching_up || clock_ns(CLOCK_MONOTONIC) - recorder.now_ns > LONG_ABSENCE_NS;
}

bool recorder_watch(int fd, enum watched *watched)
{
    struct epoll_event event = {.events = EPOLLIN};
    event.data.ptr = watched;
    bool is_watched = epoll_ctl(recorder.epoll, EPOLL_CTL_ADD, fd, &event) == 0;
    recorder.watched_fds += is_watched;
    return is_watched;
}

void recorder_unwatch(int fd)
{
    epoll_ctl(recorder.epoll, EPOLL_CTL_DEL, fd, NULL);
    recorder.watched_fds--;
    close(fd);
}

/* It starts with all that the program had, which may be one CPU and a real-time priority. */
static void let_go_of_the_program(void)
{
    setsid();
    file_close_from(RECORDER_LISTENER_FD + 1);
    say_remember_stderr();
    prctl(PR_SET_NAME, RECORDER_TITLE);
    (void)!chdir("/");
    cpu_set_t all[MOST_CPUS / CPU_SETSIZE];
    memset(all, UCHAR_MAX, sizeof(all));
    sched_setaffinity(0, sizeof(all), all);
    /* It then never takes a CPU from the program just by waking up. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    recorder.fd_limit = limit.rlim_max;
    recorder.has_address_limit =
        getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static void describe_run(void)
{
    static struct utsname system;
    static struct process_info process;
    uname(&system);
    process = process_info_empty();
    process.program = "unknown";
    process.invocation = getenv(ENV_INVOCATION);
    recorder.fallback = result_info_empty();
    recorder.fallback.format = RESULT_FORMAT_VERSION;
    recorder.fallback.version = REGIONSTAT_VERSION;
    recorder.fallback.run = getenv(RECORDER_RUN);
    recorder.fallback.host = system.nodename;
    recorder.fallback.processes = &process;

    char self[16] = "";
    if (readlink("/proc/self", self, sizeof(self) - 1) > 0)
        recorder.proc_pid = (pid_t)strtol(self, NULL, 10);
}

static int await_events(struct epoll_event events[EVENTS_AT_ONCE], int64_t due_ns)
{
    is_catching_up = recorder_is_behind();
    int64_t begun_ns = clock_ns(CLOCK_MONOTONIC);
    int timeout_ms = due_ns == INT64_MAX ? -1 : (int)howmany(MAX(due_ns - begun_ns, 0), NS_PER_MS);
    if (is_catching_up)
        timeout_ms = 0;
    int count = epoll_wait(recorder.epoll, events, EVENTS_AT_ONCE, timeout_ms);
    recorder.now_ns = clock_ns(CLOCK_MONOTONIC);
    int64_t waited_ns = recorder.now_ns - begun_ns;
    /* With every signal blocked, only a stop or a freeze interrupts the wait. */
    if (count < 0)
        is_catching_up |= waited_ns > LONG_ABSENCE_NS;
    /* One may also come just as the wait ends, and so may a long wait for a CPU. */
    else if (timeout_ms >= 0 && waited_ns - timeout_ms * NS_PER_MS > LONG_ABSENCE_NS)
        is_catching_up = true;
    else if (count == 0)
        is_catching_up = false;
    return count;
}

/* A process's last messages are read before its death is acted on. */
static void handle_events(int64_t due_ns)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = await_events(events, due_ns);
    int deaths = 0;
    bool has_accepted_all = true;
    for (int i = 0; i < count; i++) {
        enum watched *watched = events[i].data.ptr;
        if (*watched == WATCHED_MEMBER)
            events[deaths++] = events[i];
        else if (*watched == WATCHED_LISTENER)
            has_accepted_all = peers_accept();
        else if (*watched == WATCHED_RING)
            sampled_process_note_event(watched, events[i].events & (EPOLLHUP | EPOLLERR));
        else
            peers_read(watched);
    }
    bool has_read_all = has_accepted_all && (count < EVENTS_AT_ONCE || deaths == count);
    for (int i = 0; i < deaths && has_read_all; i++)
        members_note_death(events[i].data.ptr);
}

/* Waking us for each of many threads would cost the program more than its messages do. */
static void nap_if_threads_pour_in(void)
{
    static int64_t window_ns;
    static size_t arrivals;
    if (recorder.now_ns - window_ns > NS_PER_MS) {
        window_ns = recorder.now_ns;
        arrivals = 0;
    }
    arrivals += held_threads_take_arrivals();
    if (arrivals >= ARRIVALS_WORTH_A_NAP && members_are_current())
        system_call_sleep(NS_PER_MS);
}

static void serve_until_idle(int64_t linger_ns)
{
    int64_t busy_ns = recorder.now_ns;
    for (int64_t due_ns = recorder.now_ns;;) {
        /* A refresh waits one round, in which those that joined with it may be found dead. */
        size_t awaiting = peers_awaiting_refresh();
        handle_events(due_ns);
        int64_t members_due_ns =
            peers_awaiting_refresh() > awaiting ? recorder.now_ns : members_tend();
        int64_t peers_due_ns = peers_tend();
        due_ns = MIN(members_due_ns, peers_due_ns);
        if (awaiting > 0 && members_are_current())
            peers_answer_refresh();
        if (members_count() > 0 || peers_are_connected())
            busy_ns = INT64_MAX - linger_ns;
        else
            busy_ns = MIN(busy_ns, recorder.now_ns);
        if (recorder.now_ns >= busy_ns + linger_ns)
            return;
        due_ns = MIN(due_ns, busy_ns + linger_ns);
        nap_if_threads_pour_in();
    }
}

void recorder_main(void)
{
    static enum watched listener = WATCHED_LISTENER;
    recorder.place = (struct result_place){getenv(RECORDER_DIRECTORY), getenv(RECORDER_STAND_IN),
                                           getenv(RECORDER_MEANT_FOR)};
    if (!recorder.place.directory || !recorder.place.stand_in) {
        SAY("this library is for LD_PRELOAD");
        _exit(EXIT_NOT_STARTED);
    }
    sandbox_take_passed_on();
    clock_start(true);
    recorder.start_ns = recorder.now_ns = clock_ns(CLOCK_MONOTONIC);
    let_go_of_the_program();
    describe_run();
    recorder.scratch = arena_alloc(&recorder.lasting, sizeof(*recorder.scratch));
    recorder.epoll = epoll_create1(0);
    if (!recorder_watch(RECORDER_LISTENER_FD, &listener))
        _exit(EXIT_FAILURE);
    serve_until_idle(getenv(RECORDER_LINGERS) ? LINGER_NS : 0);
    /* Later processes are refused and start another recorder. Those in the queue are ours. */
    shutdown(RECORDER_LISTENER_FD, SHUT_RD);
    while (!peers_accept())
        continue;
    recorder_unwatch(RECORDER_LISTENER_FD);
    serve_until_idle(0);
    _exit(EXIT_SUCCESS);
}
