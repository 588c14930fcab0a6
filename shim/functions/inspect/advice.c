#include "functions/inspect/advice.h"

#include <string.h>

static void offer(struct advice *advice, const struct naming *naming)
{
    const char *typed = advice->spelling.typed;
    const char *before = advice->spelling.nearest;
    spelling_offer(&advice->spelling, naming->bare);
    if (advice->spelling.nearest != before)
        advice->spelling.nearest = arena_strdup(advice->arena, naming->bare);
    const char *last_part = strrchr(naming->bare, ':');
    if (!advice->qualified && last_part && same_word(last_part + 1, typed))
        advice->qualified = arena_strdup(advice->arena, naming->bare);
}

void advice_consider(struct advice *advice, const struct binary *binary)
{
    const struct pattern *pattern = advice->pattern;
    if (!pattern_covers(pattern, binary))
        return;
    advice->covers_any = true;
    if (binary->full.count == 0 && (binary->is_program || pattern->library))
        advice->stripped = arena_strdup(advice->arena, binary->file_name);
    advice->spelling.typed = arena_strndup(advice->arena, pattern->glob,
                                           pattern->has_parameters ? strcspn(pattern->glob, "(")
                                                                   : strlen(pattern->glob));
    if (pattern->program_only)
        return;
    struct naming *naming = arena_alloc(advice->arena, sizeof(*naming));
    const struct symbol_table *table = binary_symbols(binary);
    for (size_t i = 0; i < table->count; i++) {
        if (!symbol_is_function(&table->symbols[i]))
            continue;
        naming_fill(naming, symbol_name(table, &table->symbols[i]));
        if (naming->role == ROLE_NONE)
            continue;
        offer(advice, naming);
        if (pattern->has_parameters && !advice->qualified && naming->is_cxx &&
            strcmp(naming->bare, advice->spelling.typed) == 0)
            advice->qualified = arena_strdup(advice->arena, naming_signature(naming));
    }
}

const char *advice_text(const struct advice *advice)
{
    struct arena *arena = advice->arena;
    if (!advice->covers_any)
        return arena_printf(arena, "; no loaded file is called %s",
                            word_quoted(arena, advice->pattern->library));
    if (advice->qualified)
        return arena_printf(arena, "; did you mean '%s'?", advice->qualified);
    const char *cause = advice->stripped
                            ? arena_printf(arena,
                                           "; %s is stripped, so only what it exports has a name "
                                           "until its debug symbols are installed",
                                           advice->stripped)
                            : "; the compiler may have inlined it";
    return arena_printf(arena, "%s%s", cause, spelling_hint(arena, &advice->spelling));
}
