/* What differs between x86-64 and arm64 in reading instructions and in writing them. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
enum {
    MACHINE_ELF = EM_X86_64,
    MACHINE_JUMP_SIZE = 5,
    MACHINE_INSTRUCTION_ALIGNMENT = 1,
    MACHINE_REACH = 0x7ff00000,
    MACHINE_ENTRY_CFA = 8, /* above the stack pointer */
    MACHINE_DWARF_FRAME_POINTER = 6,
    MACHINE_RELATIVE = R_X86_64_RELATIVE,
    MACHINE_IRELATIVE = R_X86_64_IRELATIVE,
};
#else
enum {
    MACHINE_ELF = EM_AARCH64,
    MACHINE_JUMP_SIZE = 4,
    MACHINE_INSTRUCTION_ALIGNMENT = 4,
    MACHINE_REACH = 0x7f00000,
    MACHINE_ENTRY_CFA = 0,
    MACHINE_DWARF_FRAME_POINTER = 29,
    MACHINE_RELATIVE = R_AARCH64_RELATIVE,
    MACHINE_IRELATIVE = R_AARCH64_IRELATIVE,
};
#endif

enum {
    MACHINE_MOST_GROWTH = 4, /* a moved instruction takes at most this many times its length */
    MACHINE_MOST_EXTRA = 96, /* and a stub this much more, with a call and the jump back */
};

enum flow {
    FLOW_NEXT,
    FLOW_PADDING,
    FLOW_BRANCH, /* to `target`, or on */
    FLOW_JUMP,
    FLOW_INDIRECT_JUMP,
    FLOW_CALL, /* to `target`, unless that is 0 */
    FLOW_RETURN,
};

struct instruction {
    uint64_t target;
    enum flow flow;
    uint8_t length;
    uint8_t displacement_at; /* x86-64: of an operand that is relative to the instruction */
    uint8_t modrm_at;
    bool immovable;
};

static inline int32_t machine_int32_at(const uint8_t *bytes)
{
    int32_t number;
    memcpy(&number, bytes, sizeof(number));
    return number;
}

/* Leaves `instruction` as it was if the bytes are none. */
bool machine_decode(const uint8_t *code, size_t available, uint64_t address,
                    struct instruction *instruction);

/*
 * Each writes code that will run at `out`, and returns its end. The size never depends on `target`.
 * The first copies the instruction at `code`, with `target` in place of a branch's own.
 */
uint8_t *machine_write_moved(uint8_t *out, const uint8_t *code,
                             const struct instruction *instruction, uintptr_t target);
/* The bytes of a jump that will stand at `from`. */
void machine_make_jump(uint8_t jump[MACHINE_JUMP_SIZE], uintptr_t from, uintptr_t target);
/* Hands `site` to the entry trampoline. `out` is aligned to 8 bytes. */
uint8_t *machine_write_entry(uint8_t *out, const void *site, void (*trampoline)(void));
/* A jump to anywhere, with the same alignment. */
uint8_t *machine_write_far_jump(uint8_t *out, void (*target)(void));
