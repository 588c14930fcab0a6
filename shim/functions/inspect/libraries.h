/* libelf and Zydis, loaded only when functions are asked for. */
#pragma once

#include <libelf.h>

/* clang-format off */
#define LIBELF_FUNCTIONS(X) \
    X(elf_version) X(elf_begin) X(elf_end) X(elf_rawfile) X(elf_nextscn) X(elf_getdata) \
    X(elf_strptr) X(elf_getshdrstrndx) X(elf64_getehdr) X(elf64_getphdr) X(elf64_getshdr)
/* clang-format on */

/* Some distributions lack Zydis, and all else works without it. */
#if defined(__x86_64__) && __has_include(<Zydis/Zydis.h>)
#define HAS_ZYDIS 1
#include <Zydis/Zydis.h>
#define ZYDIS_FUNCTIONS(X) X(ZydisDecoderInit) X(ZydisDecoderDecodeInstruction)
#else
#define HAS_ZYDIS 0
#define ZYDIS_FUNCTIONS(X)
#endif

struct libraries {
#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
    LIBELF_FUNCTIONS(DECLARE_FUNCTION)
    ZYDIS_FUNCTIONS(DECLARE_FUNCTION)
};

extern struct libraries libraries __attribute__((visibility("hidden")));

/* Returns NULL, or why they could not be loaded. */
const char *libraries_load(void);
