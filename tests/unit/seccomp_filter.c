/* Our reading of a seccomp filter against the kernel's, on random programs and arguments. */
#include <errno.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/common.h"
#include "base/seccomp_filter.h"
#include "check.h"

enum { PROGRAMS = 300, CALLS = 50, RANDOM_STEPS = 24, PROLOGUE = 3 + BPF_MEMWORDS };

static uint32_t random_operand(void)
{
    return random_below(2) ? random_below(8) : random_below(UINT32_MAX);
}

/* `room` is how far it may jump. */
static struct sock_filter random_step(uint32_t room)
{
    static const uint16_t sums[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR};
    static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    uint16_t source = random_below(2) ? BPF_K : BPF_X;
    const struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 (uint32_t)offsetof(struct seccomp_data, args) + 4 * random_below(12)),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 4 * random_below(2)),
        BPF_STMT(BPF_LDX | BPF_IMM, random_operand()),
        BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
        BPF_STMT((random_below(2) ? BPF_LD : BPF_LDX) | BPF_MEM, random_below(BPF_MEMWORDS)),
        BPF_STMT(random_below(2) ? BPF_ST : BPF_STX, random_below(BPF_MEMWORDS)),
        BPF_STMT(BPF_MISC | (random_below(2) ? BPF_TAX : BPF_TXA), 0),
        BPF_STMT(BPF_ALU | sums[random_below(COUNT_OF(sums))] | source, random_operand()),
        BPF_STMT(BPF_ALU | (random_below(2) ? BPF_LSH : BPF_RSH), random_below(32)),
        BPF_STMT(BPF_ALU | BPF_DIV, 1 + random_below(9)),
        BPF_STMT(BPF_ALU | BPF_NEG, 0),
        BPF_STMT(BPF_JMP | BPF_JA, random_below(room)),
        BPF_JUMP(BPF_JMP | tests[random_below(COUNT_OF(tests))] | source, random_operand(),
                 (uint8_t)random_below(room), (uint8_t)random_below(room)),
    };
    return steps[random_below(COUNT_OF(steps))];
}

/* It judges getppid() alone, which cannot fail by itself. */
static unsigned short random_program(struct sock_filter program[])
{
    unsigned short length = 0;
    program[length++] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0);
    program[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0);
    program[length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    for (uint32_t word = 0; word < BPF_MEMWORDS; word++)
        program[length++] = (struct sock_filter)BPF_STMT(BPF_ST, word);
    for (uint32_t left = RANDOM_STEPS; left > 0; left--)
        program[length++] = random_step(left < 4 ? left : 4);
    program[length++] =
        (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JSET, 1U << random_below(4), 0, 1);
    program[length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    program[length++] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM);
    return length;
}

/* Returns how many calls were allowed. */
static int compare_with_kernel(const struct sock_fprog *filter)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0);
    int allowed = 0;
    for (int i = 0; i < CALLS; i++) {
        struct system_call call = {.number = SYS_getppid};
        for (size_t j = 0; j < COUNT_OF(call.arguments); j++)
            call.arguments[j] = (uint64_t)random_operand() << 32 | random_operand();
        bool is_allowed = system_call_make(&call) >= 0;
        CHECK_EQUAL(seccomp_filter_allows(filter->filter, filter->len, &call), is_allowed);
        allowed += is_allowed;
    }
    return allowed;
}

int main(void)
{
    enum { AGREED = 100 };
    int allowed = 0;
    for (int i = 0; i < PROGRAMS; i++) {
        struct sock_filter program[PROLOGUE + RANDOM_STEPS + 3];
        const struct sock_fprog filter = {random_program(program), program};
        pid_t child = fork();
        if (child == 0)
            _exit(AGREED + compare_with_kernel(&filter));
        int status;
        CHECK(waitpid(child, &status, 0) == child && WEXITSTATUS(status) >= AGREED);
        allowed += WEXITSTATUS(status) - AGREED;
    }
    CHECK(allowed > PROGRAMS * CALLS / 5 && allowed < PROGRAMS * CALLS * 4 / 5);

    const struct sock_filter by_address[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer)),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    CHECK(!seccomp_filter_allows(by_address, COUNT_OF(by_address), SYSTEM_CALL(SYS_getppid)));
    return 0;
}
