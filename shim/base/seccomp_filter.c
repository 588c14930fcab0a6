#include "base/seccomp_filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <string.h>

#if defined(__x86_64__)
#define OWN_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define OWN_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

struct machine {
    uint32_t accumulator;
    uint32_t index;
    uint32_t memory[BPF_MEMWORDS];
    struct seccomp_data data;
};

static bool load(const struct machine *machine, const struct sock_filter *step, uint32_t *value)
{
    switch (BPF_MODE(step->code)) {
    case BPF_IMM:
        *value = step->k;
        return true;
    case BPF_LEN:
        *value = sizeof(machine->data);
        return true;
    case BPF_MEM:
        *value = machine->memory[step->k % BPF_MEMWORDS];
        return true;
    case BPF_ABS:
        if (step->k > sizeof(machine->data) - sizeof(*value) ||
            step->k / sizeof(uint64_t) ==
                offsetof(struct seccomp_data, instruction_pointer) / sizeof(uint64_t))
            return false;
        memcpy(value, (const char *)&machine->data + step->k, sizeof(*value));
        return true;
    default:
        return false;
    }
}

static bool calculate(uint32_t *left, unsigned operation, uint32_t right)
{
    /* clang-format off */
    switch (operation) {
    case BPF_ADD: *left += right; return true;
    case BPF_SUB: *left -= right; return true;
    case BPF_MUL: *left *= right; return true;
    case BPF_DIV: *left /= right ? right : 1; return right != 0;
    case BPF_AND: *left &= right; return true;
    case BPF_OR: *left |= right; return true;
    case BPF_XOR: *left ^= right; return true;
    case BPF_LSH: *left <<= right % 32; return true;
    case BPF_RSH: *left >>= right % 32; return true;
    case BPF_NEG: *left = -*left; return true;
    default: return false;
    }
    /* clang-format on */
}

static size_t jump_length(const struct sock_filter *step, uint32_t left, uint32_t right)
{
    unsigned operation = BPF_OP(step->code);
    if (operation == BPF_JA)
        return step->k;
    bool holds = operation == BPF_JEQ   ? left == right
                 : operation == BPF_JGT ? left > right
                 : operation == BPF_JGE ? left >= right
                                        : (left & right) != 0;
    return holds ? step->jt : step->jf;
}

bool seccomp_filter_allows(const struct sock_filter program[], size_t length,
                           const struct system_call *call)
{
    struct machine machine = {.data = {.nr = (int)call->number, .arch = OWN_ARCHITECTURE}};
    memcpy(machine.data.args, call->arguments, sizeof(machine.data.args));
    bool is_known = true;
    for (size_t at = 0; at < length && is_known; at++) {
        const struct sock_filter *step = &program[at];
        uint32_t operand = BPF_SRC(step->code) == BPF_X ? machine.index : step->k;
        switch (BPF_CLASS(step->code)) {
        case BPF_LD:
            is_known = load(&machine, step, &machine.accumulator);
            break;
        case BPF_LDX:
            is_known = load(&machine, step, &machine.index);
            break;
        case BPF_ST:
            machine.memory[step->k % BPF_MEMWORDS] = machine.accumulator;
            break;
        case BPF_STX:
            machine.memory[step->k % BPF_MEMWORDS] = machine.index;
            break;
        case BPF_ALU:
            is_known = calculate(&machine.accumulator, BPF_OP(step->code), operand);
            break;
        case BPF_JMP:
            at += jump_length(step, machine.accumulator, operand);
            break;
        case BPF_MISC:
            if (BPF_MISCOP(step->code) == BPF_TAX)
                machine.index = machine.accumulator;
            else
                machine.accumulator = machine.index;
            break;
        default:
            return ((BPF_RVAL(step->code) == BPF_A ? machine.accumulator : step->k) &
                    SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ALLOW;
        }
    }
    return false;
}
