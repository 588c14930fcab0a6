/*
 * An ITT collector. Each program or library that uses ITT has its own copy of ittnotify, with a
 * table of function pointers for a collector to fill. The layouts here are that interface's.
 */
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "connector/connector.h"

struct itt_id {
    uint64_t words[3];
};

struct itt_string {
    const char *text;
    void *wide_text;
    int reserved;
    const char *lasting_text; /* the collector's to use; ittnotify may free a `text` of its own */
    struct itt_string *next;
};

struct itt_domain {
    int is_enabled;
    const char *name;
    void *wide_name;
    int reserved;
    uintptr_t owner; /* the collector's to use */
    struct itt_domain *next;
};

typedef void itt_function(void);

struct itt_entry {
    const char *name; /* NULL ends the table */
    itt_function **pointer;
    itt_function *first_use;
    itt_function *without_collector;
    unsigned group;
};

struct itt_copy {
    unsigned char magic[8];
    unsigned long version[3];
    long flags[3];
    pthread_mutex_t mutex;
    void *library;
    void *error_handler;
    const char **library_path;
    struct itt_entry *entries;
    struct itt_copy *next;
    void *threads;
    struct itt_domain *domains;
    struct itt_string *strings; /* that it made before it loaded a collector */
};

/* ITT promises one handle for a name, which lasts for good. */
struct handles {
    struct itt_string string;
    struct itt_domain domain;
    char text[];
};

static void *all_handles;
static pthread_mutex_t handles_lock = PTHREAD_MUTEX_INITIALIZER;

static int compare_handles(const void *one, const void *other)
{
    return strcmp(((const struct itt_string *)one)->text, ((const struct itt_string *)other)->text);
}

static struct handles *add_handles(const char *text)
{
    size_t size = strlen(text) + 1;
    struct handles *handles = calloc(1, sizeof(*handles) + size);
    if (!handles)
        return NULL;
    handles->string.text = handles->domain.name = memcpy(handles->text, text, size);
    handles->domain.is_enabled = true;
    handles->string.lasting_text = handles->text;
    if (tsearch(handles, &all_handles, compare_handles))
        return handles;
    free(handles);
    return NULL;
}

static struct handles *handles_for(const char *text)
{
    if (!text)
        return NULL;
    pthread_mutex_lock(&handles_lock);
    struct handles **found =
        tfind(&(struct itt_string){.text = text}, &all_handles, compare_handles);
    struct handles *handles = found ? *found : add_handles(text);
    pthread_mutex_unlock(&handles_lock);
    return handles;
}

static struct itt_string *string_handle_create(const char *text)
{
    struct handles *handles = handles_for(text);
    return handles ? &handles->string : NULL;
}

static struct itt_domain *domain_create(const char *name)
{
    struct handles *handles = handles_for(name);
    return handles ? &handles->domain : NULL;
}

/* By its name, as a copy of ittnotify makes handles of its own until it has loaded a collector. */
static NOINLINE uintptr_t find_owner(struct itt_domain *domain)
{
    uintptr_t owner = hash_add_text(0, domain->name ? domain->name : "") | 1;
    STORE(domain->owner, owner);
    return owner;
}

static uintptr_t owner_of(struct itt_domain *domain)
{
    uintptr_t owner = LOAD(domain->owner);
    return likely(owner) ? owner : find_owner(domain);
}

static NOINLINE void begin_by_copy(struct itt_domain *domain, const struct itt_string *name)
{
    const char *text = name && name->text ? name->text : "";
    connector_push(owner_of(domain), text, strlen(text));
}

static void begin(struct itt_domain *domain, const struct itt_string *name)
{
    const char *text = name ? LOAD_ACQUIRE(name->lasting_text) : NULL;
    if (likely(text))
        connector_push(owner_of(domain), text, NAME_LASTS);
    else
        begin_by_copy(domain, name);
}

static void task_begin(struct itt_domain *domain, struct itt_id id, struct itt_id parent,
                       const struct itt_string *name)
{
    (void)id, (void)parent;
    begin(domain, name);
}

static void task_begin_at(struct itt_domain *domain, void *clock, uint64_t time, struct itt_id id,
                          struct itt_id parent, const struct itt_string *name)
{
    (void)clock, (void)time, (void)id, (void)parent;
    begin(domain, name);
}

static void task_begin_unnamed(struct itt_domain *domain)
{
    begin(domain, NULL);
}

static void task_end(struct itt_domain *domain)
{
    connector_pop(owner_of(domain));
}

static itt_function *function_named(const char *name)
{
    static const struct {
        const char *name;
        itt_function *function;
    } functions[] = {
        {"__itt_domain_create", (itt_function *)domain_create},
        {"__itt_string_handle_create", (itt_function *)string_handle_create},
        {"__itt_task_begin", (itt_function *)task_begin},
        {"__itt_task_begin_ex", (itt_function *)task_begin_at},
        {"__itt_task_begin_fn", (itt_function *)task_begin_unnamed},
        {"__itt_task_begin_fn_ex", (itt_function *)task_begin_unnamed},
        {"__itt_task_end", (itt_function *)task_end},
        {"__itt_task_end_ex", (itt_function *)task_end},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].function;
    }
    return NULL;
}

EXPORT void itt_connect(struct itt_copy *copy, unsigned groups) __asm__("__itt_api_init");

void itt_connect(struct itt_copy *copy, unsigned groups)
{
    for (struct itt_string *string = copy->strings; string; string = string->next) {
        const struct handles *handles = handles_for(string->text);
        STORE_RELEASE(string->lasting_text, handles ? handles->text : NULL);
    }
    for (const struct itt_entry *entry = copy->entries; entry->name; entry++) {
        itt_function *function = entry->group & groups ? function_named(entry->name) : NULL;
        *entry->pointer = function ? function : entry->without_collector;
    }
}
