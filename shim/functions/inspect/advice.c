#include "functions/inspect/advice.h"

#include <fnmatch.h>
#include <string.h>

/* What was typed may lack the outer scopes, so the name is offered without each in turn. */
static void offer(struct advice *advice, const struct naming *naming)
{
    struct spelling *spelling = &advice->spelling;
    const char *before = spelling->nearest;
    for (const char *name = naming->bare, *scope; name;
         name = scope ? scope + strlen("::") : NULL) {
        scope = strstr(name, "::");
        spelling_offer(spelling, name);
        bool is_best = !spelling->nearest || spelling->distance > 0;
        if (is_best && advice->is_glob && fnmatch(spelling->typed, name, FNM_CASEFOLD) == 0)
            *spelling = (struct spelling){.typed = spelling->typed, .nearest = name};
    }
    if (spelling->nearest != before)
        spelling->nearest = arena_strdup(advice->arena, naming->bare);
}

static bool is_in_some_scope(const char *name, const char *typed)
{
    if (strlen(name) < strlen(typed))
        return false;
    const char *end = name + strlen(name) - strlen(typed);
    return strcmp(end, typed) == 0 && (end == name || end[-1] == ':');
}

static void consider_names(struct advice *advice, const struct binary *binary)
{
    const struct pattern *pattern = advice->pattern;
    advice->spelling.typed = pattern_bare(advice->arena, pattern);
    advice->is_glob = strpbrk(advice->spelling.typed, "*?");
    struct naming *naming = arena_alloc(advice->arena, sizeof(*naming));
    const struct symbol_table *table = binary_symbols(binary);
    for (size_t i = 0; i < table->count; i++) {
        if (!symbol_is_function(&table->symbols[i]))
            continue;
        naming_fill(naming, symbol_name(table, &table->symbols[i]));
        if (naming->role == ROLE_NONE)
            continue;
        offer(advice, naming);
        if (pattern->has_parameters && !advice->overload && naming->is_cxx &&
            is_in_some_scope(naming->bare, advice->spelling.typed))
            advice->overload = arena_strdup(advice->arena, naming_signature(naming));
    }
}

/* Nearly every program imports from these, and few have their work done there. */
static bool is_runtime(const struct binary *binary)
{
    static const char starts[][sizeof("libgfortran.")] = {
        "libm.",   "libstdc++.", "libc++", "libgcc_s.", "libgfortran.", "libgomp.",
        "libomp.", "libmpi",     "libdl.", "librt.",    "ld-"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (word_after(binary->file_name, starts[i]))
            return true;
    }
    return binary->is_libc;
}

/* The program's own code may be in the library that it takes the most functions from. */
static void consider_imports(struct advice *advice, const struct binary *binary)
{
    const struct symbol_table *table = &binary->dynamic;
    size_t supplied = 0;
    for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->count;
         symbol++) {
        uint64_t hash = hash_add_text(0, symbol_name(table, symbol));
        if (binary->is_program && symbol->st_shndx == SHN_UNDEF)
            hash_table_add_once(&advice->imports, advice->arena, hash);
        supplied += symbol_is_function(symbol) && hash_table_has(&advice->imports, hash);
    }
    if (binary->is_program || supplied <= advice->supplied || is_runtime(binary))
        return;
    const char *ending = strstr(binary->file_name, ".so");
    advice->supplied = supplied;
    advice->supplier =
        arena_strndup(advice->arena, binary->file_name,
                      ending ? (size_t)(ending - binary->file_name) : strlen(binary->file_name));
}

void advice_consider(struct advice *advice, const struct binary *binary)
{
    const struct pattern *pattern = advice->pattern;
    if (pattern->program_only)
        consider_imports(advice, binary);
    if (!pattern_covers(pattern, binary))
        return;
    advice->covers_any = true;
    if (binary->full.count == 0 && (binary->is_program || pattern->library))
        advice->stripped = arena_strdup(advice->arena, binary->file_name);
    if (!pattern->program_only)
        consider_names(advice, binary);
}

const char *advice_text(const struct advice *advice)
{
    struct arena *arena = advice->arena;
    const struct spelling *spelling = &advice->spelling;
    if (!advice->covers_any)
        return arena_printf(arena, "; no loaded file is called %s",
                            word_quoted(arena, advice->pattern->library));
    if (advice->overload)
        return arena_printf(arena, "; did you mean '%s'?", advice->overload);
    if (spelling->nearest && spelling->distance == 0)
        return spelling_hint(arena, spelling);
    const char *cause = advice->stripped
                            ? arena_printf(arena,
                                           "; %s is stripped, so only what it exports has a name "
                                           "until its debug symbols are installed",
                                           advice->stripped)
                            : "; the compiler may have inlined it";
    if (advice->supplier)
        return arena_printf(arena, "%s; '*@%s' picks those of the library that it uses most", cause,
                            advice->supplier);
    return arena_printf(arena, "%s%s", cause, spelling_hint(arena, spelling));
}
