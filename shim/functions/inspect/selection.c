#include "functions/inspect/selection.h"

#include <fnmatch.h>
#include <locale.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_table.h"
#include "base/spelling.h"
#include "functions/inspect/frames.h"
#include "functions/inspect/machine.h"
#include "functions/inspect/mpi_names.h"
#include "functions/inspect/name_search.h"

#define LOOKS_AT_CALLER "it acts on behalf of its caller's address"
#define NOT_CALLED "it does not follow the calling convention"
#define INTERPOSED "regionstat's own stands in front of it"

/* What no look at the instructions shows. Each list has a space after every glob. */
static const struct {
    bool in_libc_only;
    const char *globs;
    const char *refusal;
} known_hazards[] = {
    {false, "dlopen dlmopen dlsym dlvsym dl_iterate_phdr backtrace __backtrace mcount _mcount ",
     LOOKS_AT_CALLER},
    {false, "_Unwind_* unw_* __unw_* __libunwind_* uw_* ", "it is part of the unwinder"},
    {false,
     "__fentry__ __morestack* __restore_rt __x86_* __llvm_retpoline* OUTLINED_FUNCTION_* "
     "__rust_probestack __start_context __startcontext _dl_runtime_* _dl_tlsdesc_* __*_veneer ",
     NOT_CALLED},
    {false, "caml[A-Z_]* Builtins_* _ZN2v8* _ZNK2v8* _ZN4node* _Z*2v8*CallbackInfo* ",
     READS_RETURNS},
    {true,
     "_exit _Exit quick_exit daemon exec[lv]* fexecve sigaction signal bsd_signal ssignal "
     "sysv_signal sigset sigaltstack syscall ",
     INTERPOSED},
    {true, "__run_prefork_handlers __run_fork_handlers ",
     "regionstat prepares for fork() within it"},
};

struct candidate {
    struct hash_link link;
    struct function function;
};

struct selector {
    struct arena *arena;
    const struct binary *binary;
    const struct selection_request *request;
    struct naming *naming;
    struct pattern **patterns; /* those that cover the binary */
    size_t pattern_count;
    struct pattern **exclusions; /* likewise */
    size_t exclusion_count;
    struct hash_table by_address;
    struct sieve addresses;
    struct function **found;
    size_t count;
};

static const char *known_hazard(const struct binary *binary, const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(known_hazards); i++) {
        for (const char *at = known_hazards[i].globs, *end; (end = strchr(at, ' ')); at = end + 1) {
            if (at[0] != symbol[0] || at[1] != symbol[1])
                continue;
            char glob[32];
            *(char *)mempcpy(glob, at, (size_t)(end - at)) = '\0';
            if (fnmatch(glob, symbol, 0) == 0 &&
                (!known_hazards[i].in_libc_only || binary->is_libc))
                return known_hazards[i].refusal;
        }
    }
    return NULL;
}

bool selection_plainly_refuses(const struct binary *binary, const char *symbol, uint64_t address,
                               uint64_t size)
{
    return known_hazard(binary, symbol) || entry_is_plainly_unfit(binary, address, size);
}

static struct function *find_function(const struct selector *selector, uint64_t address)
{
    for (struct hash_link *link = hash_table_chain(&selector->by_address, hash_mix(0, address));
         link; link = link->next) {
        struct function *function = &CONTAINER_OF(link, struct candidate, link)->function;
        if (function->address == address)
            return function;
    }
    return NULL;
}

static struct function *function_at(struct selector *selector, uint64_t address)
{
    struct function *function = find_function(selector, address);
    if (function)
        return function;
    struct candidate *candidate = arena_alloc(selector->arena, sizeof(*candidate));
    candidate->function.address = address;
    hash_table_add(&selector->by_address, selector->arena, &candidate->link, hash_mix(0, address));
    sieve_add(&selector->addresses, address);
    *ARENA_PUSH(selector->arena, selector->found, selector->count) = &candidate->function;
    return &candidate->function;
}

/* Of a function's several names, the one that its callers are likeliest to know. */
static bool is_better_name(const struct function *function, const char *name, int binding)
{
    bool is_local = binding == STB_LOCAL;
    if (!function->name || is_local != (function->binding == STB_LOCAL))
        return !function->name || !is_local;
    size_t underscores = strspn(name, "_");
    size_t other_underscores = strspn(function->name, "_");
    if (underscores != other_underscores)
        return underscores < other_underscores;
    if (binding != function->binding) /* strchr, and not its weak alias index */
        return binding == STB_GLOBAL;
    size_t length = strlen(name);
    size_t other_length = strlen(function->name);
    return length != other_length ? length < other_length : strcmp(name, function->name) < 0;
}

static const char *match_patterns(struct selector *selector, struct pattern *const patterns[],
                                  size_t count, const char *symbol)
{
    const char *name = NULL;
    bool filled = false;
    for (size_t i = 0; i < count; i++) {
        if (!pattern_may_match(patterns[i], symbol))
            continue;
        if (!selector->naming)
            selector->naming = arena_alloc(selector->arena, sizeof(struct naming));
        if (!filled)
            naming_fill(selector->naming, symbol);
        filled = true;
        enum symbol_role role = selector->naming->role;
        if (role == ROLE_NONE || (role == ROLE_OUTLINED && selector->request->skips_outlined))
            return NULL;
        const char *matched = pattern_match(patterns[i], selector->naming);
        patterns[i]->matches += matched != NULL;
        if (matched && (!name || patterns[i]->has_parameters))
            name = matched;
    }
    return name;
}

static void set_trait(struct function *function, enum trait trait, bool has_it)
{
    function->traits = (uint8_t)(has_it ? function->traits | trait : function->traits & ~trait);
}

static void select_by_patterns(struct selector *selector, const Elf64_Sym *symbol, const char *text)
{
    bool is_eligible = *text && (!selector->request->filter || selector->request->filter(text));
    const char *name =
        is_eligible ? match_patterns(selector, selector->patterns, selector->pattern_count, text)
                    : NULL;
    struct function *function = name ? function_at(selector, symbol->st_value) : NULL;
    uint8_t binding = ELF64_ST_BIND(symbol->st_info);
    if (name && is_better_name(function, name, binding)) {
        function->name = arena_strdup(selector->arena, name);
        function->binding = binding;
        set_trait(function, TRAIT_PART, selector->naming->role == ROLE_PART);
        set_trait(function, TRAIT_RESUMPTION, selector->naming->role == ROLE_RESUMPTION);
    }
}

static void select_as_hook(struct selector *selector, const Elf64_Sym *symbol, const char *text)
{
    const void *hook = selector->request->find_hook(selector->binary, text);
    if (hook)
        function_at(selector, symbol->st_value)->hook = hook;
}

static uint32_t start_of(const char *symbol)
{
    uint32_t start;
    memcpy(&start, symbol, sizeof(start));
    return start;
}

void selection_expect_hook(struct selection_request *request, const char *symbol)
{
    sieve_add(&request->hook_starts, start_of(symbol));
}

/* Of thousands of symbols a few are wanted, so the rest must fail one test that is predictable. */
static void select_from(struct selector *selector, const struct symbol_table *table)
{
    if (table->count == 0)
        return;
    struct name_search search = name_search_start(selector->arena, table);
    for (size_t i = 0; i < selector->pattern_count; i++)
        name_search_add(&search, selector->patterns[i]->needle);
    const struct sieve *hook_starts = &selector->request->hook_starts;
    const char *names = table->names;
    const size_t names_size = table->names_size;
    for (const Elf64_Sym *symbol = table->symbols, *end = symbol + table->count; symbol < end;
         symbol++) {
        size_t offset = symbol->st_name < names_size ? symbol->st_name : names_size - 1;
        const char *text = names + offset;
        bool may_be_hook =
            offset + sizeof(uint32_t) <= names_size && sieve_may_hold(hook_starts, start_of(text));
        bool may_match = name_search_may_hold(&search, offset);
        if (likely(!may_be_hook && !may_match) || !symbol_is_function(symbol))
            continue;
        if (may_be_hook)
            select_as_hook(selector, symbol, text);
        if (may_match)
            select_by_patterns(selector, symbol, text);
    }
}

static void note_export(const struct binary *binary, struct function *function,
                        const Elf64_Sym *symbol)
{
    enum { HIDDEN_VERSION = 0x8000 };
    size_t index = (size_t)(symbol - binary->dynamic.symbols);
    bool is_old = index < binary->version_count && binary->versions[index] & HIDDEN_VERSION;
    function->old_export = is_old && !function->is_exported ? symbol : NULL;
    set_trait(function, TRAIT_OLD_VERSION,
              is_old && (function->traits & TRAIT_OLD_VERSION || !function->is_exported));
    function->is_exported = true;
}

/* A Fortran call and the C call that it makes have one name, and so are one call of one region. */
static void name_if_mpi(struct selector *selector, struct function *function, const char *symbol)
{
    struct mpi_name name;
    if (!mpi_name_of_symbol(symbol, &name))
        return;
    set_trait(function, TRAIT_BINDING, name.is_fortran);
    function->is_mpi_region = function->hook && selector->request->names_mpi;
    if ((function->name && name.is_fortran) || function->is_mpi_region)
        function->name = arena_strdup(selector->arena, name.text);
}

/* Any of its names may tell a function's size, its kind or a hazard, or exclude it. */
static void learn_from_aliases(struct selector *selector, const struct symbol_table *table)
{
    for (const Elf64_Sym *symbol = table->symbols, *end = symbol + table->count; symbol < end;
         symbol++) {
        if (likely(!sieve_may_hold(&selector->addresses, symbol->st_value)))
            continue;
        struct function *function =
            symbol_is_function(symbol) ? find_function(selector, symbol->st_value) : NULL;
        if (!function)
            continue;
        if (symbol->st_size > function->size)
            function->size = symbol->st_size;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
            function->traits |= TRAIT_INDIRECT;
        if (table == &selector->binary->dynamic)
            note_export(selector->binary, function, symbol);
        function->is_cloned |= word_ends_with(symbol_name(table, symbol), ".resolver");
        name_if_mpi(selector, function, symbol_name(table, symbol));
        if (function->name && match_patterns(selector, selector->exclusions,
                                             selector->exclusion_count, symbol_name(table, symbol)))
            function->is_excluded = true;
        if (function->name && !function->refusal)
            function->refusal = known_hazard(selector->binary, symbol_name(table, symbol));
    }
}

/* What the shim patches for its own needs stays, and so do the regions of --mpi. */
static void drop_excluded(struct selector *selector)
{
    size_t kept = 0;
    for (size_t i = 0; i < selector->count; i++) {
        struct function *function = selector->found[i];
        if (function->is_excluded && !function->is_mpi_region) {
            function->name = NULL;
            function->refusal = NULL;
        }
        if (function->name || function->hook)
            selector->found[kept++] = function;
    }
    selector->count = kept;
}

/*
 * Target clones call one another straight, and in a stripped file they have no names. They are the
 * functions whose addresses the resolver takes.
 */
static void add_nameless_clones(struct selector *selector, const struct function *resolver)
{
    size_t size;
    const uint8_t *code = binary_bytes(selector->binary, resolver->address, PF_X, &size);
    size = MIN(size, resolver->size);
    struct instruction instruction;
    for (size_t at = 0;
         at < size && machine_decode(code + at, size - at, resolver->address + at, &instruction);
         at += instruction.length) {
        if (!instruction.displacement_at)
            continue;
        uint64_t address = resolver->address + at + instruction.length +
                           (uint64_t)machine_int32_at(code + at + instruction.displacement_at);
        uint32_t clone_size = frames_function_size(selector->binary, address);
        if (clone_size > 0 && !find_function(selector, address)) {
            struct function *clone = function_at(selector, address);
            clone->name = resolver->name;
            clone->size = clone_size;
        }
    }
}

/* qsort() would call the program's malloc(). */
static struct function **sort_by_address(struct arena *arena, struct function **items, size_t count)
{
    struct function **other = arena_alloc(arena, count * sizeof(struct function *));
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start < count; start += 2 * width) {
            size_t middle = start + width < count ? start + width : count;
            size_t end = middle + width < count ? middle + width : count;
            for (size_t out = start, left = start, right = middle; out < end; out++) {
                bool takes_left =
                    left < middle && (right == end || items[left]->address < items[right]->address);
                other[out] = items[takes_left ? left++ : right++];
            }
        }
        struct function **sorted = other;
        other = items;
        items = sorted;
    }
    return items;
}

struct function_list selection_make(struct arena *arena, const struct binary *binary,
                                    const struct selection_request *request)
{
    /* In a multibyte locale, fnmatch() allocates. */
    locale_t locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL));
    struct selector selector = {.arena = arena, .binary = binary, .request = request};
    for (size_t i = 0; i < request->pattern_count; i++) {
        struct pattern *pattern = &request->patterns[i];
        if (!pattern_covers(pattern, binary))
            continue;
        if (pattern->excludes)
            *ARENA_PUSH(arena, selector.exclusions, selector.exclusion_count) = pattern;
        else
            *ARENA_PUSH(arena, selector.patterns, selector.pattern_count) = pattern;
    }
    /* The full table may lack exported names, or hold them with their versions. */
    const struct symbol_table *const tables[] = {&binary->dynamic, &binary->full};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        select_from(&selector, tables[i]);
    for (size_t i = 0; i < COUNT_OF(tables) && selector.count > 0; i++)
        learn_from_aliases(&selector, tables[i]);
    uselocale(locale);
    drop_excluded(&selector);
    for (size_t i = 0; i < selector.count && binary->full.count == 0; i++) {
        if (selector.found[i]->is_cloned && selector.found[i]->name)
            add_nameless_clones(&selector, selector.found[i]);
    }

    struct function_list selection = {arena_alloc(arena, selector.count * sizeof(struct function)),
                                      selector.count};
    struct function **sorted = sort_by_address(arena, selector.found, selector.count);
    for (size_t i = 0; i < selection.count; i++)
        selection.functions[i] = *sorted[i];
    entries_examine(arena, binary, &selection);
    return selection;
}
