#include "cli/profile/findings.h"

#include <stdarg.h>

void findings_add(struct arena *arena, struct findings *findings, enum severity severity,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ARENA_PUSH(arena, findings->items, findings->count) =
        (struct finding){.severity = severity, .text = arena_vprintf(arena, format, arguments)};
    va_end(arguments);
}
