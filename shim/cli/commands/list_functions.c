#include "cli/commands/list_functions.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/say.h"
#include "cli/commands/commands.h"
#include "cli/launch/preloading.h"
#include "cli/profile/spell.h"
#include "events/name_list.h"
#include "functions/inspect/advice.h"
#include "functions/inspect/selection.h"

enum { NAME_WIDTH = 44, FILE_WIDTH = 22 };

static struct arena arena;
static void *imports;

static int compare_texts(const void *one, const void *other)
{
    return strcmp(one, other);
}

static bool is_imported(const char *symbol)
{
    return tfind(symbol, &imports, compare_texts) != NULL;
}

static void note_imports(const struct binary *binary)
{
    for (size_t i = 0; i < binary->dynamic.count; i++) {
        const Elf64_Sym *symbol = &binary->dynamic.symbols[i];
        if (symbol->st_shndx == SHN_UNDEF)
            tsearch(symbol_name(&binary->dynamic, symbol), &imports, compare_texts);
    }
}

/* Adds the libraries that the dynamic linker would load for the first of `binaries`. */
static size_t open_libraries(struct binary **binaries, size_t count)
{
    setenv("REGIONSTAT_BINARY", (*binaries)->path, 1);
    /* NOLINTNEXTLINE(cert-env33-c): the command is fixed */
    FILE *listing = popen("LC_ALL=C ldd -- \"$REGIONSTAT_BINARY\" 2>/dev/null", "r");
    char *line = NULL;
    for (size_t size = 0; listing && getline(&line, &size, listing) > 0;) {
        char *path = strstr(line, " => ");
        char *end = strrchr(line, '(');
        struct binary library;
        if (!path || !end || end < path + strlen(" => / "))
            continue;
        path += strlen(" => ");
        if (!binary_open(&arena, arena_strndup(&arena, path, (size_t)(end - 1 - path)), NULL,
                         &library))
            *ARENA_PUSH(&arena, *binaries, count) = library;
    }
    free(line);
    if (listing)
        pclose(listing);
    return count;
}

static int compare_functions(const void *one_item, const void *other_item)
{
    const struct function *one = one_item;
    const struct function *other = other_item;
    int order = strcmp(one->name, other->name);
    return order ? order : !one->refusal - !other->refusal;
}

/* Overloads and clones share a line, as they share a region. */
static void print_selection(const struct binary *binary, struct function_list selection)
{
    qsort(selection.functions, selection.count, sizeof(*selection.functions), compare_functions);
    for (size_t i = 0, next; i < selection.count; i = next) {
        const struct function *function = &selection.functions[i];
        size_t refused = 0;
        for (next = i;
             next < selection.count && strcmp(selection.functions[next].name, function->name) == 0;
             next++)
            refused += selection.functions[next].refusal != NULL;
        const char *verdict = "yes";
        if (refused)
            verdict = arena_printf(&arena, "%s: %s", refused < next - i ? "in part" : "no",
                                   function->refusal);
        printf("%-*s %-*s %s\n", NAME_WIDTH, spell_printable(&arena, function->name), FILE_WIDTH,
               spell_printable(&arena, binary->file_name), verdict);
    }
}

static bool tell_unmatched(const struct pattern *pattern, const struct binary binaries[],
                           size_t count)
{
    if (pattern->matches > 0)
        return false;
    (void)fflush(stdout);
    if (pattern->excludes) {
        SAY(word_quoted(&arena, pattern->text), EXCLUDES_NOTHING);
        return false;
    }
    struct advice advice = {.arena = &arena, .pattern = pattern};
    for (size_t i = 0; i < count; i++)
        advice_consider(&advice, &binaries[i]);
    SAY(word_quoted(&arena, pattern->text), " matches no function of ", binaries->file_name,
        advice_text(&advice));
    return true;
}

int list_functions(const char *command, const char *patterns)
{
    const char *path = access(command, F_OK) == 0 ? command : preloading_search(&arena, command);
    const char *resolved = path ? realpath(path, NULL) : NULL;
    struct binary *binaries = NULL;
    size_t count = 0;
    struct binary *program = ARENA_PUSH(&arena, binaries, count);
    const char *refusal = binary_open(&arena, resolved ? resolved : command, NULL, program);
    if (refusal) {
        SAY("cannot list the functions of ", command, ": ", refusal);
        return EXIT_USAGE;
    }
    program->is_program = true;
    note_imports(program);
    count = open_libraries(&binaries, count);

    struct selection_request request = {0};
    const char *rest = patterns ? patterns : "*@*";
    for (const char *text; (text = list_next_function(&arena, &rest));)
        *ARENA_PUSH(&arena, request.patterns, request.pattern_count) = pattern_parse(&arena, text);
    for (size_t i = 0; i < count; i++) {
        request.filter = i > 0 && !patterns ? is_imported : NULL;
        print_selection(&binaries[i], selection_make(&arena, &binaries[i], &request));
    }
    bool any_unmatched = false;
    for (size_t i = 0; i < request.pattern_count; i++)
        any_unmatched |= tell_unmatched(&request.patterns[i], binaries, count);
    if (!patterns && !any_unmatched && binaries->full.count == 0 && fflush(stdout) == 0)
        SAY(binaries->file_name, " is stripped: its debug symbols would name more functions");
    return fflush(stdout) == 0 && !ferror(stdout) ? any_unmatched : EXIT_USAGE;
}
