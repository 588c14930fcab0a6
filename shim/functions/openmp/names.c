#include "functions/openmp/names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/spelling.h"
#include "functions/inspect/naming.h"
#include "functions/loaded.h"
#include "functions/openmp/bodies.h"
#include "functions/openmp/places.h"

#define GCC_SUFFIX "._omp_fn."

/* Addresses are those that the binary was linked at. */
struct inquiry {
    struct arena *arena;
    struct binary binary;
    uintptr_t bias;
    struct bodies bodies;
    uint64_t body;           /* or 0 */
    uint64_t call;           /* within the runtime's call, if this binary made it; or 0 */
    const Elf64_Sym *caller; /* or NULL */
};

static const struct naming *naming_of(struct arena *arena, const char *symbol)
{
    struct naming *naming = arena_alloc(arena, sizeof(*naming));
    naming_fill(naming, symbol);
    return naming;
}

static const struct naming *naming_of_symbol(const struct inquiry *inquiry, const Elf64_Sym *symbol)
{
    return naming_of(inquiry->arena, symbol_name(binary_symbols(&inquiry->binary), symbol));
}

/* The function around a local name has its parameters there, and nowhere else. */
static const char *without_parameters(struct arena *arena, const char *function, const char *end)
{
    const char *at = memrchr(function, ')', (size_t)(end - function));
    if (!at || memchr(at, ':', (size_t)(end - at)) || memchr(at, '>', (size_t)(end - at)))
        return arena_strndup(arena, function, (size_t)(end - function));
    for (size_t depth = 1; depth > 0 && at > function; depth -= *at == '(')
        depth += *--at == ')';
    return arena_strndup(arena, function, (size_t)(at - function));
}

/* Compilers number lambdas in their own ways, so a lambda goes by the function around it. */
static const char *without_lambda(struct arena *arena, const char *function)
{
    size_t depth = 0;
    for (const char *at = function; *at; at++) {
        if (depth == 0 && (word_after(at, "::{lambda") || word_after(at, "::$_") ||
                           word_after(at, "::(anonymous class)")))
            return without_parameters(arena, function, at);
        depth += *at == '<';
        depth -= *at == '>' && depth > 0;
    }
    return function;
}

static struct construct_name by_line(struct arena *arena, const char *function,
                                     struct source_place place)
{
    function = without_lambda(arena, function);
    return (struct construct_name){
        function, arena_printf(arena, "%s.omp@%s:%u", function, place.file, place.line)};
}

static struct construct_name by_number(struct arena *arena, const char *function, size_t number)
{
    return (struct construct_name){function, arena_printf(arena, "%s.omp%zu", function, number)};
}

/* One look at the debug information serves the constructs nearby too. */
static struct source_place place_of_gcc_body(const struct inquiry *inquiry)
{
    const struct bodies *bodies = &inquiry->bodies;
    size_t index = 0;
    while (index < bodies->count && bodies->symbols[index]->st_value < inquiry->body)
        index++;
    size_t first = index - index % (MOST_PLACES - 1);
    size_t count = 1 + MIN(bodies->count - first, MOST_PLACES - 1);
    uint64_t *addresses = arena_alloc(inquiry->arena, count * sizeof(*addresses));
    addresses[0] = inquiry->body;
    for (size_t i = 1; i < count; i++)
        addresses[i] = bodies->symbols[first + i - 1]->st_value;
    return places_find(inquiry->arena, &(struct place_query){&inquiry->binary, inquiry->bias,
                                                             addresses, count, true});
}

/* GCC names a body after its function, and gives its entry the line of the directive. */
static struct construct_name name_gcc_body(const struct inquiry *inquiry, const char *symbol,
                                           const char *suffix)
{
    struct arena *arena = inquiry->arena;
    const char *function =
        naming_of(arena, arena_strndup(arena, symbol, (size_t)(suffix - symbol)))->name;
    struct source_place place = place_of_gcc_body(inquiry);
    return place.line ? by_line(arena, function, place)
                      : by_number(arena, function, strtoul(suffix + strlen(GCC_SUFFIX), NULL, 10));
}

/* The line is 0 if Clang had no -g. */
static struct source_place parse_source(struct arena *arena, const char *source)
{
    enum { FILE_FIELD = 1, FUNCTION_FIELD, LINE_FIELD, FIELDS = 7 };
    char *fields[FIELDS];
    char *text = arena_strndup(arena, source ? source : "", source ? strnlen(source, 1 << 16) : 0);
    /* From the end, as the file's name may hold anything. */
    for (size_t i = FIELDS - 1; i > FILE_FIELD; i--) {
        char *separator = strrchr(text, ';');
        if (!separator)
            return (struct source_place){0};
        *separator = '\0';
        fields[i] = separator + 1;
    }
    return (struct source_place){fields[FUNCTION_FIELD], basename(text + (*text == ';')),
                                 (unsigned)strtoul(fields[LINE_FIELD], NULL, 10)};
}

static struct source_place place_of_call(const struct inquiry *inquiry, const Elf64_Sym *owner)
{
    struct body_uses uses = bodies_used_by(&inquiry->bodies, owner);
    uint64_t *addresses = arena_alloc(inquiry->arena, (1 + uses.count) * sizeof(*addresses));
    addresses[0] = inquiry->call;
    for (size_t i = 0; i < uses.count; i++) {
        addresses[1 + i] = uses.items[i].handed_on_at;
        if (uses.items[i].body == inquiry->body && owner != inquiry->caller)
            addresses[0] = uses.items[i].handed_on_at;
    }
    return places_find(inquiry->arena, &(struct place_query){&inquiry->binary, inquiry->bias,
                                                             addresses, 1 + uses.count, false});
}

/*
 * Clang tells the runtime a function's name, but without the template arguments that GCC's symbols
 * have. The code that starts the team has them: in its symbol or, if it was inlined, in its lines.
 */
static const char *find_clang_function(const struct inquiry *inquiry, struct source_place told,
                                       const char *outer)
{
    if (word_ends_with(told.file, ".c"))
        return told.function;
    const Elf64_Sym *owner =
        inquiry->body ? body_find_owner(&inquiry->bodies, inquiry->body, inquiry->caller).function
                      : inquiry->caller;
    if (!owner)
        return told.function;
    const struct naming *naming = naming_of_symbol(inquiry, owner);
    if (strcmp(naming->bare, told.function) == 0)
        return naming->name;
    struct source_place place = place_of_call(inquiry, owner);
    if (place.line != told.line || !place.function)
        return told.function;
    if (!is_outlined(place.function))
        return naming_of(inquiry->arena, place.function)->name;
    return outer ? outer : told.function;
}

static struct construct_name name_in_binary(struct inquiry *inquiry, struct source_place told,
                                            const char *outer)
{
    const char *symbol = "";
    inquiry->bodies = bodies_of(inquiry->arena, &inquiry->binary, inquiry->bias);
    if (inquiry->body)
        binary_function_at(&inquiry->binary, inquiry->body, &symbol);
    const char *suffix = strstr(symbol, GCC_SUFFIX);
    if (suffix)
        return name_gcc_body(inquiry, symbol, suffix);
    if (inquiry->call)
        inquiry->caller = binary_function_at(&inquiry->binary, inquiry->call, &symbol);
    if (told.line)
        return by_line(inquiry->arena, find_clang_function(inquiry, told, outer), told);
    if (!inquiry->body)
        inquiry->body = body_called_after(&inquiry->bodies, inquiry->call + 1);
    struct body_owner owner = {0};
    if (inquiry->body)
        owner = body_find_owner(&inquiry->bodies, inquiry->body, inquiry->caller);
    return owner.function ? by_number(inquiry->arena,
                                      naming_of_symbol(inquiry, owner.function)->name, owner.place)
                          : (struct construct_name){0};
}

struct construct_name name_construct(struct arena *arena, struct construct_origin origin,
                                     const char *outer)
{
    struct source_place told = parse_source(arena, origin.source);
    uintptr_t body = (uintptr_t)origin.body;
    struct dl_phdr_info *object;
    size_t count = loaded_list(arena, &object);
    for (; count > 0 && !loaded_contains(object, body ? body : origin.caller); count--)
        object++;
    if (count == 0)
        return (struct construct_name){.name = body ? UNKNOWN_CONSTRUCT : NULL};

    struct inquiry inquiry = {
        .arena = arena,
        .bias = object->dlpi_addr,
        .body = body ? body - object->dlpi_addr : 0,
        .call = loaded_contains(object, origin.caller) ? origin.caller - 1 - object->dlpi_addr : 0};
    struct construct_name found = {0};
    if (!loaded_open(arena, object, &inquiry.binary)) {
        found = name_in_binary(&inquiry, told, outer);
        binary_close(&inquiry.binary);
    } else if (told.line) {
        found = by_line(arena, told.function, told);
    }
    if (!found.name && inquiry.body)
        found.name = arena_printf(arena, "%s+0x%lx.omp", inquiry.binary.file_name,
                                  (unsigned long)inquiry.body);
    return found;
}
