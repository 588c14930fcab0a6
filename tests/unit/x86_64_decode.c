/* The x86-64 decoder agrees with Zydis: on random bytes, and from every byte of libc and libm. */
#include "check.h"

#if defined(__x86_64__) && __has_include(<Zydis/Zydis.h>)

#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

#include "functions/inspect/binary.h"
#include "functions/inspect/machine.h"

enum { ADDRESS = 0x400000, LONGEST = 15, STACK_POINTER = 4 };

static ZydisDecoder zydis;
static size_t compared;

static enum flow flow_of(const ZydisDecodedInstruction *theirs)
{
    bool direct = theirs->raw.imm[0].is_relative;
    switch (theirs->mnemonic) {
    case ZYDIS_MNEMONIC_NOP: /* the others are hints, which no assembler pads with */
        return theirs->opcode == 0x90 || theirs->opcode == 0x1f ? FLOW_PADDING : FLOW_NEXT;
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_JMP:
        return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    default:
        return direct ? FLOW_BRANCH : FLOW_NEXT;
    }
}

static bool must_stay(const ZydisDecodedInstruction *theirs, bool is_relative_to_rip)
{
    enum flow flow = flow_of(theirs);
    bool uses_stack = theirs->attributes & ZYDIS_ATTRIB_HAS_SIB
                          ? theirs->raw.sib.base == STACK_POINTER
                          : theirs->raw.modrm.rm == STACK_POINTER && !theirs->raw.rex.B;
    return theirs->mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
           theirs->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
           (is_relative_to_rip && theirs->address_width != 64) ||
           (flow == FLOW_CALL && uses_stack) ||
           (flow == FLOW_BRANCH && theirs->opcode >> 4 != 0x7 && theirs->opcode >> 4 != 0x8);
}

/* Moves of control and debug registers, and xbegin with 16 bits. */
static bool may_be_unknown(const ZydisDecodedInstruction *theirs)
{
    return (theirs->opcode_map == ZYDIS_OPCODE_MAP_0F && theirs->opcode >> 2 == 0x20 >> 2) ||
           (theirs->mnemonic == ZYDIS_MNEMONIC_XBEGIN &&
            theirs->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE);
}

static bool agrees(const uint8_t *code, const ZydisDecodedInstruction *theirs)
{
    struct instruction ours;
    if (!machine_decode(code, theirs->length, ADDRESS, &ours))
        return may_be_unknown(theirs);
    bool has_modrm = theirs->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    bool is_relative_to_rip = has_modrm && theirs->raw.modrm.mod == 0 && theirs->raw.modrm.rm == 5;
    uint64_t target =
        theirs->raw.imm[0].is_relative ? ADDRESS + theirs->length + theirs->raw.imm[0].value.u : 0;
    struct instruction cut_short;
    return ours.length == theirs->length && ours.flow == flow_of(theirs) && ours.target == target &&
           ours.modrm_at == (has_modrm ? theirs->raw.modrm.offset : 0) &&
           ours.displacement_at == (is_relative_to_rip ? theirs->raw.disp.offset : 0) &&
           ours.immovable >= must_stay(theirs, is_relative_to_rip) &&
           !machine_decode(code, theirs->length - 1U, ADDRESS, &cut_short);
}

static void compare(const uint8_t *code, size_t available)
{
    ZydisDecodedInstruction theirs;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&zydis, NULL, code, available, &theirs)) ||
        theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNC || theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNCE ||
        theirs.meta.isa_ext == ZYDIS_ISA_EXT_KNCV)
        return;
    compared++;
    if (agrees(code, &theirs))
        return;
    for (size_t i = 0; i < theirs.length; i++)
        printf("%02x ", code[i]);
    CHECK_TEXT(ZydisMnemonicGetString(theirs.mnemonic), "decoded alike");
}

static void check_library(const char *name)
{
    struct arena arena = {0};
    struct link_map *library;
    struct binary binary;
    size_t available;
    CHECK(dlinfo(dlopen(name, RTLD_LAZY), RTLD_DI_LINKMAP, &library) == 0);
    CHECK(!binary_open_alone(&arena, library->l_name, NULL, &binary));
    const uint8_t *code = binary_bytes(&binary, binary.identity.text_address, PF_X, &available);
    compared = 0;
    for (size_t at = 0; at < available; at++)
        compare(code + at, available - at);
    CHECK(compared > available / 2);
    binary_close(&binary);
    arena_release(&arena);
}

static void check_random_bytes(void)
{
    static const uint8_t prefixes[] = {0x66, 0x67, 0xf2, 0xf3, 0xf0, 0x2e, 0x64, 0x48, 0x41};
    static const char *const escapes[] = {"",     "\x0f", "\x0f\x38", "\x0f\x3a",
                                          "\xc4", "\xc5", "\x62",     "\x8f"};
    compared = 0;
    for (int round = 0; round < 3000000; round++) {
        uint8_t code[LONGEST];
        for (size_t i = 0; i < sizeof(code); i++)
            code[i] = (uint8_t)random_below(256);
        size_t count = random_below(2) ? random_below(4) : 0;
        for (size_t i = 0; i < count; i++)
            code[i] = prefixes[random_below(sizeof(prefixes))];
        const char *escape = escapes[random_below(COUNT_OF(escapes))];
        for (size_t i = 0; escape[i]; i++)
            code[count + i] = (uint8_t)escape[i];
        compare(code, sizeof(code));
    }
    CHECK(compared > 400000);
}

int main(void)
{
    ZydisDecoderInit(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    check_random_bytes();
    check_library(LIBC_SO);
    check_library(LIBM_SO);
    return 0;
}

#else

int main(void)
{
    puts("skipped: needs x86-64 and Zydis 4");
    return 0;
}

#endif
