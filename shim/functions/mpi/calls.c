#include "functions/mpi/calls.h"

#include <sys/param.h>

#include "base/pool.h"
#include "events/added_values.h"
#include "functions/calls.h"
#include "functions/mpi/requests.h"
#include "runtime/added_values.h"

/* MPICH says more of an error in the upper bits of its code. */
enum { SUCCESS = 0, ERROR_CLASS = 0x7f, REQUESTS_ON_STACK = 32 };

struct status {
    _Alignas(uint64_t) char bytes[MPI_LARGEST_STATUS];
};

/* For a call with many requests: a sighting of each, and then as many statuses. */
struct scratch {
    struct pool_link spare;
    size_t capacity;
    struct mpi_sighting sightings[];
};

static uint64_t sent_key;
static uint64_t received_key;
static struct pool spare_scratch;

void mpi_calls_prepare(void)
{
    sent_key = added_value_key(VALUE_MPI_SENT);
    received_key = added_value_key(VALUE_MPI_RECEIVED);
}

static NOINLINE void lose_bytes(void)
{
    added_value_lose(sent_key);
    added_value_lose(received_key);
}

ALWAYS_INLINE void add_bytes(const struct mpi_bytes *bytes)
{
    if (unlikely(bytes->are_unknown))
        lose_bytes();
    if (bytes->sent)
        added_value_add(sent_key, (double)bytes->sent);
    if (bytes->received)
        added_value_add(received_key, (double)bytes->received);
}

/* They take integers and pointers alone, so a longer list passes a shorter one on. */
#define PARAMETERS                                                                      \
    mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e, mpi_word f, mpi_word g, \
        mpi_word h, mpi_word i, mpi_word j, mpi_word k, mpi_word l, mpi_word m
#define NUMBERED_ARGUMENTS 0, a, b, c, d, e, f, g, h, i, j, k, l, m

ALWAYS_INLINE int call_original(const struct site *site, const mpi_word at[])
{
    return ((int (*)(PARAMETERS))site->original)(at[1], at[2], at[3], at[4], at[5], at[6], at[7],
                                                 at[8], at[9], at[10], at[11], at[12], at[13]);
}

static int call_of_unknown_library(PARAMETERS)
{
    const struct site *site = calls_diverted();
    lose_bytes();
    return call_original(site, (mpi_word[]){NUMBERED_ARGUMENTS});
}

static void remember(mpi_word request, uint64_t flags, const struct mpi_bytes *by_start)
{
    if (!mpi_request_remember(request, flags, by_start))
        lose_bytes();
}

static void remember_request(const struct mpi_function *function, const mpi_word arguments[],
                             const struct mpi_bytes *bytes)
{
    const struct mpi_abi *abi = function->library->abi;
    const struct mpi_variant *variant = &function->variant;
    const struct mpi_operation *operation = variant->operation;
    /* A receive from nobody may get a request that sends share. */
    bool is_from_nobody = operation->pattern == MPI_RECEIVE && operation->peer &&
                          (int)arguments[operation->peer] == abi->proc_null;
    uint64_t flags = (operation->status ? REQUEST_RECEIVES : 0) |
                     (variant->form == MPI_PERSISTENT ? REQUEST_PERSISTS : 0);
    if (!is_from_nobody)
        remember(mpi_handle_at(abi, arguments[variant->request], 0), flags, bytes);
}

static int transfer(PARAMETERS)
{
    const struct site *site = calls_diverted();
    const struct mpi_function *function = site->context;
    const struct mpi_abi *abi = function->library->abi;
    const struct mpi_variant *variant = &function->variant;
    mpi_word arguments[1 + MPI_MOST_ARGUMENTS] = {NUMBERED_ARGUMENTS};
    mpi_position status = variant->form == MPI_BLOCKING ? variant->operation->status : 0;
    struct status own_status = {0};
    if (status && arguments[status] == abi->status_ignore)
        arguments[status] = (mpi_word)&own_status;
    int result = call_original(site, arguments);
    if (unlikely(result != SUCCESS))
        return result;
    struct mpi_bytes bytes = {0};
    mpi_bytes_count(function, arguments, &bytes);
    if (status)
        bytes.received = abi->bytes_in_status((const void *)arguments[status]);
    /* MPICH leaves rubbish in the status of an MPI_Isendrecv. */
    if (variant->form == MPI_IMMEDIATE && variant->operation->pattern == MPI_SEND_AND_RECEIVE)
        added_value_lose(received_key);
    else if (variant->request)
        remember_request(function, arguments, &bytes);
    if (variant->form != MPI_PERSISTENT)
        add_bytes(&bytes);
    return result;
}

/* Of the requests that a call is given. Mistaken arguments are left for the library to refuse. */
static size_t request_count(const struct mpi_operation *operation, const mpi_word arguments[])
{
    int length = operation->length ? (int)arguments[operation->length] : 1;
    return arguments[operation->requests] && length > 0 ? (size_t)length : 0;
}

static int start(const struct site *site, const mpi_word arguments[], size_t count,
                 const struct mpi_sighting sightings[])
{
    const struct mpi_function *function = site->context;
    mpi_word requests = arguments[function->variant.operation->requests];
    int result = call_original(site, arguments);
    for (size_t i = 0; i < count && result == SUCCESS; i++) {
        const struct mpi_request *request = sightings[i].request;
        if (!request)
            continue;
        add_bytes(&request->by_start);
        /* Open MPI replaces the request of a buffered send whose last message is still on its way.
         */
        mpi_word handle = mpi_handle_at(function->library->abi, requests, i);
        if (unlikely(handle != LOAD(request->handle))) {
            remember(handle, sightings[i].state & REQUEST_FLAGS, &request->by_start);
            mpi_request_forget(sightings[i]);
        }
    }
    return result;
}

/* How many statuses a call that completes requests has filled in. */
static size_t status_count(const struct mpi_operation *operation, const mpi_word arguments[],
                           size_t requests)
{
    if (operation->flag && !*(const int *)arguments[operation->flag])
        return 0;
    if (operation->done)
        return (size_t)MAX(*(const int *)arguments[operation->done], 0);
    if (operation->indices)
        return *(const int *)arguments[operation->indices] != MPI_UNDEFINED_INDEX;
    return requests;
}

static uint64_t bytes_arrived(const struct mpi_function *function, const mpi_word arguments[],
                              const struct mpi_sighting sightings[], size_t count, int result)
{
    const struct mpi_abi *abi = function->library->abi;
    const struct mpi_operation *operation = function->variant.operation;
    if (result != SUCCESS && (result & ERROR_CLASS) != abi->error_in_status)
        return 0;
    const int *indices = operation->indices ? (const int *)arguments[operation->indices] : NULL;
    const char *status = (const char *)arguments[operation->status];
    uint64_t sum = 0;
    size_t filled = status_count(operation, arguments, count);
    for (size_t i = 0; i < filled; i++, status += abi->status_size) {
        size_t index = indices ? (size_t)indices[i] : i;
        if (index < count && sightings[index].state & REQUEST_RECEIVES &&
            (result == SUCCESS || *(const int *)(status + abi->status_error_at) == SUCCESS))
            sum += abi->bytes_in_status(status);
    }
    return sum;
}

static int start_or_complete(const struct site *site, mpi_word arguments[], size_t count,
                             struct mpi_sighting sightings[], struct status own_statuses[])
{
    const struct mpi_function *function = site->context;
    const struct mpi_abi *abi = function->library->abi;
    const struct mpi_operation *operation = function->variant.operation;
    mpi_word requests = arguments[operation->requests];
    uint64_t flags = 0;
    for (size_t i = 0; i < count; i++) {
        sightings[i] = mpi_request_find(mpi_handle_at(abi, requests, i));
        flags |= sightings[i].state;
    }
    if (operation->pattern == MPI_START)
        return start(site, arguments, count, sightings);
    if (!(flags & REQUEST_RECEIVES))
        return call_original(site, arguments);
    if (arguments[operation->status] == abi->status_ignore)
        arguments[operation->status] = (mpi_word)own_statuses;
    /* Beforehand, as another thread's send may get a handle the moment that it is freed. */
    for (size_t i = 0; i < count; i++) {
        if (sightings[i].request)
            mpi_request_forget(sightings[i]);
    }
    int result = call_original(site, arguments);
    added_value_add(received_key,
                    (double)bytes_arrived(function, arguments, sightings, count, result));
    for (size_t i = 0; i < count; i++) {
        const struct mpi_request *request = sightings[i].request;
        if (request && LOAD(request->handle) == mpi_handle_at(abi, requests, i))
            mpi_request_restore(sightings[i]);
    }
    return result;
}

static struct scratch *take_scratch(size_t count)
{
    struct scratch *scratch = (struct scratch *)pool_take(&spare_scratch);
    if (scratch && scratch->capacity >= count)
        return scratch;
    size_t each = sizeof(struct mpi_sighting) + sizeof(struct status);
    scratch = mpi_allocate(sizeof(*scratch) + 2 * count * each);
    if (scratch)
        scratch->capacity = 2 * count;
    return scratch;
}

static int act_on_requests(mpi_word a, mpi_word b, mpi_word c, mpi_word d, mpi_word e)
{
    const struct site *site = calls_diverted();
    const struct mpi_function *function = site->context;
    mpi_word arguments[1 + MPI_MOST_ARGUMENTS] = {0, a, b, c, d, e};
    size_t count = request_count(function->variant.operation, arguments);
    if (likely(count <= REQUESTS_ON_STACK)) {
        struct mpi_sighting sightings[REQUESTS_ON_STACK];
        struct status statuses[REQUESTS_ON_STACK];
        return start_or_complete(site, arguments, count, sightings, statuses);
    }
    struct scratch *scratch = take_scratch(count);
    if (!scratch) {
        lose_bytes();
        return call_original(site, arguments);
    }
    int result = start_or_complete(site, arguments, count, scratch->sightings,
                                   (struct status *)(scratch->sightings + count));
    pool_give(&spare_scratch, &scratch->spare);
    return result;
}

/* No call will complete a receive that is freed, so what has not arrived by now is never known. */
static int free_request(mpi_word request)
{
    const struct site *site = calls_diverted();
    const struct mpi_library *library = ((const struct mpi_function *)site->context)->library;
    mpi_word handle = request ? mpi_handle_at(library->abi, request, 0) : 0;
    struct mpi_sighting sighting = handle ? mpi_request_find(handle) : (struct mpi_sighting){0};
    struct status status = {0};
    int is_done = 0;
    if (sighting.state & REQUEST_RECEIVES && library->request_get_status) {
        if (library->request_get_status(handle, &is_done, &status) == SUCCESS && is_done)
            added_value_add(received_key, (double)library->abi->bytes_in_status(&status));
        else
            added_value_lose(received_key);
    }
    if (sighting.request)
        mpi_request_forget(sighting);
    return ((int (*)(mpi_word))site->original)(request);
}

any_function *mpi_calls_replacement(const struct mpi_function *function)
{
    if (!function->library->abi)
        return (any_function *)call_of_unknown_library;
    switch (function->variant.operation->pattern) {
    case MPI_START:
    case MPI_COMPLETE:
        return (any_function *)act_on_requests;
    case MPI_FREE:
        return (any_function *)free_request;
    default:
        return (any_function *)transfer;
    }
}
