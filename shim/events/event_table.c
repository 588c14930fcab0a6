#include "events/event_table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/spelling.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" DIGITS
#define HEX_DIGITS DIGITS "abcdef"

/* With its canonical modifiers, a name must still fit a column's. */
enum { LONGEST_HEAD = 128, LONGEST_ENDING = 96, LONGEST_CODE = 16 };

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

static bool is_head(const char *line)
{
    return !strchr(" #\n", *line);
}

static int compare_head(const char *line, const char *head, size_t length)
{
    size_t own = strcspn(line, "\n");
    int order = memcmp(line, head, MIN(own, length));
    return order ? order : (own > length) - (own < length);
}

/* Bisects the bytes, so that a search touches a few pages. Returns the head's first ending. */
static const char *find_head(const struct event_table *table, const char *head, size_t length)
{
    const char *low = table->start;
    const char *high = table->end;
    while (low < high) {
        const char *middle = low + (high - low) / 2;
        const char *line = middle == table->start ? middle : next_line(middle - 1);
        while (line < high && !is_head(line))
            line = next_line(line);
        int order = line < high ? compare_head(line, head, length) : 1;
        if (order == 0)
            return next_line(line);
        if (order < 0)
            low = line + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Whether an ending's line lists the CPU. */
static bool is_for(const char *line, const char *cpu)
{
    size_t length = strlen(cpu);
    const char *at = line + 1 + strcspn(line + 1, " ");
    for (at += 1 + strcspn(at + 1, " "); *at == ' '; at += 1 + strcspn(at + 1, " \n")) {
        if (strncmp(at + 1, cpu, length) == 0 && strchr(" \n", at[1 + length]))
            return true;
    }
    return false;
}

bool event_table_find(const struct event_table *table, const char *cpu, const char *name,
                      struct event_code *code)
{
    const char *dot = strrchr(name, '.');
    const char *ending = dot ? dot : ".";
    size_t length = strlen(ending);
    const char *line = find_head(table, name, dot ? (size_t)(dot - name) : strlen(name));
    for (; line && *line == ' '; line = next_line(line)) {
        if (strncmp(line + 1, ending, length) != 0 || line[1 + length] != ' ' || !is_for(line, cpu))
            continue;
        char *rest = NULL;
        code->config = strtoull(line + 1 + length, &rest, 16);
        code->config1 = *rest == ':' ? strtoull(rest + 1, NULL, 16) : 0;
        return true;
    }
    return false;
}

size_t event_table_names(struct arena *arena, const struct event_table *table, const char *cpu,
                         const char ***names, size_t count)
{
    const char *head = "";
    for (const char *line = table->start; *line; line = next_line(line)) {
        if (is_head(line)) {
            head = line;
        } else if (*line == ' ' && is_for(line, cpu)) {
            int ending = (int)strcspn(line + 1, " ");
            *ARENA_PUSH(arena, *names, count) =
                arena_printf(arena, "%.*s%.*s", (int)strcspn(head, "\n"), head,
                             ending > 1 ? ending : 0, line + 1);
        }
    }
    return count;
}

/* Skips `mark` and from `least` to `most` of `characters`. Gives NULL if they are not there. */
static const char *skip(const char *at, char mark, const char *characters, size_t least,
                        size_t most)
{
    size_t length = at && *at == mark ? strspn(at + 1, characters) : SIZE_MAX;
    return length >= least && length <= most ? at + 1 + length : NULL;
}

static bool is_ending(const char *line)
{
    const char *at = skip(line + 1, '.', NAME_CHARACTERS, 0, LONGEST_ENDING);
    at = skip(at, ' ', HEX_DIGITS, 1, LONGEST_CODE);
    if (at && *at == ':')
        at = skip(at, ':', HEX_DIGITS, 1, LONGEST_CODE);
    at = skip(at, ' ', WORD_CHARACTERS " ", 1, SIZE_MAX - 1);
    return at && (!*at || *at == '\n');
}

const char *event_table_fault(struct arena *arena, const struct event_table *table)
{
    const char *head = NULL;
    for (const char *line = table->start; *line; line = next_line(line)) {
        size_t length = strcspn(line, "\n");
        bool good = true;
        if (*line == ' ') {
            /* A name is looked for under all before its last dot. */
            good = head && is_ending(line) && (line[2] != ' ' || head[strcspn(head, ".\n")] != '.');
        } else if (is_head(line)) {
            good = length <= LONGEST_HEAD && strspn(line, NAME_CHARACTERS ".") == length &&
                   (!head || compare_head(head, line, length) < 0);
            head = line;
        } else {
            /* A search would take it for the end of a head's endings. */
            good = *next_line(line) != ' ';
        }
        if (!good)
            return arena_printf(arena, "the line %s is malformed or out of order",
                                word_quoted(arena, arena_strndup(arena, line, length)));
    }
    return NULL;
}
