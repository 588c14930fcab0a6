/* A store grows as its reader expects, and no damage to it harms the reader. */
#include "../fuzz/damaged_store.h"

enum { DAMAGED_STORES = 30000, MOST_EDITS = 8, BLOCKS = 3000 };

static void blocks_read_back_through_another_mapping(void)
{
    static uint64_t *blocks[BLOCKS];
    struct store store;
    struct store_view view;
    int fd;
    CHECK(store_create(&store, &fd) && store_view_open(&view, fd));
    CHECK(ftruncate(fd, 0) != 0);
    close(fd);
    for (size_t i = 0; i < BLOCKS; i++) {
        size_t words = 1 + random_below(i % 100 == 0 ? 100000 : 100);
        blocks[i] = store_alloc(&store, words * sizeof(uint64_t));
        CHECK(blocks[i] && blocks[i][words - 1] == 0);
        blocks[i] += words - 1;
        *blocks[i] = i + 1;
    }
    for (size_t i = 0; i < BLOCKS; i++) {
        uint64_t word;
        CHECK(store_view_read(&view, blocks[i], &word, sizeof(word)));
        CHECK_EQUAL(word, i + 1);
    }
    CHECK(!store_view_read(&view, &store, &(uint64_t){0}, sizeof(uint64_t)));

    fd = memfd_create("unsealed", 0);
    CHECK(ftruncate(fd, STORE_FIRST_SEGMENT) == 0 && !store_view_open(&view, fd));
}

int main(void)
{
    blocks_read_back_through_another_mapping();
    CHECK(finish_damaged_store(NULL, 0));
    CHECK_EQUAL(sample.rows, 8);
    int refused = 0;
    for (int i = 0; i < DAMAGED_STORES; i++) {
        uint8_t edits[6 * MOST_EDITS];
        for (size_t j = 0; j < sizeof(edits); j++)
            edits[j] = (uint8_t)random_below(256);
        refused += !finish_damaged_store(edits, 6 * (size_t)(1 + random_below(MOST_EDITS)));
    }
    CHECK(refused > DAMAGED_STORES / 20);
    return 0;
}
