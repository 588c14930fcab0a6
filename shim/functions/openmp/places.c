#include "functions/openmp/places.h"

#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/memory.h"
#include "functions/inspect/naming.h"
#include "recorder/client/spawn.h"

/* Memory that the two processes share. */
struct exchange {
    size_t count;
    bool are_entries;
    uint64_t addresses[MOST_PLACES];
    struct answer {
        unsigned line; /* written last */
        char file[NAME_MAX + 1];
        char function[LONGEST_NAME];
    } answers[MOST_PLACES];
};

struct known_place {
    struct known_place *next;
    uintptr_t address;
    struct source_place place;
};

static struct known_place *known_places;
static struct arena memory;

int places_serve(const char *path)
{
    enum { MOST_SECONDS = 30 };
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    (void)signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm(MOST_SECONDS);
    prctl(PR_SET_DUMPABLE, 0); /* a damaged file leaves no core in the program's directory */

    struct arena arena = {0};
    struct binary binary;
    struct exchange *exchange =
        memory_map(sizeof(*exchange), PROT_READ | PROT_WRITE, MAP_SHARED, SPAWNED_FD);
    file_close_from(0);
    if (!exchange || binary_open(&arena, path, NULL, &binary))
        return 1;
    struct source_lines *lines = source_lines_open(&arena, &binary);
    for (size_t i = 0; i < MIN(exchange->count, MOST_PLACES); i++) {
        struct answer *answer = &exchange->answers[i];
        struct source_place place = {0};
        if (exchange->are_entries)
            place = source_lines_find_entry(lines, exchange->addresses[i]);
        else
            source_lines_find(lines, exchange->addresses[i], &place, 1);
        if (!place.file)
            continue;
        const char *file = basename(place.file);
        memcpy(answer->file, file, strnlen(file, sizeof(answer->file) - 1));
        if (place.function)
            memcpy(answer->function, place.function,
                   strnlen(place.function, sizeof(answer->function) - 1));
        STORE_RELEASE(answer->line, place.line);
    }
    return 0;
}

static const struct known_place *recall(uintptr_t address)
{
    const struct known_place *known = LOAD_ACQUIRE(known_places);
    while (known && known->address != address)
        known = known->next;
    return known;
}

static void remember(uintptr_t address, const struct answer *answer)
{
    struct known_place *known = arena_try_alloc(&memory, sizeof(*known) + strlen(answer->file) +
                                                             strlen(answer->function) + 2);
    if (!known)
        return;
    char *file = (char *)(known + 1);
    char *function = stpcpy(file, answer->file) + 1;
    stpcpy(function, answer->function);
    *known = (struct known_place){.address = address,
                                  .place = {*function ? function : NULL, file, answer->line}};
    while (!__atomic_compare_exchange_n(&known_places, &known->next, known, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

static void ask(struct arena *scratch, const struct place_query *query)
{
    char **environment = environment_with(scratch, NULL, PLACES_FILE, query->binary->path);
    int fd = (int)system_call(SYS_memfd_create, "regionstat", MFD_CLOEXEC);
    if (fd < 0)
        return;
    struct exchange *exchange =
        system_call(SYS_ftruncate, fd, sizeof(*exchange)) == 0
            ? memory_map(sizeof(*exchange), PROT_READ | PROT_WRITE, MAP_SHARED, fd)
            : NULL;
    if (exchange) {
        size_t count = exchange->count = MIN(query->count, MOST_PLACES);
        exchange->are_entries = query->are_entries;
        memcpy(exchange->addresses, query->addresses, count * sizeof(uint64_t));
        spawn_and_await(scratch, environment, fd);
        for (size_t i = 0; i < count; i++)
            remember(query->bias + query->addresses[i], &exchange->answers[i]);
        memory_unmap(exchange, sizeof(*exchange));
    }
    file_close(fd);
}

static bool has_lines(struct arena *scratch, const struct binary *binary)
{
    struct source_lines *lines = source_lines_open(scratch, binary);
    enum source_lines_kind kind = source_lines_kind(lines);
    source_lines_close(lines);
    return kind != LINES_NONE;
}

struct source_place places_find(struct arena *scratch, const struct place_query *query)
{
    uintptr_t address = query->bias + query->addresses[0];
    if (!recall(address) && has_lines(scratch, query->binary))
        ask(scratch, query);
    const struct known_place *known = recall(address);
    return known ? known->place : (struct source_place){0};
}

void places_forget(void)
{
    STORE(known_places, NULL);
}
