#include "functions/inspect/machine.h"

#if defined(__x86_64__)

#include <string.h>

enum { JUMP = 0xe9, TWO_BYTE = 0x0f, NEAR_BRANCH = 0x80, CONDITION = 0x0f, TRAP = 0xcc };
enum { MODRM_OPERATION = 0x38, MODRM_JUMP = 4 << 3 };

#define WRITE(out, ...) \
    mempcpy(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static uint8_t *write_relative(uint8_t *out, uintptr_t target)
{
    uint32_t distance = (uint32_t)(target - (uintptr_t)out - sizeof(distance));
    return mempcpy(out, &distance, sizeof(distance));
}

static uint8_t *write_word(uint8_t *out, uintptr_t word)
{
    return mempcpy(out, &word, sizeof(word));
}

static uint8_t *write_copy(uint8_t *out, const uint8_t *code, const struct instruction *instruction)
{
    memcpy(out, code, instruction->length);
    if (instruction->displacement_at) {
        uint32_t displacement;
        memcpy(&displacement, code + instruction->displacement_at, sizeof(displacement));
        displacement += (uint32_t)((uintptr_t)code - (uintptr_t)out);
        memcpy(out + instruction->displacement_at, &displacement, sizeof(displacement));
    }
    return out + instruction->length;
}

/* The callee returns into the function itself, where the unwinder's tables apply. */
static uint8_t *write_call(uint8_t *out, const uint8_t *code, const struct instruction *instruction,
                           uintptr_t target)
{
    /* A real call keeps the CPU's stack of return predictions as deep as the program's. */
    out = WRITE(out, 0xe8, sizeof(uintptr_t), 0, 0, 0); /* call past the word */
    uint8_t *return_address = out;
    out = write_word(out, (uintptr_t)code + instruction->length);
    out = WRITE(out, 0x48, 0x8d, 0x64, 0x24, 8);                             /* lea 8(%rsp), %rsp */
    out = write_relative(WRITE(out, 0xff, 0x35), (uintptr_t)return_address); /* push */
    if (instruction->target)
        return write_relative(WRITE(out, JUMP), target);
    uint8_t *end = write_copy(out, code, instruction);
    out[instruction->modrm_at] = (out[instruction->modrm_at] & ~MODRM_OPERATION) | MODRM_JUMP;
    return end;
}

uint8_t *machine_write_moved(uint8_t *out, const uint8_t *code,
                             const struct instruction *instruction, uintptr_t target)
{
    if (instruction->flow == FLOW_JUMP)
        return write_relative(WRITE(out, JUMP), target);
    if (instruction->flow == FLOW_CALL)
        return write_call(out, code, instruction, target);
    if (instruction->flow != FLOW_BRANCH)
        return write_copy(out, code, instruction);
    while ((*code & ~CONDITION) != 0x70 && (*code & ~CONDITION) != NEAR_BRANCH)
        code++; /* prefixes */
    return write_relative(WRITE(out, TWO_BYTE, NEAR_BRANCH | (*code & CONDITION)), target);
}

void machine_make_jump(uint8_t jump[MACHINE_JUMP_SIZE], uintptr_t from, uintptr_t target)
{
    write_relative(WRITE(jump, JUMP), target - from + (uintptr_t)jump);
}

uint8_t *machine_write_far_jump(uint8_t *out, void (*target)(void))
{
    out = WRITE(out, 0xff, 0x25, 2, 0, 0, 0, TRAP, TRAP); /* jmp to the word */
    return write_word(out, (uintptr_t)target);
}

uint8_t *machine_write_entry(uint8_t *out, const void *site, void (*trampoline)(void))
{
    out = WRITE(out, 0xff, 0x35, 10, 0, 0, 0); /* push the first word */
    out = WRITE(out, 0xff, 0x25, 12, 0, 0, 0); /* jmp to the second */
    out = WRITE(out, TRAP, TRAP, TRAP, TRAP);
    return write_word(write_word(out, (uintptr_t)site), (uintptr_t)trampoline);
}

#endif
