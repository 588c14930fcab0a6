/* The JSON report inside a page that draws it. */
#include <string.h>

#include "cli/render/formats.h"

#define EMBED(symbol, file)                                                      \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"shim/cli/render/" file \
            "\"\n.byte 0\n.globl " #symbol "\n.hidden " #symbol "\n.popsection")

__attribute__((visibility("hidden"))) extern const char page_html[], page_css[], page_js[];
EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");

/* Copies the page as far as `marker`, and returns what follows that. */
static const char *copy_up_to(struct text *out, const char *page, const char *marker)
{
    const char *found = strstr(page, marker);
    text_add_bytes(out, page, (size_t)(found - page));
    return found + strlen(marker);
}

void print_html(const struct view *view, struct text *out)
{
    const char *rest = copy_up_to(out, page_html, "/* page.css */");
    text_add(out, page_css);
    rest = copy_up_to(out, rest, "/* report.json */");
    print_json(view, out);
    rest = copy_up_to(out, rest, "/* page.js */");
    TEXT_ADD(out, page_js, rest);
}
