/* PAPI's low-level interface, counting PAPI_EVENTS: one PAPI_read at each end of a region. */
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOOL_START() start_papi()
#define TOOL_START_THREAD() start_event_set()
#define TOOL_STOP_THREAD() stop_event_set()
#define TOOL_BEGIN(name) ((void)(name), require(PAPI_read(event_set, at_begin[depth++])))
#define TOOL_END(name) ((void)(name), require(PAPI_read(event_set, at_end)), depth--)
#define TOOL_LAST_COUNT() (at_end[0] - at_begin[0][0])

enum { MOST_EVENTS = 4, MOST_DEPTH = 64 };

static int codes[MOST_EVENTS];
static int code_count;
static _Thread_local int event_set = PAPI_NULL;
static _Thread_local int depth;
static _Thread_local long long at_begin[MOST_DEPTH][MOST_EVENTS];
static _Thread_local long long at_end[MOST_EVENTS];

static void require(int status)
{
    if (status < 0)
        errx(1, "PAPI: %s", PAPI_strerror(status));
}

static void start_papi(void)
{
    require(PAPI_library_init(PAPI_VER_CURRENT));
    require(PAPI_thread_init(pthread_self));
    char *rest = getenv("PAPI_EVENTS");
    while (rest && code_count < MOST_EVENTS)
        require(PAPI_event_name_to_code(strsep(&rest, ","), &codes[code_count++]));
}

static void start_event_set(void)
{
    require(PAPI_create_eventset(&event_set));
    require(PAPI_add_events(event_set, codes, code_count) == PAPI_OK ? PAPI_OK : PAPI_ECNFLCT);
    require(PAPI_start(event_set));
}

static void stop_event_set(void)
{
    require(PAPI_stop(event_set, at_end));
    require(PAPI_cleanup_eventset(event_set));
    require(PAPI_destroy_eventset(&event_set));
    require(PAPI_unregister_thread());
}
