/*
 * Reading a hardware counter from user space: all that differs between architectures.
 *
 * A thread that is moved between loading an event's index and reading that counter could fault, as
 * another kind of core may lack the counter or forbid the read. So the two steps are a restartable
 * sequence (rseq(2)), which the kernel abandons if it preempts the thread there.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/common.h"

/* A struct rseq_cs at label 3, for the code from 1 to 2, which is abandoned for 4. */
#define RSEQ_DESCRIPTOR                        \
    ".pushsection .data.rel.ro.rseq, \"aw\"\n" \
    ".balign 32\n"                             \
    "3: .long 0, 0\n"                          \
    ".quad 1f, 2f - 1f, 4f\n"                  \
    ".popsection\n"
/* The kernel jumps only to code that follows the signature which glibc registered. */
#define RSEQ_ABORT(signature, code) \
    ".pushsection .text.rseq_abort, \"ax\"\n" signature "\n4: " code "\n.popsection\n"

#if defined(__x86_64__)

#define PMU_USER_ACCESS_CONFIG1 0

/* On a CPU with one kind of core, reading a counter that has gone to another event is harmless. */
#define PMU_ALWAYS_NEEDS_RSEQ false

/*
 * `rseq_cs` is in the thread's struct rseq, or NULL if there is no need. Declines if the event is
 * on no counter, or the thread was preempted.
 */
/* NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it */
ALWAYS_INLINE bool pmu_register_read(const struct perf_event_mmap_page *page, uint64_t *rseq_cs,
                                     uint64_t *value)
{
    if (!rseq_cs) {
        uint32_t counter;
        if (unlikely(__builtin_sub_overflow(LOAD(page->index), 1, &counter)))
            return false;
        *value = __builtin_ia32_rdpmc((int)counter);
        return true;
    }
    uint64_t low;
    uint64_t high;
    bool declined;
    __asm__ volatile(RSEQ_DESCRIPTOR
                     "lea 3b(%%rip), %%rcx\n"
                     "mov %%rcx, %[rseq_cs]\n"
                     "1: mov %[index], %%ecx\n"
                     "sub $1, %%ecx\n"
                     "jc 2f\n"
                     "rdpmc\n"
                     "2:\n" RSEQ_ABORT(".byte 0x0f, 0xb9, 0x3d\n.long 0x53053053", "stc\njmp 2b")
                     : "=a"(low), "=d"(high), "=@ccc"(declined), [rseq_cs] "=m"(*rseq_cs)
                     : [index] "m"(page->index)
                     : "rcx");
    if (unlikely(declined))
        return false;
    *value = high << 32 | low;
    return true;
}

#elif defined(__aarch64__)

#define PMU_USER_ACCESS_CONFIG1 2

/* The kernel may forbid the read as soon as the event has left the PMU. */
#define PMU_ALWAYS_NEEDS_RSEQ true

/* The register is part of the instruction, so this jumps into a table. `hint 36` is `bti j`. */
#define PMU_TABLE_ENTRY(name) "hint 36\nmrs %[value], " name "\nb 2f\nnop\n"

ALWAYS_INLINE bool pmu_register_read(const struct perf_event_mmap_page *page, uint64_t *rseq_cs,
                                     uint64_t *value)
{
    uint64_t counter;
    __asm__ volatile(
        RSEQ_DESCRIPTOR
        "adrp %[value], 3b\n"
        "add %[value], %[value], :lo12:3b\n"
        "str %[value], %[rseq_cs]\n"
        "1: ldr %w[counter], %[index]\n"
        "cbz %w[counter], 2f\n"
        "adr %[value], 5f - 16\n"
        "add %[value], %[value], %[counter], lsl 4\n"
        "br %[value]\n"
        "5: .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,"
        "25,26,27,28,29,30\n" PMU_TABLE_ENTRY("pmevcntr\\n\\()_el0") ".endr\n" PMU_TABLE_ENTRY(
            "pmccntr_el0")
            PMU_TABLE_ENTRY("s3_3_c9_c4_0") /* PMICNTR_EL0, the last that there can be */
        "2:\n" RSEQ_ABORT(".balign 4\n.inst 0xd428bc00", "mov %[counter], 0\nb 2b")
        : [value] "=&r"(*value), [counter] "=&r"(counter), [rseq_cs] "=m"(*rseq_cs)
        : [index] "m"(page->index));
    return likely(counter != 0);
}

#else
#error "regionstat runs on x86-64 and arm64"
#endif
