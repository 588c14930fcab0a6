/* One file that holds the page of render/page/, its scripts and its data. */
#include <string.h>

#include "cli/render/formats.h"
#include "cli/render/page/data.h"

/* Each comes after those that it imports. */
#define MODULES                                                                           \
    "dom, report, spell, names, tree, search, address, view, colours, topdown, notices, " \
    "line_chart, scaling, mpi, curves, over_time, "                                       \
    "flame, columns, rows, table_bar, table_cells, table, "                               \
    "detail, distribution, heat_cells, heat_map, relatives, hot, provenance, main"

/* page_modules holds the name and the text of each module, and then an empty name. */
__attribute__((visibility("hidden"))) extern const char page_html[], page_style[], page_modules[];
__asm__(".pushsection .rodata\n"
        ".globl page_html, page_style, page_modules\n"
        ".hidden page_html, page_style, page_modules\n"
        "page_html: .incbin \"shim/cli/render/page/index.html\"\n.byte 0\n"
        "page_style: .incbin \"shim/cli/render/page/style.css\"\n.byte 0\n"
        "page_modules:\n"
        ".irp name, " MODULES "\n"
        ".asciz \"./\\name\\().js\"\n"
        ".incbin \"shim/cli/render/page/\\name\\().js\"\n.byte 0\n"
        ".endr\n.byte 0\n"
        ".popsection");

/* Copies `text` as far as `marker`, and returns what follows that. */
static const char *copy_up_to(struct text *out, const char *text, const char *marker)
{
    const char *found = strstr(text, marker);
    text_add_bytes(out, text, (size_t)(found - text));
    return found + strlen(marker);
}

/*
 * A script inside a page cannot import another, so each module becomes a function. It may have
 * `import {a, b} from "./file.js";` after its first line, and `export {c, d};` at its end.
 */
static void add_module(struct text *out, const char *name, const char *source)
{
    TEXT_ADD(out, "modules[\"", name, "\"] = (() => {\n");
    while (strstr(source, "\nimport {")) {
        source = copy_up_to(out, source, "\nimport ");
        text_add(out, "\nconst ");
        source = copy_up_to(out, source, " from ");
        text_add(out, " = modules[");
        source = copy_up_to(out, source, ";");
        text_add(out, "];");
    }
    if (strstr(source, "\nexport {")) {
        source = copy_up_to(out, source, "\nexport ");
        text_add(out, "\nreturn ");
    }
    TEXT_ADD(out, source, "})();\n");
}

void print_html(const struct view *view, struct text *out)
{
    const char *rest = copy_up_to(out, page_html, "/* style */");
    text_add(out, page_style);
    rest = copy_up_to(out, rest, "/* data */");
    print_page_data(view, out);
    rest = copy_up_to(out, rest, "/* modules */");
    text_add(out, "\nconst modules = {};\n");
    for (const char *name = page_modules; *name;) {
        const char *source = name + strlen(name) + 1;
        add_module(out, name, source);
        name = source + strlen(source) + 1;
    }
    text_add(out, rest);
}
