#include "events/event.h"

#include "base/spelling.h"

static bool encodings_alike(const struct event_encoding *one, const struct event_encoding *other)
{
    return one->type == other->type && one->config == other->config &&
           one->config1 == other->config1 && one->config2 == other->config2 &&
           one->exclude_user == other->exclude_user &&
           one->exclude_kernel == other->exclude_kernel && one->exclude_hv == other->exclude_hv &&
           one->exclude_guest == other->exclude_guest && one->exclude_host == other->exclude_host;
}

bool raw_events_alike(const struct raw_event *one, const struct raw_event *other)
{
    if (!raw_event_has_counter(one) || !raw_event_has_counter(other))
        return one->source == other->source && same_word(one->name, other->name);
    if (one->encoding_count != other->encoding_count)
        return false;
    for (size_t i = 0; i < one->encoding_count; i++) {
        if (!encodings_alike(&one->encodings[i], &other->encodings[i]))
            return false;
    }
    return true;
}

static void add_hex(struct text *text, const char *label, uint64_t value)
{
    TEXT_ADD(text, label, "0x");
    for (int shift = 60; shift >= 0; shift -= 4) {
        if (value >> shift || shift == 0)
            text_add_char(text, "0123456789abcdef"[value >> shift & 15]);
    }
}

static void event_encoding_format(struct text *text, const struct event_encoding *encoding)
{
    text_add(text, "type=");
    text_add_unsigned(text, encoding->type);
    add_hex(text, " config=", encoding->config);
    if (encoding->config1)
        add_hex(text, " config1=", encoding->config1);
    if (encoding->config2)
        add_hex(text, " config2=", encoding->config2);
    bool every_mode = !encoding->exclude_user && !encoding->exclude_kernel;
    TEXT_ADD(text, encoding->exclude_user ? "" : " user", encoding->exclude_kernel ? "" : " kernel",
             encoding->exclude_hv || every_mode ? "" : " hypervisor",
             encoding->exclude_guest ? " host" : "", encoding->exclude_host ? " guest" : "");
}

void raw_event_format(struct text *text, const struct raw_event *event)
{
    if (event->source == SOURCE_ADDED)
        TEXT_ADD(text, "sum of ", event->name);
    /* Not by its type, which the kernel numbers differently on each host. */
    if (event->source == SOURCE_SOCKET)
        text_add(text, event->name);
    for (size_t i = 0; i < event->encoding_count; i++) {
        text_add(text, i ? " | " : "");
        event_encoding_format(text, &event->encodings[i]);
    }
}
