#include "functions/inspect/loops.h"

#include <sys/param.h>

#include "functions/inspect/machine.h"

#if defined(__x86_64__)

/* pop, leave, or an add to %rsp. */
static bool releases_frame(const uint8_t *code, size_t length)
{
    bool is_pop = (code[length - 1] & 0xf8) == 0x58 && length == 1U + (code[0] == 0x41);
    return is_pop || code[0] == 0xc9 ||
           (length > 3 && code[0] == 0x48 && (code[1] & 0xfd) == 0x81 && code[2] == 0xc4);
}

#else

/* An add to sp, or an ldp or ldr that then moves it. */
static bool releases_frame(const uint8_t *code, size_t length)
{
    (void)length;
    uint32_t word = (uint32_t)machine_int32_at(code);
    return (word & 0xff8003ff) == 0x910003ff || (word & 0xffc003e0) == 0xa8c003e0 ||
           (word & 0xffe00fe0) == 0xf84007e0;
}

#endif

unsigned loops_at_entry(const struct binary *binary, const struct function *function)
{
    size_t size;
    const uint8_t *code = binary_bytes(binary, function->address, PF_X, &size);
    size = MIN(size, function->size);
    unsigned traits = 0;
    bool is_epilogue = false; /* then a jump to the entry is a tail call of the function itself */
    struct instruction instruction;
    for (size_t at = 0; at < size; at += instruction.length) {
        if (!machine_decode(code + at, size - at, function->address + at, &instruction))
            instruction = (struct instruction){.length = MACHINE_INSTRUCTION_ALIGNMENT};
        uint64_t offset = instruction.target - function->address;
        bool is_direct = instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP;
        if (is_direct && offset == 0 && !is_epilogue)
            traits |= TRAIT_LOOPS;
        else if (is_direct ? offset == 0 || offset >= size : instruction.flow == FLOW_INDIRECT_JUMP)
            traits |= TRAIT_JUMPS_AWAY;
        is_epilogue =
            instruction.flow == FLOW_NEXT &&
            (is_epilogue || releases_frame(code + at, MIN(instruction.length, size - at)));
    }
    return traits & TRAIT_LOOPS ? traits : 0;
}
