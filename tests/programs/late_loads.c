/* A short region that is all cache misses, which the CPU would let run on past its end marker. */
#include <regionstat.h>

#include "known_work.h"

enum { LINES = 1 << 21 };

static struct line {
    _Alignas(64) uint32_t next;
} lines[LINES];

int main(void)
{
    /* One cycle through all the lines, in an order that no prefetcher follows. */
    for (uint32_t i = 0; i < LINES; i++)
        lines[i].next = (i * 1664525 + 1013904223) % LINES;
    uint32_t at = 0;
    for (int i = 0; i < 100000; i++) {
        REGION_BEGIN("chase");
        at = lines[lines[lines[lines[at].next].next].next].next;
        __asm__ volatile("" : "+r"(at));
        REGION_END("chase");
        REGION_BEGIN("empty");
        REGION_END("empty");
    }
    return 0;
}
