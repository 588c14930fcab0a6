#include "events/known_cpus.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "events/embedded.h"

EMBED(cpus_text, EMBED_FILE("events/cpus.txt"));
EMBED(names_text, EMBED_FILE("events/names.txt"));

enum { LARGEST_TABLE = 16 << 20, MOST_CPUS = 256, LONGEST_LINEAGE = 8 };

struct cpu_reader {
    struct arena *arena;
    struct known_cpus *cpus;
};

static char *next_field(char **rest)
{
    char *field = *rest + strspn(*rest, BLANKS);
    char *end = field + strcspn(field, BLANKS);
    *rest = end + (*end != '\0');
    *end = '\0';
    return field;
}

static bool read_cpu(struct cpu_reader *reader, char *text, const struct event_table *table)
{
    struct known_cpu cpu = {.names = next_field(&text)};
    cpu.like_names = next_field(&text);
    char *counters = next_field(&text);
    cpu.ids = next_field(&text);
    const char *list = next_field(&text);
    cpu.description = text + strspn(text, BLANKS);
    cpu.name = arena_strndup(reader->arena, cpu.names, strcspn(cpu.names, ","));
    cpu.general_counters = (int)strtol(counters, &counters, 10);
    cpu.fixed_counters = (int)strtol(counters, NULL, 10);
    if (strcmp(list, "-") != 0) {
        cpu.table = table;
        cpu.listed_as = cpu.name;
        cpu.only_architectural = same_word(list, "architectural");
    }
    /* So that --cpu takes the name of perf's folder too. */
    if (cpu.table && !cpu.only_architectural && !same_word(list, "own"))
        cpu.names = arena_join(reader->arena, STRINGS(cpu.names, ",", list));
    if (!*cpu.description || !cpu_id_vendor(cpu.ids, &cpu.vendor) ||
        reader->cpus->count == MOST_CPUS)
        return false;
    *ARENA_PUSH(reader->arena, reader->cpus->each, reader->cpus->count) = cpu;
    return true;
}

/* Reads lines up to the first event's, and returns where that starts; NULL after a bad line. */
static const char *read_cpus(struct cpu_reader *reader, const char *text,
                             const struct event_table *table)
{
    while (*text && strchr(LOWER_CASE "#\n", *text)) {
        size_t length = strcspn(text, "\n");
        if (!strchr("#\n", *text) &&
            !read_cpu(reader, arena_strndup(reader->arena, text, length), table))
            return NULL;
        text += length + (text[length] == '\n');
    }
    return text;
}

/* A user's CPU may take a built-in one's name, and be like that one. */
static struct known_cpu *other_named(const struct known_cpus *cpus, const struct known_cpu *cpu,
                                     const char *name)
{
    for (size_t i = 0; i < cpus->count; i++) {
        if (&cpus->each[i] != cpu && same_word(cpus->each[i].name, name))
            return &cpus->each[i];
    }
    return NULL;
}

/* Returns the name that `like` should not have, or NULL. */
static const char *link_cpu(const struct known_cpus *cpus, struct known_cpu *cpu)
{
    char *like = cpu->like_names;
    bool hybrid = strchr(like, '+');
    for (const char *name; (name = strsep(&like, "+")) && strcmp(name, "-") != 0;) {
        const struct known_cpu *other = other_named(cpus, cpu, name);
        if (!other || other->vendor != cpu->vendor || cpu->core_count == MAX_CORE_TYPES)
            return name;
        *(hybrid ? &cpu->cores[cpu->core_count++] : &cpu->like) = other;
    }
    return NULL;
}

/* Returns false if it is like a hybrid, or in the end like itself. */
static bool inherit(struct known_cpu *cpu)
{
    size_t steps = 0;
    for (const struct known_cpu *like = cpu->like; like; like = like->like) {
        if (++steps > LONGEST_LINEAGE || like->core_count)
            return false;
        if (!cpu->general_counters) {
            cpu->general_counters = like->general_counters;
            cpu->fixed_counters = like->fixed_counters;
        }
        if (!cpu->table) {
            cpu->table = like->table;
            cpu->listed_as = like->listed_as;
        }
    }
    return true;
}

static const char *add_users_table(struct cpu_reader *reader, const char *text)
{
    struct event_table *table = arena_alloc(reader->arena, sizeof(*table));
    table->start = read_cpus(reader, text, table);
    if (!table->start || reader->cpus->count == 0)
        return "it does not start with a CPU's line";
    table->end = table->start + strlen(table->start);
    reader->cpus->tables[reader->cpus->table_count++] = table;
    return event_table_fault(reader->arena, table);
}

/* Returns what is wrong with the user's table, and then leaves the catalog as it was. */
static const char *load(struct catalog *catalog, const char *users_text)
{
    struct arena *arena = catalog->arena;
    struct known_cpus *cpus = arena_alloc(arena, sizeof(*cpus));
    struct cpu_reader reader = {.arena = arena, .cpus = cpus};
    const char *fault = users_text ? add_users_table(&reader, users_text) : NULL;
    if (fault)
        return fault;
    struct event_table *built_in = arena_alloc(arena, sizeof(*built_in));
    *built_in = (struct event_table){names_text, names_text_end};
    cpus->tables[cpus->table_count++] = built_in;
    if (!read_cpus(&reader, cpus_text, built_in))
        return "it has too many CPUs";
    for (size_t i = 0; i < cpus->count; i++) {
        const char *unknown = link_cpu(cpus, &cpus->each[i]);
        if (unknown)
            return arena_printf(arena,
                                "its maker has no CPU %s to be like; 'regionstat list "
                                "--cpus' names them",
                                word_quoted(arena, unknown));
    }
    for (size_t i = 0; i < cpus->count; i++) {
        if (!inherit(&cpus->each[i]))
            return "a core can be like another core, but not like a hybrid CPU or itself";
    }
    catalog->known_cpus = cpus;
    return NULL;
}

const struct known_cpus *known_cpus(struct catalog *catalog)
{
    if (!catalog->known_cpus)
        load(catalog, NULL);
    return catalog->known_cpus;
}

/* An editor may have saved it with a byte order mark or carriage returns. */
static const char *without_editors_marks(char *text)
{
    char *to = text;
    const char *start = word_after(text, "\xef\xbb\xbf");
    for (const char *from = start ? start : text; *from; from++) {
        if (*from != '\r')
            *to++ = *from;
    }
    *to = '\0';
    return text;
}

const char *known_cpus_add_table(struct catalog *catalog, const char *path)
{
    struct arena *arena = catalog->arena;
    if (*path != '/')
        return arena_printf(arena,
                            "give the event table %s by its full path, as programs change "
                            "directory",
                            word_quoted(arena, path));
    char *text = NULL;
    ssize_t length = file_read_all(arena, path, LARGEST_TABLE, &text);
    if (length < 0)
        return arena_printf(arena, "cannot read the event table %s: %s", path,
                            text_of_errno((int)-length));
    const char *fault = load(catalog, without_editors_marks(text));
    return fault ? arena_printf(arena, "%s is no event table from event-table.py: %s", path, fault)
                 : NULL;
}

bool known_cpu_has_name(const struct known_cpu *cpu, const char *name)
{
    for (const char *at = cpu->names; *at; at += strspn(at, ",")) {
        const char *rest = word_after(at, name);
        if (*name && rest && (!*rest || *rest == ','))
            return true;
        at += strcspn(at, ",");
    }
    return false;
}

bool known_cpu_is_like(const struct known_cpu *cpu, const char *name)
{
    while (cpu && !same_word(cpu->name, name))
        cpu = cpu->like;
    return cpu;
}

const struct known_cpu *known_cpu_with_id(struct catalog *catalog, const struct cpu_id *id)
{
    const struct known_cpus *cpus = known_cpus(catalog);
    for (size_t i = 0; i < cpus->count; i++) {
        if (cpu_id_matches(id, cpus->each[i].ids))
            return &cpus->each[i];
    }
    return NULL;
}

const struct known_cpu *known_cpu_named(struct catalog *catalog, const char *name)
{
    struct cpu_id id;
    if (cpu_id_parse(name, &id))
        return known_cpu_with_id(catalog, &id);
    const struct known_cpus *cpus = known_cpus(catalog);
    const struct known_cpu *cpu = other_named(cpus, NULL, name);
    for (size_t i = 0; i < cpus->count && !cpu; i++) {
        if (known_cpu_has_name(&cpus->each[i], name))
            cpu = &cpus->each[i];
    }
    return cpu;
}
