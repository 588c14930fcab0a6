/*
 * Files of config/ as a string, from `name` to the NUL at `name`_end. They have a section to
 * themselves, so that a process which needs none of them touches none of their pages.
 */
#pragma once

#define EMBED_FILE(path) ".incbin \"config/" path "\"\n"

/* clang-format off */
#define EMBED(name, files)                                          \
    __asm__(".pushsection embedded_config, \"a\"\n"                 \
            ".globl " #name ", " #name "_end\n"                     \
            ".hidden " #name ", " #name "_end\n"                    \
            #name ":\n" files #name "_end: .byte 0\n"               \
            ".popsection");                                         \
    extern __attribute__((visibility("hidden"))) const char (name)[], name##_end[]
/* clang-format on */
