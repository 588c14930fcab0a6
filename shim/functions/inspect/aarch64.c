/* x16 and x17 are free at any call, which a linker may route through a veneer. */
#include "functions/inspect/machine.h"

#if !defined(__x86_64__)

#include <string.h>

enum { SIZE = 4, REGISTER = 0x1f, X16 = 16, X17 = 17 };

#define B 0x14000000U
#define BR 0xd61f0000U
#define LDR_LITERAL 0x58000000U
#define ADR 0x10000000U
#define ADRP 0x90000000U
#define NOP 0xd503201fU

static uint64_t signed_field(uint32_t word, unsigned shift, unsigned bits)
{
    return (uint64_t)((int64_t)((uint64_t)word << (64 - shift - bits)) >> (64 - bits));
}

/* The width of a conditional branch's offset, or 0. */
static unsigned branch_bits(uint32_t word)
{
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return 19;
    return (word & 0x7e000000) == 0x36000000 ? 14 : 0; /* tbz */
}

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof(word));
    return word;
}

bool machine_decode(const uint8_t *code, size_t available, uint64_t address,
                    struct instruction *instruction)
{
    if (available < SIZE || address % SIZE)
        return false;
    uint32_t word = word_at(code);
    *instruction = (struct instruction){.length = SIZE};
    if ((word & 0x7c000000) == B) {
        instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        instruction->target = address + SIZE * signed_field(word, 0, 26);
    } else if (branch_bits(word)) {
        instruction->flow = FLOW_BRANCH;
        instruction->target = address + SIZE * signed_field(word, 5, branch_bits(word));
    } else if ((word & 0xfe000000) == 0xd6000000) {
        static const enum flow flows[] = {FLOW_INDIRECT_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_RETURN};
        instruction->flow = flows[word >> 21 & 3];
    }
    bool loads_literal = (word & 0x3b000000) == 0x18000000;
    bool traps = (word & 0xff000000) == 0xd4000000;
    bool is_new_branch = (word & 0x7e000000) == 0x74000000; /* compare and branch, of Armv9.6 */
    instruction->immovable =
        instruction->flow == FLOW_CALL || loads_literal || traps || is_new_branch;
    return true;
}

static uint8_t *write_instruction(uint8_t *out, uint32_t word)
{
    return mempcpy(out, &word, sizeof(word));
}

static uint8_t *write_word(uint8_t *out, uintptr_t word)
{
    return mempcpy(out, &word, sizeof(word));
}

static uint8_t *write_jump(uint8_t *out, uintptr_t from, uintptr_t target)
{
    return write_instruction(out, B | (uint32_t)((target - from) / SIZE & 0x3ffffff));
}

/* Loads the word that stands `instructions` further on. */
static uint8_t *write_load(uint8_t *out, uint32_t destination, uint32_t instructions)
{
    return write_instruction(out, LDR_LITERAL | instructions << 5 | destination);
}

uint8_t *machine_write_moved(uint8_t *out, const uint8_t *code,
                             const struct instruction *instruction, uintptr_t target)
{
    uint32_t word = word_at(code);
    if (instruction->flow == FLOW_BRANCH) {
        uint32_t offset_mask = ((1U << branch_bits(word)) - 1) << 5;
        out = write_instruction(out, (word & ~offset_mask) | 2 << 5);
        out = write_instruction(out, B | 2);
    }
    if (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP)
        return write_jump(out, (uintptr_t)out, target);
    if ((word & 0x1f000000) != ADR)
        return write_instruction(out, word);

    uint64_t offset = signed_field(word, 5, 19) << 2 | (word >> 29 & 3);
    uintptr_t from = (uintptr_t)code;
    out = write_instruction(write_load(out, word & REGISTER, 2), B | 3);
    return write_word(out, (word & ADRP) == ADRP ? ((from >> 12) + offset) << 12 : from + offset);
}

void machine_make_jump(uint8_t jump[MACHINE_JUMP_SIZE], uintptr_t from, uintptr_t target)
{
    write_jump(jump, from, target);
}

uint8_t *machine_write_far_jump(uint8_t *out, void (*target)(void))
{
    out = write_instruction(write_load(out, X17, 2), BR | X17 << 5);
    return write_word(out, (uintptr_t)target);
}

uint8_t *machine_write_entry(uint8_t *out, const void *site, void (*trampoline)(void))
{
    out = write_load(write_load(out, X16, 4), X17, 5);
    out = write_instruction(write_instruction(out, BR | X17 << 5), NOP);
    return write_word(write_word(out, (uintptr_t)site), (uintptr_t)trampoline);
}

#endif
