/* A plan while it is being built. Private to this folder. */
#pragma once

#include "config/plan.h"
#include "events/catalog.h"

/* A line of the config file, or a variable. */
struct setting {
    const struct key *key;
    const char *name; /* the key as it was typed; NULL for a variable */
    const char *value;
    const char *origin; /* "FILE:LINE", a variable or a flag */
};

struct loader {
    struct arena *arena;
    const struct plan_request *request;
    struct plan *plan;
    struct catalog catalog;
    struct setting *settings;
    size_t setting_count;
    struct setting *event_lists; /* resolved last, since they may use any definition */
    size_t event_list_count;
    const char *interval_origin;
    const struct setting *event_table; /* or NULL */
    const struct setting *sampled_event;
    const struct setting *sampling_rate;
};

enum key_form {
    ONE_VALUE,
    LIST,    /* may be repeated, and continued on further lines */
    FORMULA, /* may be continued on further lines */
};

struct key {
    const char *section;
    const char *name;     /* NULL where the user chooses the keys */
    const char *variable; /* without REGIONSTAT_, or NULL */
    const char *flag;
    enum key_form form;
    void (*apply)(struct loader *loader, const struct setting *setting);
};

/* keys.c. The table ends with an empty entry. */
extern const struct key config_keys[];
/* False if the word is none of yes, no and the like. */
bool loader_read_boolean(const char *word, bool *value);

/* settings.c: fills loader.settings from the file, then from the environment. */
void settings_read(struct loader *loader, bool checks_variables);

/* columns.c */
void columns_define(struct loader *loader, const struct setting *setting,
                    enum definition_kind kind);
void columns_build(struct loader *loader);

/* sampling.c */
void sampling_set_event(struct loader *loader, const struct setting *setting);
void sampling_set_rate(struct loader *loader, const struct setting *setting);
void sampling_build(struct loader *loader);

/* plan.c */
void loader_mistake(struct loader *loader, const char *origin, const char *format, ...)
    PRINTF_LIKE(3);
bool loader_gave_up(const struct loader *loader);
/* Whether a name that the user chose is fit for a column; if not, records the mistake. */
bool loader_check_name(struct loader *loader, const char *origin, const char *name);
