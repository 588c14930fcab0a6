#include "functions/inspect/machine.h"

#if defined(__x86_64__)

#include <string.h>

#include "functions/inspect/libraries.h"

enum { JUMP = 0xe9, TWO_BYTE = 0x0f, NEAR_BRANCH = 0x80, CONDITION = 0x0f, TRAP = 0xcc };
enum { MODRM_OPERATION = 0x38, MODRM_JUMP = 4 << 3, STACK_POINTER = 4, NO_BASE = 5 };

#if HAS_ZYDIS

static bool uses_stack_pointer(const ZydisDecodedInstruction *decoded)
{
    return decoded->attributes & ZYDIS_ATTRIB_HAS_SIB
               ? decoded->raw.sib.base == STACK_POINTER
               : decoded->raw.modrm.rm == STACK_POINTER && !decoded->raw.rex.B;
}

static void classify(const ZydisDecodedInstruction *decoded, struct instruction *instruction)
{
    bool direct = decoded->raw.imm[0].is_relative;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_NOP || decoded->mnemonic == ZYDIS_MNEMONIC_INT3) {
        instruction->flow = FLOW_PADDING;
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_RET || decoded->mnemonic == ZYDIS_MNEMONIC_UD2) {
        instruction->flow = FLOW_RETURN;
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP) {
        instruction->flow = direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_CALL) {
        instruction->flow = FLOW_CALL;
        instruction->immovable |= !direct && uses_stack_pointer(decoded);
    } else if (direct) {
        instruction->flow = FLOW_BRANCH;
        /* loop, jrcxz and xbegin have no long form. */
        instruction->immovable |=
            (decoded->opcode & ~CONDITION) != 0x70 && decoded->opcode_map != ZYDIS_OPCODE_MAP_0F;
    }
    /* A thread may be asleep in it, and the unwinder knows a signal's return by its address. */
    instruction->immovable |= decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
                              decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

bool machine_decode(const uint8_t *code, size_t available, uint64_t address,
                    struct instruction *instruction)
{
    static ZydisDecoder decoder;
    static bool ready;
    if (!ready)
        libraries.ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ready = true;
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(
            libraries.ZydisDecoderDecodeInstruction(&decoder, NULL, code, available, &decoded)))
        return false;
    *instruction =
        (struct instruction){.length = decoded.length, .modrm_at = decoded.raw.modrm.offset};
    if (decoded.raw.imm[0].is_relative) {
        instruction->target = address + decoded.length + decoded.raw.imm[0].value.u;
    } else if (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded.raw.modrm.mod == 0 &&
               decoded.raw.modrm.rm == NO_BASE) {
        instruction->displacement_at = decoded.raw.disp.offset;
        instruction->immovable = decoded.address_width != 64;
    }
    classify(&decoded, instruction);
    return true;
}

#else

bool machine_decode(const uint8_t *code, size_t available, uint64_t address,
                    struct instruction *instruction)
{
    (void)code, (void)available, (void)address, (void)instruction;
    return false;
}

#endif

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

uint8_t *machine_write_entry(uint8_t *out, const void *site, void (*trampoline)(void))
{
    out = WRITE(out, 0xff, 0x35, 10, 0, 0, 0); /* push the first word */
    out = WRITE(out, 0xff, 0x25, 12, 0, 0, 0); /* jmp to the second */
    out = WRITE(out, TRAP, TRAP, TRAP, TRAP);
    return write_word(write_word(out, (uintptr_t)site), (uintptr_t)trampoline);
}

/* trampoline_x86_64.S describes these instructions to the unwinder. */
void machine_write_return(uint8_t *out, const uintptr_t *address, void (*trampoline)(void))
{
    out = WRITE(out, 0xff, 0x54, 0x24, 0xf0);                         /* call *-16(%rsp) */
    out = write_relative(WRITE(out, 0xff, 0x35), (uintptr_t)address); /* push */
    *write_relative(WRITE(out, JUMP), (uintptr_t)trampoline) = TRAP;
}

#endif
