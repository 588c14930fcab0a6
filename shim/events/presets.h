/* The presets, sets and metrics of config/presets, for the catalog's CPU. */
#pragma once

#include "events/catalog.h"

/* The files, joined. */
extern const char preset_text[] __attribute__((visibility("hidden")));

/* NULL if no CPU has a preset of that name. */
struct definition *preset_find(struct catalog *catalog, const char *name);

/* These give names, each once, and return their number. */
size_t preset_names(struct catalog *catalog, const char ***names);
size_t preset_models(struct catalog *catalog, const char ***names);

/* Why a preset, or a set or metric of them, has no definition here. */
struct named_event preset_undefined(struct catalog *catalog, const char *name);
