#include "events/modes.h"

#include <string.h>

/* "uk" as perf writes it, or "k=1" as libpfm4 does. Returns 0 for any other word. */
static unsigned parse_modes(const char *word, size_t length)
{
    bool valued = length == 3 && word[1] == '=' && (word[2] == '0' || word[2] == '1');
    unsigned modes = 0;
    for (size_t i = 0; i < (valued ? 1 : length); i++) {
        /* To perf, H is the host. */
        unsigned mode = lower_case(word[i]) == 'u'   ? MODE_USER
                        : lower_case(word[i]) == 'k' ? MODE_KERNEL
                        : word[i] == 'h'             ? MODE_HYPERVISOR
                                                     : 0;
        if (!mode)
            return 0;
        modes |= MODES_GIVEN | mode;
    }
    return valued && word[2] == '0' ? MODES_GIVEN : modes;
}

unsigned modes_take(char *name)
{
    unsigned modes = 0;
    char *at = strrchr(name, '/');
    if (at && at != strchr(name, '/')) {
        at++;
        modes = parse_modes(at, strlen(at));
        if (modes)
            *at = '\0';
    } else {
        at = strstr(name, "::") ? strstr(name, "::") + 2 : name;
    }
    while ((at = strchr(at, ':'))) {
        size_t length = strcspn(at + 1, ":");
        unsigned found = parse_modes(at + 1, length);
        if (found)
            memmove(at, at + 1 + length, strlen(at + 1 + length) + 1);
        else
            at++;
        modes |= found;
    }
    return modes;
}

static const char *with_modes(struct arena *arena, const char *name, unsigned modes)
{
    return arena_printf(arena, "%s%s%s%s%s", name, word_ends_with(name, "/") ? "" : ":",
                        modes & MODE_USER ? "u" : "", modes & MODE_KERNEL ? "k" : "",
                        modes & MODE_HYPERVISOR ? "h" : "");
}

/* Clocks, switches, tracepoints and msr/ events: with kernel mode left out, 0 or no different. */
static bool has_no_modes(const struct raw_event *raw_event)
{
    const struct event_encoding *encoding = &raw_event->encodings[0];
    return raw_event->source != SOURCE_HARDWARE && !encoding->exclude_user &&
           !encoding->exclude_kernel && !encoding->exclude_hv;
}

static void set_modes(struct raw_event *raw_event, unsigned modes)
{
    for (size_t i = 0; i < raw_event->encoding_count; i++) {
        raw_event->encodings[i].exclude_user = !(modes & MODE_USER);
        raw_event->encodings[i].exclude_kernel = !(modes & MODE_KERNEL);
        raw_event->encodings[i].exclude_hv = !(modes & MODE_HYPERVISOR);
    }
    if (raw_event->source != SOURCE_HARDWARE && modes != (MODES_GIVEN | MODE_USER))
        raw_event->source = SOURCE_POLLED;
}

struct named_event modes_apply(struct catalog *catalog, struct named_event event, unsigned modes)
{
    if (modes == 0 || event.verdict == EVENT_MISTAKEN)
        return event;
    if (modes == MODES_GIVEN)
        return event_mistaken(
            catalog, "the modifiers of '%s' leave no mode to count in; add :u or :k", event.name);
    const struct event_part *parts = event.parts;
    event.parts = arena_alloc(catalog->arena, event.part_count * sizeof(*event.parts));
    for (size_t i = 0; i < event.part_count; i++) {
        event.parts[i] = parts[i];
        struct raw_event *raw_event = &event.parts[i].raw_event;
        if (!has_no_modes(raw_event)) {
            set_modes(raw_event, modes);
            raw_event->name = with_modes(catalog->arena, raw_event->name, modes);
        } else if (!(modes & MODE_KERNEL) || !raw_event_has_counter(raw_event) ||
                   (raw_event->source == SOURCE_TASK_CLOCK && !(modes & MODE_USER))) {
            return event_mistaken(catalog, "%s is not counted by mode; drop the modifier",
                                  raw_event->name);
        }
    }
    if (!event.renamed)
        event.name = with_modes(catalog->arena, event.name, modes);
    return event;
}
