/* The files behind what the dynamic linker has loaded. */
#pragma once

#include <link.h>

#include "functions/inspect/binary.h"

/* Returns NULL, or why not. The file is checked against what is in memory. */
const char *loaded_open(struct arena *arena, const struct dl_phdr_info *info,
                        struct binary *binary);
/* The same without its debug file. */
const char *loaded_open_alone(struct arena *arena, const struct dl_phdr_info *info,
                              struct binary *binary);
bool loaded_contains(const struct dl_phdr_info *info, uintptr_t address);
/* The shim and the vDSO, which are not the program's. */
bool loaded_is_foreign(const struct dl_phdr_info *info);
/* Every object of the program's namespace, in the order of loading. */
size_t loaded_list(struct arena *arena, struct dl_phdr_info **objects);
