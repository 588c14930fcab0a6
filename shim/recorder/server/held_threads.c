#include "recorder/server/held_threads.h"

#include <dirent.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc.h"
#include "counters/perf_event.h"
#include "recorder/server/recorder.h"

/* Most threads and processes that end sooner than this write their own counts, and cost us nothing.
 */
#define COMING_OF_AGE_NS (NS_PER_SECOND / 1000)
enum { RING_PAGES = 2, BASELINE_ATTEMPTS = 4, LEAST_SWEEP = 64 };

/* A switch out and back in, as two records with nothing but a header. */
enum { BYTES_PER_SWITCH = 2 * sizeof(struct perf_event_header) };

struct held_fd {
    int fd;
    uint16_t group;
    bool leads;
};

struct held_thread {
    uint64_t serial;
    struct held_thread *next;
    const struct thread_record *record; /* NULL if it has sent nothing */
    int64_t since_ns;
    struct held_fd *fds;
    size_t fd_count;
    pid_t tid; /* as our /proc shows it; 0 until that is known */
    struct outside_usage seen;
    /* The kernel forgets a dead thread's switches, but not how far it has filled this ring. */
    const struct perf_event_mmap_page *ring;
    uint64_t head_when_seen;
};

static size_t arrivals;

static int compare_serials(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left;
    uint64_t other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

/* Returns NULL when memory runs out. */
static struct held_thread *find_or_add(struct held_threads *threads, uint64_t serial)
{
    struct held_thread **found = tfind(&serial, &threads->by_serial, compare_serials);
    if (found)
        return *found;
    struct held_thread *thread = malloc(sizeof(*thread));
    if (thread)
        *thread = (struct held_thread){.serial = serial, .since_ns = recorder.now_ns};
    if (!thread || !tsearch(thread, &threads->by_serial, compare_serials)) {
        free(thread);
        return NULL;
    }
    *threads->end = thread;
    threads->end = &thread->next;
    threads->count++;
    return thread;
}

static void close_groups(struct held_thread *thread, size_t first, size_t last)
{
    size_t kept = 0;
    for (size_t i = 0; i < thread->fd_count; i++) {
        if (thread->fds[i].group >= first && thread->fds[i].group <= last)
            close(thread->fds[i].fd);
        else
            thread->fds[kept++] = thread->fds[i];
    }
    recorder.held_fds -= thread->fd_count - kept;
    thread->fd_count = kept;
}

static void let_go(struct held_threads *threads, struct held_thread **link)
{
    struct held_thread *thread = *link;
    *link = thread->next;
    if (threads->end == &thread->next)
        threads->end = link;
    if (threads->young == &thread->next)
        threads->young = link;
    threads->count--;
    tdelete(thread, &threads->by_serial, compare_serials);
    if (thread->ring)
        perf_unmap(thread->ring, RING_PAGES);
    close_groups(thread, 0, SIZE_MAX);
    free(thread->fds);
    free(thread);
}

bool held_threads_add(struct held_threads *threads, const struct message *message, const int fds[],
                      size_t fd_count)
{
    /* The other half is for processes. A thread that is not held is still read through /proc. */
    bool has_room =
        recorder.held_fds + fd_count <= recorder.fd_limit / 2 && recorder_has_room(fd_count);
    if (!has_room || threads->count >= 2 * threads->count_after_sweep + LEAST_SWEEP)
        held_threads_sweep(threads);
    struct held_thread *thread = find_or_add(threads, message->serial);
    if (!thread)
        return false;
    thread->record = message->thread;
    arrivals += message->serial > 1 && message->group == 0;
    /* The program has closed the old ones, which would go on taking counters. */
    close_groups(thread, message->group, message->group);
    struct held_fd *all = has_room && fd_count > 0 && message->group <= UINT16_MAX
                              ? reallocarray(thread->fds, thread->fd_count + fd_count, sizeof(*all))
                              : NULL;
    if (!all)
        return false;
    thread->fds = all;
    for (size_t i = 0; i < fd_count; i++)
        all[thread->fd_count++] = (struct held_fd){fds[i], (uint16_t)message->group, i == 0};
    recorder.held_fds += fd_count;
    return true;
}

static int leader_of(const struct held_thread *thread, size_t group)
{
    for (size_t i = 0; thread && i < thread->fd_count; i++) {
        if (thread->fds[i].leads && thread->fds[i].group == group)
            return thread->fds[i].fd;
    }
    return -1;
}

/* A thread in another pid namespace knows only its id there. */
static pid_t find_tid(pid_t pid, pid_t own_tid)
{
    char path[PROC_PATH_SIZE];
    struct text text = TEXT_IN(path);
    DIR *tasks = opendir(proc_path(&text, pid, 0, "task"));
    pid_t found = 0;
    for (const struct dirent *task; tasks && !found && (task = readdir(tasks));) {
        pid_t tid = (pid_t)strtol(task->d_name, NULL, 10);
        struct outside_usage seen;
        if (tid > 0 && usage_of_thread(pid, tid, recorder.scratch->usage, &seen) &&
            seen.own_tid == own_tid)
            found = tid;
    }
    if (tasks)
        closedir(tasks);
    return found;
}

static uint64_t head_of(const struct held_thread *thread)
{
    return thread->ring ? LOAD_ACQUIRE(thread->ring->data_head) : 0;
}

/* Returns whether the thread is still there. */
static bool look_at(const struct held_threads *threads, struct held_thread *thread, pid_t own_tid)
{
    if (threads->ids->proc_pid && !thread->tid && own_tid > 0)
        thread->tid = LOAD(threads->store->header->pid) == threads->ids->proc_pid
                          ? own_tid
                          : find_tid(threads->ids->proc_pid, own_tid);
    for (int attempt = 0; attempt < BASELINE_ATTEMPTS; attempt++) {
        uint64_t head = head_of(thread);
        if (!threads->ids->proc_pid || !thread->tid ||
            !usage_of_thread(threads->ids->proc_pid, thread->tid, recorder.scratch->usage,
                             &thread->seen))
            return false;
        thread->head_when_seen = head_of(thread);
        if (thread->head_when_seen == head)
            break;
    }
    return true;
}

/* Gives a copy of the thread's record, unless its rows already hold all that it counted. */
static bool is_unfinished(const struct held_threads *threads, const struct held_thread *thread,
                          struct thread_record *record)
{
    return store_view_read(threads->store, thread->record, record, sizeof(*record)) &&
           record->serial == thread->serial && record->counters;
}

static void count_switches(const struct held_threads *threads, struct held_thread *thread,
                           pid_t own_tid)
{
    int fd = leader_of(thread, 0);
    if (fd < 0 || !threads->ids->proc_pid || !LOAD(threads->store->header->layout.counts_software))
        return;
    thread->ring = perf_map(fd, RING_PAGES);
    if (thread->ring && !look_at(threads, thread, own_tid)) {
        perf_unmap(thread->ring, RING_PAGES);
        thread->ring = NULL;
    }
}

int64_t held_threads_tend(struct held_threads *threads)
{
    for (struct held_thread *thread; (thread = *threads->young);) {
        struct thread_record record;
        if (recorder.now_ns < thread->since_ns + COMING_OF_AGE_NS)
            return thread->since_ns + COMING_OF_AGE_NS;
        if (is_unfinished(threads, thread, &record)) {
            count_switches(threads, thread, record.tid);
            threads->young = &thread->next;
        } else {
            let_go(threads, threads->young);
        }
    }
    return INT64_MAX;
}

void held_threads_sweep(struct held_threads *threads)
{
    for (struct held_thread **link = &threads->oldest; *link;) {
        struct thread_record record;
        if (is_unfinished(threads, *link, &record))
            link = &(*link)->next;
        else
            let_go(threads, link);
    }
    threads->count_after_sweep = threads->count;
}

static void observe_thread(struct observer *observer, const struct thread_record *original,
                           const struct thread_record *record, struct descriptor leaders[],
                           size_t leader_count, struct outside_usage *usage)
{
    struct held_threads *threads = CONTAINER_OF(observer, struct held_threads, observer);
    struct held_thread *thread = find_or_add(threads, record->serial);
    for (size_t i = 0; i < leader_count; i++)
        leaders[i].fd = leader_of(thread, i);
    if (!thread)
        return;
    thread->record = original;
    bool is_there = !record->has_ended && look_at(threads, thread, record->tid);
    *usage = thread->seen;
    if (is_there || !usage->is_known)
        return;
    usage->is_stale = true;
    usage->are_switches_stale = !thread->ring;
    usage->usage.switches += (head_of(thread) - thread->head_when_seen) / BYTES_PER_SWITCH;
}

static struct usage observe_process(struct observer *observer)
{
    const struct held_threads *threads = CONTAINER_OF(observer, struct held_threads, observer);
    return threads->ids->pid && threads->ids->proc_pid
               ? usage_of_process(threads->ids->pid, threads->ids->proc_pid,
                                  recorder.scratch->usage)
               : (struct usage){.cpu_ns = -1};
}

void held_threads_init(struct held_threads *threads, struct store_view *store,
                       const struct process_ids *ids)
{
    *threads = (struct held_threads){.observer = {observe_thread, observe_process},
                                     .store = store,
                                     .ids = ids,
                                     .end = &threads->oldest,
                                     .young = &threads->oldest};
}

void held_threads_release(struct held_threads *threads)
{
    while (threads->oldest)
        let_go(threads, &threads->oldest);
}

size_t held_threads_take_arrivals(void)
{
    size_t count = arrivals;
    arrivals = 0;
    return count;
}
