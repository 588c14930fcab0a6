#include "functions/inspect/source_lines.h"

#include <string.h>
#include <sys/mman.h>

#include "functions/inspect/libdw.h"

/* From the DWARF standard. */
enum {
    TAG_CLASS = 0x02,
    TAG_LEXICAL_BLOCK = 0x0b,
    TAG_STRUCTURE = 0x13,
    TAG_INLINED_SUBROUTINE = 0x1d,
    TAG_MODULE = 0x1e,
    TAG_SUBPROGRAM = 0x2e,
    TAG_NAMESPACE = 0x39,
    AT_NAME = 0x03,
    AT_CALL_FILE = 0x58,
    AT_CALL_LINE = 0x59,
    AT_LINKAGE_NAME = 0x6e,
    AT_MIPS_LINKAGE_NAME = 0x2007,
};

enum { DEEPEST_NESTING = 256 };

/* Code that belongs to a unit or to a scope. */
struct extent {
    uint64_t start;
    uint64_t end;
    void *owner;
};

struct extents {
    struct extent *items;
    size_t count;
};

/* A function, or one place where it was inlined. */
struct scope {
    struct dwarf_die die;
    struct scope *inlined_in;
};

struct unit {
    struct dwarf_die die;
    struct dwarf_die contents; /* in a .dwo file, or else the same */
    struct extents scopes;     /* outer ones first */
    bool has_scopes;
};

struct source_lines {
    struct arena *arena;
    enum source_lines_kind kind;
    struct elf_file file;
    bool owns_file;
    bool was_loaded;
    const struct libdw *libdw;
    void *elf;
    void *dwarf;
    struct extents units;
};

/* Tools compress only the sections that get smaller. */
static enum source_lines_kind kind_in(const struct elf_file *file)
{
    bool has_lines = false;
    bool is_compressed = false;
    for (size_t i = 0; file->bytes && i < file->section_count; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        const char *name = elf_file_section_name(file, section);
        has_lines |= section->sh_type != SHT_NOBITS &&
                     (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0);
        is_compressed |= section->sh_flags & SHF_COMPRESSED || strstr(name, ".zdebug_") == name;
    }
    return !has_lines ? LINES_NONE : is_compressed ? LINES_COMPRESSED : LINES_PLAIN;
}

struct source_lines *source_lines_open(struct arena *arena, const struct binary *binary)
{
    struct source_lines *lines = arena_alloc(arena, sizeof(*lines));
    lines->arena = arena;
    lines->file = binary->debug_file.bytes ? binary->debug_file : binary->file;
    if (!binary->debug_file.bytes && kind_in(&binary->file) == LINES_NONE) {
        /* It may have kept its symbols, and so had no need of its debug file so far. */
        struct binary bare = *binary;
        bare.full.count = 0;
        binary_add_debug_file(arena, &bare);
        lines->file = bare.debug_file;
        lines->owns_file = true;
    }
    lines->kind = kind_in(&lines->file);
    return lines;
}

enum source_lines_kind source_lines_kind(const struct source_lines *lines)
{
    return lines->kind;
}

static void add_extents(struct source_lines *lines, struct extents *extents, struct dwarf_die *die,
                        void *owner)
{
    uint64_t base;
    struct extent extent = {.owner = owner};
    for (ptrdiff_t next = 0;
         (next = lines->libdw->dwarf_ranges(die, next, &base, &extent.start, &extent.end)) > 0;) {
        if (extent.start > 0) /* 0 is where the linker leaves the code that it has dropped */
            *ARENA_PUSH(lines->arena, extents->items, extents->count) = extent;
    }
}

static void *last_owner_of(const struct extents *extents, uint64_t address)
{
    for (size_t i = extents->count; i > 0; i--) {
        if (address >= extents->items[i - 1].start && address < extents->items[i - 1].end)
            return extents->items[i - 1].owner;
    }
    return NULL;
}

/* Not by .debug_aranges, which Clang does not write. */
static void list_units(struct source_lines *lines)
{
    const struct libdw *libdw = lines->libdw;
    struct unit found = {0};
    for (void *cursor = NULL; libdw->dwarf_get_units(lines->dwarf, cursor, &cursor, NULL, NULL,
                                                     &found.die, &found.contents) == 0;) {
        struct unit *unit = memcpy(arena_alloc(lines->arena, sizeof(*unit)), &found, sizeof(found));
        if (!*unit->contents.opaque)
            unit->contents = unit->die;
        if (*unit->die.opaque)
            add_extents(lines, &lines->units, &unit->die, unit);
    }
}

static void load(struct source_lines *lines)
{
    char *image = (char *)lines->file.bytes;
    lines->was_loaded = true;
    lines->libdw = lines->kind == LINES_NONE ? NULL : libdw_load();
    /* libelf rewrites the header of a section that it unpacks. The mapping is private. */
    if (!lines->libdw || (lines->kind == LINES_COMPRESSED &&
                          mprotect(image, lines->file.size, PROT_READ | PROT_WRITE) != 0))
        return;
    lines->elf = lines->libdw->elf_memory(image, lines->file.size);
    lines->dwarf = lines->elf ? lines->libdw->dwarf_begin_elf(lines->elf, 0, NULL) : NULL;
    if (lines->dwarf)
        list_units(lines);
}

static void list_scopes(struct source_lines *lines, struct unit *unit, struct dwarf_die *parent,
                        struct scope *around, unsigned depth)
{
    const struct libdw *libdw = lines->libdw;
    struct dwarf_die die;
    for (int status = depth < DEEPEST_NESTING ? libdw->dwarf_child(parent, &die) : -1; status == 0;
         status = libdw->dwarf_siblingof(&die, &die)) {
        int tag = libdw->dwarf_tag(&die);
        if (tag == TAG_SUBPROGRAM || tag == TAG_INLINED_SUBROUTINE) {
            struct scope *scope = arena_alloc(lines->arena, sizeof(*scope));
            *scope = (struct scope){die, tag == TAG_SUBPROGRAM ? NULL : around};
            add_extents(lines, &unit->scopes, &die, scope);
            list_scopes(lines, unit, &die, scope, depth + 1);
        } else if (tag == TAG_LEXICAL_BLOCK || tag == TAG_NAMESPACE || tag == TAG_MODULE ||
                   tag == TAG_CLASS || tag == TAG_STRUCTURE) {
            list_scopes(lines, unit, &die, around, depth + 1);
        }
    }
}

static const char *text_of(const struct libdw *libdw, struct dwarf_die *die, unsigned name)
{
    struct dwarf_attribute attribute;
    return libdw->dwarf_formstring(libdw->dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(const struct libdw *libdw, struct dwarf_die *die, unsigned name,
                      uint64_t *number)
{
    struct dwarf_attribute attribute;
    return libdw->dwarf_formudata(libdw->dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static const char *function_of(const struct libdw *libdw, struct scope *scope)
{
    static const uint16_t names[] = {AT_LINKAGE_NAME, AT_MIPS_LINKAGE_NAME, AT_NAME};
    const char *name = NULL;
    for (size_t i = 0; scope && !name && i < COUNT_OF(names); i++)
        name = text_of(libdw, &scope->die, names[i]);
    return name;
}

static struct source_place place_of_call(const struct libdw *libdw, struct unit *unit,
                                         struct scope *inlined)
{
    struct source_place place = {.function = function_of(libdw, inlined->inlined_in)};
    uint64_t file;
    uint64_t line;
    void *files;
    if (number_of(libdw, &inlined->die, AT_CALL_FILE, &file) &&
        number_of(libdw, &inlined->die, AT_CALL_LINE, &line) &&
        libdw->dwarf_getsrcfiles(&unit->die, &files, NULL) == 0) {
        place.file = libdw->dwarf_filesrc(files, file, NULL, NULL);
        place.line = (unsigned)line;
    }
    return place;
}

size_t source_lines_find(struct source_lines *lines, uint64_t address, struct source_place places[],
                         size_t most)
{
    if (lines->owns_file && elf_file_has_changed(&lines->file))
        return 0;
    if (!lines->was_loaded)
        load(lines);
    const struct libdw *libdw = lines->libdw;
    struct unit *unit = last_owner_of(&lines->units, address);
    void *row = unit && most > 0 ? libdw->dwarf_getsrc_die(&unit->die, address) : NULL;
    int line;
    if (!row || libdw->dwarf_lineno(row, &line) != 0)
        return 0;
    if (!unit->has_scopes)
        list_scopes(lines, unit, &unit->contents, NULL, 0);
    unit->has_scopes = true;
    struct scope *scope = last_owner_of(&unit->scopes, address);
    places[0] = (struct source_place){function_of(libdw, scope),
                                      libdw->dwarf_linesrc(row, NULL, NULL), (unsigned)line};
    size_t count = 1;
    for (; scope && scope->inlined_in && count < most; scope = scope->inlined_in)
        places[count++] = place_of_call(libdw, unit, scope);
    return count;
}

struct source_place source_lines_find_entry(struct source_lines *lines, uint64_t address)
{
    if (!lines->was_loaded)
        load(lines);
    const struct libdw *libdw = lines->libdw;
    struct unit *unit = last_owner_of(&lines->units, address);
    void *rows;
    size_t count;
    if (!libdw || !unit || libdw->dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        return (struct source_place){0};
    for (size_t i = 0; i < count; i++) {
        void *row = libdw->dwarf_onesrcline(rows, i);
        uint64_t start;
        bool is_end;
        int line;
        if (libdw->dwarf_lineaddr(row, &start) == 0 && start == address &&
            libdw->dwarf_lineendsequence(row, &is_end) == 0 && !is_end &&
            libdw->dwarf_lineno(row, &line) == 0)
            return (struct source_place){NULL, libdw->dwarf_linesrc(row, NULL, NULL),
                                         (unsigned)line};
    }
    return (struct source_place){0};
}

void source_lines_close(struct source_lines *lines)
{
    if (lines->dwarf)
        lines->libdw->dwarf_end(lines->dwarf);
    if (lines->elf)
        lines->libdw->elf_end(lines->elf);
    if (lines->owns_file)
        elf_file_close(&lines->file);
    *lines = (struct source_lines){.was_loaded = true};
}
