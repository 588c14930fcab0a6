/*
 * Instructions' lengths, and what in them depends on where they stand. That is all that moving one
 * takes, and loading a disassembler would cost a short process more than all the rest of patching.
 * tests/unit/x86_64_decode.c compares this with Zydis.
 */
#include "functions/inspect/machine.h"

#if defined(__x86_64__)

#include <string.h>
#include <sys/param.h>

enum { LONGEST_INSTRUCTION = 15, REX_W = 8, REX_B = 1, STACK_POINTER = 4, NO_BASE = 5 };
enum { MOD_REGISTER = 3, MAP_0F = 1 };

/*
 * What follows each opcode, as in the opcode maps of Intel's manual (volume 2, appendix A).
 *
 *   .  nothing             b  an 8-bit immediate    B  ModRM and b    j  an 8-bit branch offset
 *   m  ModRM               z  16 or 32 bits         Z  ModRM and z    J  a 32-bit one
 *   a  an address          w  16 bits               v  16, 32 or 64   e  enter's w and b
 *   p  it is a prefix      x  it is no instruction that a program can run
 */
/* clang-format off */
static const char one_byte_forms[] =
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
    "pppppppppppppppp" "................" "xxxmppppzZbB...." "jjjjjjjjjjjjjjjj"
    "BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "jjjjbbbbJJxj...." "p.pp..BZ......mm";
static const char two_byte_forms[] =
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmxxmmmm"
    "JJJJJJJJJJJJJJJJ" "mmmmmmmmmmmmmmmm" "...mBmmm...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

struct decoder {
    const uint8_t *code;
    size_t available;
    size_t length; /* so far; it may pass `available` */
    uint8_t rex;
    uint8_t repeat; /* the last of 0xf2 and 0xf3 */
    bool short_operand;
    bool short_address;
    unsigned opcode; /* 0x0fNN in the two-byte map; 0 in those that have no branches */
    unsigned mod, reg, base;
};

static uint8_t peek(const struct decoder *decoder)
{
    return decoder->length < decoder->available ? decoder->code[decoder->length] : 0;
}

static uint8_t take(struct decoder *decoder)
{
    uint8_t byte = peek(decoder);
    decoder->length++;
    return byte;
}

static void take_prefixes(struct decoder *decoder)
{
    while (one_byte_forms[peek(decoder)] == 'p') {
        uint8_t prefix = take(decoder);
        decoder->rex = (prefix & 0xf0) == 0x40 ? prefix : 0; /* it counts only as the last */
        decoder->short_operand |= prefix == 0x66;
        decoder->short_address |= prefix == 0x67;
        if (prefix == 0xf2 || prefix == 0xf3)
            decoder->repeat = prefix;
    }
}

/* After the first byte of a VEX, EVEX or XOP prefix. APX's map 4 is not known. */
static char take_vector_opcode(struct decoder *decoder, uint8_t first)
{
    enum { VEX2 = 0xc5, EVEX = 0x62, XOP = 0x8f, VZEROUPPER = 0x77 };
    if (decoder->rex || decoder->short_operand || decoder->repeat)
        return 'x';
    unsigned map = first == VEX2 ? MAP_0F : peek(decoder) & (first == EVEX ? 0x07 : 0x1f);
    decoder->length += first == VEX2 ? 1 : first == EVEX ? 3 : 2;
    uint8_t opcode = take(decoder);
    const char *map_forms = first == XOP ? "xxxxxxxxBmZ" : first == EVEX ? "xmmBxmm" : "xmmB";
    if (map >= strlen(map_forms))
        return 'x';
    if (map == MAP_0F && (two_byte_forms[opcode] == 'B' || opcode == VZEROUPPER))
        return two_byte_forms[opcode];
    return map_forms[map];
}

/* Returns its form. */
static char take_opcode(struct decoder *decoder)
{
    uint8_t first = take(decoder);
    if (first == 0xc4 || first == 0xc5 || first == 0x62 || (first == 0x8f && peek(decoder) & 0x38))
        return take_vector_opcode(decoder, first);
    if (first != 0x0f) {
        decoder->opcode = first;
        return one_byte_forms[first];
    }
    uint8_t second = take(decoder);
    if (second == 0x38 || second == 0x3a) {
        decoder->length++;
        return second == 0x38 ? 'm' : 'B';
    }
    decoder->opcode = 0x0f00 | second;
    return two_byte_forms[second];
}

static void take_modrm(struct decoder *decoder, struct instruction *instruction)
{
    instruction->modrm_at = (uint8_t)decoder->length;
    uint8_t modrm = take(decoder);
    decoder->mod = modrm >> 6;
    decoder->reg = modrm >> 3 & 7;
    decoder->base = modrm & 7;
    if (decoder->mod == MOD_REGISTER)
        return;
    if (decoder->mod == 0 && decoder->base == NO_BASE) {
        instruction->displacement_at = (uint8_t)decoder->length;
        instruction->immovable = decoder->short_address;
    } else if (decoder->base == STACK_POINTER) { /* which stands for a SIB byte */
        decoder->base = take(decoder) & 7;
    }
    if (decoder->mod == 1)
        decoder->length += 1;
    else if (decoder->mod == 2 || decoder->base == NO_BASE)
        decoder->length += 4;
}

/* Some opcodes stand for several instructions, which ModRM or a prefix chooses among. */
static char refine_form(const struct decoder *decoder, char form)
{
    bool is_register = decoder->mod == MOD_REGISTER;
    switch (decoder->opcode) {
    case 0x8d: /* lea */
        return is_register ? 'x' : 'm';
    case 0xc6: /* mov, or xabort */
    case 0xc7: /* mov, or xbegin */
        if (decoder->reg == 7 && is_register && decoder->base == 0)
            return form == 'B' ? 'B' : decoder->short_operand ? 'x' : 'J';
        return decoder->reg == 0 ? form : (char)'x';
    case 0xf6: /* only test has an immediate */
    case 0xf7:
        return decoder->reg < 2 ? form : (char)'m';
    case 0xfe:
        return decoder->reg < 2 ? 'm' : 'x';
    case 0xff:
        return decoder->reg == 7 ? 'x' : 'm';
    case 0x0f78: /* extrq and insertq have two bytes */
        return decoder->short_operand || decoder->repeat ? 'w' : 'm';
    default:
        return form;
    }
}

static size_t immediate_size(const struct decoder *decoder, char form)
{
    bool is_wide = decoder->rex & REX_W;
    size_t word = decoder->short_operand && !is_wide ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return is_wide ? 8 : word;
    case 'a':
        return decoder->short_address ? 4 : 8;
    default:
        return 0;
    }
}

static void classify_branch(const struct decoder *decoder, struct instruction *instruction)
{
    unsigned opcode = decoder->opcode;
    if (opcode == 0xe8) {
        instruction->flow = FLOW_CALL;
    } else if (opcode == 0xe9 || opcode == 0xeb) {
        instruction->flow = FLOW_JUMP;
    } else {
        instruction->flow = FLOW_BRANCH;
        /* loop, jrcxz and xbegin have no long form. */
        instruction->immovable = opcode >> 4 != 0x7 && opcode >> 4 != 0x0f8;
    }
    /* AMD's CPUs and Intel's disagree on what this prefix does to a branch. */
    instruction->immovable |= decoder->short_operand && !(decoder->rex & REX_W);
}

static void classify(const struct decoder *decoder, struct instruction *instruction)
{
    switch (decoder->opcode) {
    case 0x90: /* nop, unless it is pause or an exchange with r8 */
        if (decoder->repeat != 0xf3 && !(decoder->rex & REX_B))
            instruction->flow = FLOW_PADDING;
        break;
    case 0xcc:   /* int3 */
    case 0x0f1f: /* nop */
        instruction->flow = FLOW_PADDING;
        break;
    case 0xc2: /* ret */
    case 0xc3:
    case 0x0f0b: /* ud2 */
        instruction->flow = FLOW_RETURN;
        break;
    case 0xca: /* a far ret */
    case 0xcb:
        instruction->flow = FLOW_RETURN;
        instruction->immovable = true;
        break;
    /* A thread may be asleep in it, and the unwinder knows a signal's return by its address. */
    case 0x0f05: /* syscall */
    case 0x0f07: /* sysret */
    case 0x0f34: /* sysenter */
    case 0x0f35: /* sysexit */
    case 0xcf:   /* iret */
        instruction->immovable = true;
        break;
    case 0xff: /* 2 is call and 4 is jmp; 3 and 5 are their far forms */
        if (decoder->reg < 2 || decoder->reg > 5)
            break;
        instruction->flow = decoder->reg < 4 ? FLOW_CALL : FLOW_INDIRECT_JUMP;
        instruction->immovable |=
            decoder->reg % 2 == 1 || (decoder->reg == 2 && decoder->base == STACK_POINTER &&
                                      (decoder->mod != MOD_REGISTER || !(decoder->rex & REX_B)));
        break;
    default:
        break;
    }
}

bool machine_decode(const uint8_t *code, size_t available, uint64_t address,
                    struct instruction *instruction)
{
    struct decoder decoder = {.code = code, .available = MIN(available, LONGEST_INSTRUCTION)};
    struct instruction decoded = {0};
    take_prefixes(&decoder);
    char form = take_opcode(&decoder);
    if (form == 'm' || form == 'B' || form == 'Z') {
        take_modrm(&decoder, &decoded);
        form = refine_form(&decoder, form);
    }
    const size_t immediate_at = decoder.length;
    decoder.length += immediate_size(&decoder, form);
    if (form == 'x' || decoder.length > decoder.available)
        return false;
    decoded.length = (uint8_t)decoder.length;
    if (form == 'j' || form == 'J') {
        int64_t offset =
            form == 'j' ? (int8_t)code[immediate_at] : machine_int32_at(code + immediate_at);
        decoded.target = address + decoded.length + (uint64_t)offset;
        classify_branch(&decoder, &decoded);
    } else {
        classify(&decoder, &decoded);
    }
    *instruction = decoded;
    return true;
}

#endif
