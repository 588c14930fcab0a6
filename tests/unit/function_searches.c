/* The vector searches of code and of names find whatever a plain search does. */
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "functions/inspect/branch_search.h"
#include "functions/inspect/machine.h"
#include "functions/inspect/name_search.h"

enum { LARGEST = 1 << 17, ADDRESS = 0x26000, MOST_ENTRIES = 6 };

/* Between two pages that cannot be read, and against one of them. */
static uint8_t *fenced(size_t size)
{
    static uint8_t *memory;
    size_t page = (size_t)getpagesize();
    if (!memory) {
        memory = mmap(NULL, LARGEST + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(mprotect(memory + page, LARGEST, PROT_READ | PROT_WRITE) == 0);
    }
    return memory + page + (random_below(2) ? LARGEST - size : 0);
}

static void check_names(void)
{
    static const char letters[] = "abAB_1\0";
    struct arena arena = {0};
    size_t size = 1 + random_below(2000);
    char *names = (char *)fenced(size);
    uint32_t kinds = random_below(2) ? sizeof(letters) : sizeof(letters) - 2;
    for (size_t i = 0; i < size; i++)
        names[i] = (char)(i + 1 < size && random_below(100) ? letters[random_below(kinds)] : 0);
    char word[8] = {0};
    for (uint32_t left = 1 + random_below(sizeof(word) - 1); left > 0; left--)
        word[left - 1] = letters[random_below(sizeof(letters) - 2)];

    const struct symbol_table table = {.names = names, .names_size = size};
    struct name_search search = name_search_start(&arena, &table);
    name_search_add(&search, word);
    for (size_t i = 0; i < size; i++)
        CHECK(name_search_may_hold(&search, i) || !strcasestr(names + i, word));
    arena_release(&arena);
}

#if defined(__x86_64__)

static uint64_t targets[LARGEST];

static void note_branch(void *context, uint64_t from, uint64_t target)
{
    (void)context;
    targets[from - ADDRESS] = target;
}

/* Most are about as far from their target as the search's own limits, or at an end of the code. */
static size_t place_for_jump(size_t target, size_t size)
{
    size_t distance = 4096 * random_below(3) + random_below(32) - 16;
    const size_t places[] = {target + distance, target - distance, random_below(80),
                             size - 5 - random_below(8), random_below((uint32_t)size)};
    return places[random_below(COUNT_OF(places))];
}

static void check_branches(void)
{
    size_t size = 1 + random_below(random_below(4) ? LARGEST : 100);
    uint8_t *code = memset(fenced(size), 0x90, size);
    uint64_t entries[MOST_ENTRIES];
    size_t count = 0;
    for (size_t at = random_below((uint32_t)size); count < MOST_ENTRIES && at < size;
         at += random_below(2) ? 4096 - at % 4096 + 55 + random_below(16) : 5 + random_below(40000))
        entries[count++] = ADDRESS + at;
    for (int jump = 0; count > 0 && jump < 30; jump++) {
        size_t target = entries[random_below((uint32_t)count)] - ADDRESS + 1 + random_below(4);
        size_t at = place_for_jump(target, size);
        size_t length = 5 + random_below(2);
        if (at >= size || length > size - at)
            continue;
        int32_t offset = (int32_t)(target - at - length);
        code[at + length - 5] = (uint8_t)(0x80 + random_below(16));
        code[at] = length == 5 ? 0xe9 : 0x0f;
        memcpy(code + at + length - sizeof(offset), &offset, sizeof(offset));
    }

    memset(targets, 0, size * sizeof(*targets));
    const struct branch_search search = {entries, count, note_branch, NULL};
    branch_search_run(&search, code, size, ADDRESS);
    for (size_t at = 0; at < size; at++) {
        struct instruction jump;
        if ((code[at] != 0xe9 && code[at] != 0x0f) ||
            !machine_decode(code + at, size - at, ADDRESS + at, &jump))
            continue;
        for (size_t i = 0; i < count; i++)
            CHECK(jump.target - entries[i] - 1 >= 4 || targets[at] == jump.target);
    }
}

#endif

int main(void)
{
    for (int round = 0; round < 2000; round++) {
        check_names();
#if defined(__x86_64__)
        check_branches();
#endif
    }
    return 0;
}
