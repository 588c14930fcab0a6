/* The presets, sets and metrics of config/presets, for the catalog's CPU. */
#pragma once

#include "events/catalog.h"

/* The files, joined. */
const char *preset_text(void);

/* NULL if no CPU has a preset of that name. */
struct definition *preset_find(struct catalog *catalog, const char *name);

/* Gives the names, each once, and returns their number. */
size_t preset_names(struct catalog *catalog, const char ***names);

/* Why a preset, or a set or metric of them, has no definition here. */
struct named_event preset_undefined(struct catalog *catalog, const char *name);
