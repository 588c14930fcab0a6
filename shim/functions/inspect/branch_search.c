/*
 * Every process searches all of libc, so this has to run at about the speed of memory. Nine jumps
 * in ten lead only a short way: where no entry is that near, vector code sets them aside unread.
 */
#include "functions/inspect/branch_search.h"

#include "functions/inspect/machine.h"

#if defined(__x86_64__)

#include <immintrin.h>

#include "base/common.h"
#include "functions/inspect/sieve.h"
#include "functions/inspect/x86_64_features.h"

enum { JUMP = 0xe9, TWO_BYTE = 0x0f, NEAR_BRANCH = 0x80, CONDITION = 0x0f, OFFSET_SIZE = 4 };
enum { BLOCK = 64, BLOCKS = 64, STRETCH = BLOCKS * BLOCK, SHORT_WAY = 4096, LOOKAHEAD = 2048 };

struct searcher {
    const struct branch_search *search;
    const uint8_t *code;
    uint64_t address;
    struct sieve targets;
};

/* Each gives a bit for every byte of a block that ends a jump's opcode. It reads around the block.
 */
typedef uint64_t opcode_finder(const uint8_t *block, bool far_only);

ALWAYS_INLINE uint64_t find_opcodes_sse2(const uint8_t *block, bool far_only)
{
    typedef int8_t bytes __attribute__((vector_size(16), aligned(1), may_alias));
    (void)far_only;
    uint64_t found = 0;
    for (size_t at = 0; at < BLOCK; at += sizeof(bytes)) {
        bytes before = *(const bytes *)(block + at - 1);
        bytes here = *(const bytes *)(block + at);
        bytes jumps = (here == (int8_t)JUMP) |
                      ((before == TWO_BYTE) & (here < (int8_t)(NEAR_BRANCH + CONDITION + 1)));
        found |= (uint64_t)(uint16_t)_mm_movemask_epi8((__m128i)jumps) << at;
    }
    return found;
}

__attribute__((target("avx2"))) ALWAYS_INLINE uint64_t find_opcodes_avx2(const uint8_t *block,
                                                                         bool far_only)
{
    typedef int8_t bytes __attribute__((vector_size(32), aligned(1), may_alias));
    uint64_t found = 0;
#pragma GCC unroll 2
    for (size_t at = 0; at < BLOCK; at += sizeof(bytes)) {
        bytes before = *(const bytes *)(block + at - 1);
        bytes here = *(const bytes *)(block + at);
        bytes jumps = (here == (int8_t)JUMP) |
                      ((before == TWO_BYTE) & (here < (int8_t)(NEAR_BRANCH + CONDITION + 1)));
        if (far_only) { /* a short way's offset is all sign from bit 12 up */
            bytes second = *(const bytes *)(block + at + 2);
            bytes third = *(const bytes *)(block + at + 3);
            bytes sign = *(const bytes *)(block + at + 4);
            bytes is_short =
                ((((second ^ sign) & (int8_t) - (SHORT_WAY >> 8)) | (third ^ sign)) == 0) &
                (sign == (second < 0));
            jumps &= ~is_short;
        }
        found |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)jumps) << at;
    }
    return found;
}

/* The opcode ends with byte `at`. */
ALWAYS_INLINE void try_jump(const struct searcher *searcher, size_t at)
{
    uint64_t address = searcher->address + at;
    uint64_t target =
        address + 1 + OFFSET_SIZE + (uint64_t)machine_int32_at(searcher->code + at + 1);
    if (unlikely(sieve_may_hold(&searcher->targets, target)))
        searcher->search->found(searcher->search->context, address - (searcher->code[at] != JUMP),
                                target);
}

static void search_bytes(const struct searcher *searcher, size_t start, size_t end)
{
    const uint8_t *code = searcher->code;
    for (size_t at = start; at < end; at++) {
        if (code[at] == JUMP ||
            (at > 0 && code[at - 1] == TWO_BYTE && (code[at] & ~CONDITION) == NEAR_BRANCH))
            try_jump(searcher, at);
    }
}

ALWAYS_INLINE void search_stretch(const struct searcher *searcher, size_t start,
                                  opcode_finder *find_opcodes, bool far_only)
{
    /* In two loops, as the CPU cannot predict which blocks have a jump. */
    uint64_t opcodes[BLOCKS];
    uint64_t blocks = 0;
    for (size_t i = 0; i < BLOCKS; i++) {
        const uint8_t *block = searcher->code + start + i * BLOCK;
        __builtin_prefetch(block + LOOKAHEAD);
        opcodes[i] = find_opcodes(block, far_only);
        blocks |= (uint64_t)(opcodes[i] != 0) << i;
    }
    while (blocks) {
        size_t i = (size_t)__builtin_ctzll(blocks);
        try_jump(searcher, start + i * BLOCK + (size_t)__builtin_ctzll(opcodes[i]));
        opcodes[i] &= opcodes[i] - 1;
        blocks &= blocks - (opcodes[i] == 0);
    }
}

static void search_stretch_sse2(const struct searcher *searcher, size_t start)
{
    search_stretch(searcher, start, find_opcodes_sse2, false);
}

__attribute__((target("avx2"))) static void search_stretch_avx2(const struct searcher *searcher,
                                                                size_t start, bool far_only)
{
    if (far_only)
        search_stretch(searcher, start, find_opcodes_avx2, true);
    else
        search_stretch(searcher, start, find_opcodes_avx2, false);
}

void branch_search_run(const struct branch_search *search, const uint8_t *code, size_t size,
                       uint64_t address)
{
    enum { MARGIN = SHORT_WAY + 1 + OFFSET_SIZE + MACHINE_JUMP_SIZE };
    if (size <= OFFSET_SIZE)
        return;
    struct searcher searcher = {.search = search, .code = code, .address = address};
    for (size_t i = 0; i < search->count; i++) {
        for (uint64_t offset = 1; offset < MACHINE_JUMP_SIZE; offset++)
            sieve_add(&searcher.targets, search->entries[i] + offset);
    }
    const bool has_avx2 = x86_64_features().avx2;
    const size_t end = size - OFFSET_SIZE;
    size_t at = end < BLOCK ? end : BLOCK;
    search_bytes(&searcher, 0, at);
    for (size_t next = 0; at + STRETCH <= end; at += STRETCH) {
        while (next < search->count && search->entries[next] + MARGIN < address + at)
            next++;
        bool far_only =
            next == search->count || search->entries[next] > address + at + STRETCH + MARGIN;
        if (has_avx2)
            search_stretch_avx2(&searcher, at, far_only);
        else
            search_stretch_sse2(&searcher, at);
    }
    search_bytes(&searcher, at, end);
}

#endif
