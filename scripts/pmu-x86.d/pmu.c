/*
 * An x86 PMU for QEMU's emulator, complete enough for Linux's own Intel and AMD drivers.
 *
 * Every count follows from the instructions run, so a test knows the right answer. `cmc`, which no
 * compiler emits, stands for a stalled instruction.
 *
 *                        per instruction    per cmc
 *   instructions               1               1
 *   cycles                     2              10
 *   reference cycles           3               3
 *   slots              cycles times 4 (Gracemont: 5; Crestmont and Zen 4: 6; Zen 5: 8)
 *     retiring                1/2              0
 *     bad speculation         1/8              0
 *     frontend                1/8              0
 *     backend                 1/4              1
 *
 * The level-1 top-down events agree with that, on fixed and general counters alike, and level 2's
 * own events split each share in half. Any other core event counts 1 + (event + umask) % 16 for
 * each instruction, and so do AMD's L3, DF and UMC events, for those of all CPUs. Package energy is
 * one unit of 2^-14 J (AMD: 2^-16) per 1,024 of them, and DRAM's half that.
 */
#include "qemu/osdep.h"

#include "cpu.h"
#include "pmu.h"
#include "qemu/timer.h"

#define BIT64(n) (1ULL << (n))
#define WIDTH_MASK (BIT64(48) - 1)

enum { MAX_CPUS = 8, GENERAL = 8, FIXED = 4, SOCKET = 32, OVERFLOW_CHECK_NS = 20000 };
enum {
    SELECT_USER = 1 << 16,
    SELECT_KERNEL = 1 << 17,
    SELECT_INTERRUPT = 1 << 20,
    SELECT_ENABLE = 1 << 22
};
enum { FIXED_KERNEL = 1, FIXED_USER = 2, FIXED_INTERRUPT = 8 };

struct model {
    int family, model, version, general, fixed, missing_events;
    bool metrics, hybrid;
};

static const struct model models[] = {
    {6, 0x1a, 3, 4, 3, 0x44},          /* Nehalem */
    {6, 0x2c, 3, 4, 3, 0x04},          /* Westmere */
    {6, 0x2d, 3, 4, 3},                /* Sandy Bridge */
    {6, 0x3a, 3, 4, 3},                /* Ivy Bridge */
    {6, 0x3f, 3, 4, 3},                /* Haswell */
    {6, 0x55, 4, 4, 3},                /* Skylake */
    {6, 0x6a, 5, 8, 4, 0, true},       /* Ice Lake */
    {6, 0x8f, 5, 8, 4, 0, true},       /* Sapphire Rapids */
    {6, 0xcf, 5, 8, 4, 0, true},       /* Emerald Rapids */
    {6, 0xad, 5, 8, 4, 0, true},       /* Granite Rapids */
    {6, 0xaf, 5, 8, 3},                /* Sierra Forest */
    {6, 0x97, 5, 6, 3, 0, true, true}, /* Alder Lake: even CPUs are P-cores, odd ones E-cores */
    {0x17, 0x31, 1, 6},                /* Zen 2 */
    {0x19, 0x01, 1, 6},                /* Zen 3 */
    {0x19, 0x11, 2, 6},                /* Zen 4 */
    {0x1a, 0x02, 2, 6},                /* Zen 5 */
};

struct work {
    uint64_t plain, stalled;
};

static struct core {
    uint64_t select[GENERAL], general[GENERAL], fixed[FIXED];
    uint64_t fixed_control, enabled, overflowed;
    struct work seen[2], since_metrics_reset;
    bool started, interrupt_due;
} cores[MAX_CPUS];

static struct {
    uint64_t select, value, seen;
} socket_counters[SOCKET];

static const struct model *model_of(CPUX86State *env)
{
    uint32_t id = env->cpuid_version;
    int family = (id >> 8 & 15) + (id >> 20 & 255), model = (id >> 4 & 15) | (id >> 12 & 0xf0);

    for (const struct model *m = models; m < models + ARRAY_SIZE(models); m++)
        if (m->family == family && m->model == model)
            return m;
    fprintf(stderr, "no PMU for family %#x, model %#x\n", family, model);
    exit(1);
}

static bool is_intel(CPUX86State *env)
{
    return model_of(env)->family == 6;
}
static uint64_t instructions(struct work w)
{
    return w.plain + w.stalled;
}
static uint64_t cycles(struct work w)
{
    return 2 * w.plain + 10 * w.stalled;
}
static uint64_t weight(uint64_t select)
{
    return 1 + ((select & 255) + (select >> 8 & 255)) % 16;
}

/* On a pipeline this wide. */
static uint64_t retiring_slots(struct work w, int width)
{
    return width * w.plain;
}

static uint64_t frontend_slots(struct work w, int width)
{
    return width * w.plain / 4;
}

static uint64_t backend_slots(struct work w, int width)
{
    return width * (w.plain + 20 * w.stalled) / 2;
}

/* clang-format off */
static uint64_t intel_count(uint64_t select, struct work w, int atom_width)
{
    if ((select & 255) == 0x0d || (select & 255) == 0xad)
        return 0; /* INT_MISC: no recovery cycles, clears or dropped operations */
    switch (select & 0xff00ffff) {
    case 0x00c0: return instructions(w);
    case 0x003c: return cycles(w);
    case 0x013c: case 0x023c: return 3 * instructions(w);

    case 0x01a4: return 4 * cycles(w);
    case 0x02c2: return retiring_slots(w, 4);
    case 0x01c2: return retiring_slots(w, 4) / 2;
    case 0x010e: case 0x01ae: return 5 * w.plain;
    case 0x04a4: case 0x019c: return frontend_slots(w, 4);
    case 0x08a4: return frontend_slots(w, 4) / 2;
    case 0x400019c: case 0x500019c: case 0x600019c: return frontend_slots(w, 4) / 2 / (select >> 24 & 15);
    case 0x02a4: return backend_slots(w, 4);
    case 0x10a4: return backend_slots(w, 4) / 2;

    case 0x00c2: case 0x0072: return retiring_slots(w, atom_width);
    case 0x0073: case 0x0071: return frontend_slots(w, atom_width);
    case 0x0373: case 0x0473: case 0x7271: case 0x8d71: return frontend_slots(w, atom_width) / 2;
    case 0x0074: return backend_slots(w, atom_width);
    case 0x0174: return backend_slots(w, atom_width) / 2;
    }
    return weight(select) * instructions(w);
}

static uint64_t amd_count(uint64_t select, struct work w, int width)
{
    switch (select & 0xfff00ffff) {
    case 0x00c0: return instructions(w);
    case 0x0076: return cycles(w);
    case 0x00c1: return retiring_slots(w, width);
    case 0x1000000c2: return retiring_slots(w, width) / 2;
    case 0x07aa: return retiring_slots(w, width) + frontend_slots(w, width);
    case 0x1000001a0: return frontend_slots(w, width);
    case 0x1060001a0: case 0x1080001a0: return frontend_slots(w, width) / 2 / width;
    case 0x100001ea0: return backend_slots(w, width);
    case 0x1000060a0: return 0;
    }
    return weight(select) * instructions(w);
}
/* clang-format on */

static uint64_t count_of(const struct model *m, uint64_t select, struct work w)
{
    return m->family == 6 ? intel_count(select, w, m->hybrid ? 5 : 6)
                          : amd_count(select, w, m->family == 0x1a ? 8 : 6);
}

static void advance(struct core *c, uint64_t *counter, uint64_t by, int bit, bool interrupts)
{
    *counter += by;
    if (*counter > WIDTH_MASK) {
        c->overflowed |= BIT64(bit);
        c->interrupt_due |= interrupts;
    }
    *counter &= WIDTH_MASK;
}

/* Brings a CPU's counters up to the instructions that it has run. */
static struct core *settled(CPUX86State *env)
{
    struct core *c = &cores[env_cpu(env)->cpu_index];
    const struct model *m = model_of(env);

    if (!c->started)
        c->started = true, c->enabled = BIT64(GENERAL) - 1;
    for (int user = 0; user < 2; user++) {
        struct work now = {env->retired[user][0], env->retired[user][1]};
        struct work w = {now.plain - c->seen[user].plain, now.stalled - c->seen[user].stalled};
        uint64_t fixed[FIXED] = {instructions(w), cycles(w), 3 * instructions(w), 4 * cycles(w)};

        c->seen[user] = now;
        for (int i = 0; i < GENERAL; i++) {
            uint64_t s = c->select[i];
            if (c->enabled & BIT64(i) && s & SELECT_ENABLE &&
                s & (user ? SELECT_USER : SELECT_KERNEL))
                advance(c, &c->general[i], count_of(m, s, w), i, s & SELECT_INTERRUPT);
        }
        for (int i = 0; i < FIXED; i++) {
            uint64_t s = c->fixed_control >> 4 * i;
            if (!(c->enabled & BIT64(32 + i) && s & (user ? FIXED_USER : FIXED_KERNEL)))
                continue;
            advance(c, &c->fixed[i], fixed[i], 32 + i, s & FIXED_INTERRUPT);
            if (i == 3)
                c->since_metrics_reset.plain += w.plain,
                    c->since_metrics_reset.stalled += w.stalled;
        }
    }
    return c;
}

/* Eight shares of the slots, a byte each: the first level, then half of each as the second. */
static uint64_t metrics(struct work w)
{
    uint64_t slots = 4 * cycles(w);
    if (!slots)
        return 0;
    uint64_t retiring = (255 * 4 * w.plain + slots / 2) / slots,
             eighth = (255 * w.plain + slots / 2) / slots;
    uint64_t first = retiring | eighth << 8 | eighth << 16 | (255 - retiring - 2 * eighth) << 24;
    return first | (first >> 1 & 0x7f7f7f7f) << 32;
}

static uint64_t all_instructions(void)
{
    uint64_t sum = 0;
    CPUState *cpu;

    CPU_FOREACH(cpu)
    {
        CPUX86State *env = cpu->env_ptr;
        sum += env->retired[0][0] + env->retired[0][1] + env->retired[1][0] + env->retired[1][1];
    }
    return sum;
}

/* AMD's L3, data fabric and memory controller counters: pairs of a select and a value. */
static uint64_t *socket_register(uint32_t msr)
{
    bool umc = msr >= 0xc0010800 && msr < 0xc0010808;
    if (!umc && !(msr >= 0xc0010230 && msr < 0xc0010260))
        return NULL;
    typeof(*socket_counters) *s =
        &socket_counters[umc ? 24 + (msr - 0xc0010800) / 2 : (msr - 0xc0010230) / 2];
    uint64_t now = all_instructions();

    if (s->select & (umc ? BIT64(31) : SELECT_ENABLE))
        s->value = (s->value + weight(s->select) * (now - s->seen)) & WIDTH_MASK;
    s->seen = now;
    return msr & 1 ? &s->value : &s->select;
}

static uint64_t *core_register(CPUX86State *env, uint32_t msr)
{
    struct core *c = settled(env);

    switch (msr) {
    case 0x0c1 ... 0x0c8:
        return &c->general[msr - 0x0c1];
    case 0x4c1 ... 0x4c8:
        return &c->general[msr - 0x4c1];
    case 0x186 ... 0x18d:
        return &c->select[msr - 0x186];
    case 0x309 ... 0x30c:
        return &c->fixed[msr - 0x309];
    case 0x38d:
        return &c->fixed_control;
    case 0x38e:
    case 0xc0000300:
        return &c->overflowed;
    case 0x38f:
    case 0xc0000301:
        return &c->enabled;
    case 0xc0010200 ... 0xc001020b:
        return &(msr & 1 ? c->general : c->select)[(msr - 0xc0010200) / 2];
    }
    return socket_register(msr);
}

bool pmu_rdmsr(CPUX86State *env)
{
    uint32_t msr = env->regs[R_ECX];
    uint64_t value, *stored = core_register(env, msr);
    const struct model *m = model_of(env);

    switch (msr) {
    case 0x329:
        value = metrics(settled(env)->since_metrics_reset);
        break;
    case 0x345:
        value = (m->model > 0x2c ? BIT64(13) : 0) | (m->metrics ? BIT64(15) : 0);
        break;
    case 0x606:
        value = 14 << 8;
        break;
    case 0xc0010299:
        value = 16 << 8;
        break;
    case 0x611:
    case 0xc001029b:
        value = (uint32_t)(all_instructions() / 1024 + 1);
        break;
    case 0x619:
        value = (uint32_t)(all_instructions() / 2048 + 1);
        break;
    default:
        if (!stored)
            return false;
        value = *stored;
    }
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}

/* An overflow interrupts up to OVERFLOW_CHECK_NS late, which is this PMU's skid. */
static void check_overflows(void *timer)
{
    CPUState *cpu;

    CPU_FOREACH(cpu)
    {
        struct core *c = settled(cpu->env_ptr);
        if (c->interrupt_due)
            cpu_interrupt(cpu, CPU_INTERRUPT_NMI);
        c->interrupt_due = false;
    }
    timer_mod(timer, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + OVERFLOW_CHECK_NS);
}

bool pmu_wrmsr(CPUX86State *env)
{
    static QEMUTimer timer;
    uint32_t msr = env->regs[R_ECX];
    uint64_t value = (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32,
             *stored = core_register(env, msr);
    struct core *c = settled(env);

    if (msr == 0x329)
        c->since_metrics_reset = (struct work){0};
    else if (msr == 0x390 || msr == 0xc0000302)
        c->overflowed &= ~value;
    else if (msr >= 0x0c1 && msr <= 0x0c8)
        *stored = (int32_t)value & WIDTH_MASK;
    else if (stored)
        *stored = stored == &c->enabled ? value : value & WIDTH_MASK;
    else
        return false;
    if (!timer.cb && getenv("PMU_X86_INTERRUPTS")) {
        timer_init_ns(&timer, QEMU_CLOCK_VIRTUAL, check_overflows, &timer);
        timer_mod(&timer, 0);
    }
    return true;
}

bool pmu_rdpmc(CPUX86State *env)
{
    uint32_t index = env->regs[R_ECX];
    struct core *c = settled(env);
    uint64_t value;
    bool is_e_core = model_of(env)->hybrid && env_cpu(env)->cpu_index % 2;

    if (is_e_core && index >= model_of(env)->general && index - BIT64(30) >= model_of(env)->fixed)
        return false; /* the P-cores' further counters fault here */
    if (index < (is_intel(env) ? GENERAL : 6))
        value = c->general[index];
    else if (is_intel(env) && index - BIT64(30) < FIXED)
        value = c->fixed[index - BIT64(30)];
    else if (model_of(env)->metrics && index == BIT64(29))
        value = metrics(c->since_metrics_reset);
    else if (!is_intel(env) && index >= 10 && index < 16)
        value = *socket_register(0xc0010231 + 2 * (index - 10)); /* L3 */
    else if (!is_intel(env) && index < 28)
        value =
            *socket_register(0xc0010241 + 2 * (index - (index < 10 ? 6 : 12))); /* data fabric */
    else
        return false;
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}

void pmu_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    const struct model *m = model_of(env);
    uint32_t leaf = env->regs[R_EAX];

    if (is_intel(env)) {
        if (leaf == 1)
            *ecx |= 1 << 15;
        if (leaf == 7 && !(uint32_t)env->regs[R_ECX] && m->hybrid)
            *edx |= 1 << 15;
        if (leaf == 0x1a && m->hybrid)
            *eax = env_cpu(env)->cpu_index % 2 ? 0x20000001 : 0x40000001;
        if (leaf == 0xa) {
            *eax =
                m->version | m->general << 8 | 48 << 16 | (m->metrics && !m->hybrid ? 8 : 7) << 24;
            *ebx = m->missing_events;
            *ecx = m->version >= 5 ? (1 << m->fixed) - 1 : 0;
            *edx = m->fixed | 48 << 5;
        }
    } else {
        if (leaf == 0x80000001)
            *ecx |= 1 << 22 | 1 << 23 | 1 << 24 | 1 << 28;
        if (leaf == 0x80000007)
            *edx |= 1 << 14;
        if (leaf == 0x80000022 && m->version == 2)
            *eax = 1, *ebx = m->general | 16 << 10 | 4 << 16, *ecx = 1;
    }
    if (leaf == 0x80000007)
        *edx |= 1 << 8; /* invariant TSC */
}
