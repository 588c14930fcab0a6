#include "functions/inspect/function_index.h"

#include <stdlib.h>
#include <string.h>

#include "functions/inspect/frames.h"

struct indexed_function {
    uint64_t start;
    uint64_t size;
    const char *symbol;
    bool is_local;
};

/* Of one function's names, malloc is plainer than __libc_malloc, and free than cfree. */
static int compare_functions(const void *left_item, const void *right_item)
{
    const struct indexed_function *left = left_item;
    const struct indexed_function *right = right_item;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    int order = !left->size - !right->size;
    order = order ? order : (int)strspn(left->symbol, "_") - (int)strspn(right->symbol, "_");
    order = order ? order : left->is_local - right->is_local;
    order = order ? order : (int)strcspn(left->symbol, "@") - (int)strcspn(right->symbol, "@");
    return order ? order : strcmp(left->symbol, right->symbol);
}

struct function_index function_index_build(struct arena *arena, const struct binary *binary)
{
    const struct symbol_table *table = binary_symbols(binary);
    struct indexed_function *functions = arena_alloc(arena, table->count * sizeof(*functions));
    size_t count = 0;
    for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->count;
         symbol++) {
        if (symbol_is_function(symbol))
            functions[count++] = (struct indexed_function){
                symbol->st_value, symbol->st_size, symbol_name(table, symbol),
                ELF64_ST_BIND(symbol->st_info) == STB_LOCAL};
    }
    qsort(functions, count, sizeof(*functions), compare_functions);
    struct function_index index = {binary, functions, 0};
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || functions[i].start != functions[index.count - 1].start)
            functions[index.count++] = functions[i];
    }
    return index;
}

static const struct indexed_function *last_up_to(const struct function_index *index,
                                                 uint64_t address)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index->functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &index->functions[low - 1] : NULL;
}

bool function_index_find(const struct function_index *index, uint64_t address,
                         struct function_found *found)
{
    const struct indexed_function *function = last_up_to(index, address);
    if (function && address - function->start < function->size) {
        *found = (struct function_found){function->symbol, function->start, function->size};
        return true;
    }
    /* In a stripped file the name before is another function's. Assembly may give no size. */
    if (!frames_find_start(index->binary, address, &found->start)) {
        if (!function || function->size > 0 || index->binary->full.count == 0)
            return false;
        found->start = function->start;
    }
    function = last_up_to(index, found->start);
    found->symbol = function && function->start == found->start ? function->symbol : NULL;
    found->size = found->symbol ? function->size : 0;
    return true;
}
