#include "store/value_names.h"

#include "config/result_columns.h"

const char *value_column_spell(char column[VALUE_COLUMN_SIZE], const char *name)
{
    struct text text = text_in(column, VALUE_COLUMN_SIZE);
    TEXT_ADD(&text, VALUE_PREFIX, name);
    text_string(&text);
    /* Readers trim a column's name, and take "x.self" for a part of "x". */
    const char *escaped = word_ends_with(name, " ")                         ? "\\ "
                          : same_word(column, VALUE_OTHERS)                 ? "\\()"
                          : strchr(name, '.') && result_column_suffix(name) ? "\\."
                                                                            : "\\";
    text.length = strlen(VALUE_PREFIX);
    text_add_printable(&text, name, escaped);
    return text_string(&text);
}

const struct value_name *value_names_add(struct store *store, const char *column, bool is_planned)
{
    uint64_t key = added_value_key(column);
    struct value_name *added = NULL;
    struct value_name **link = &store->header->value_names;
    for (size_t count = 0;; count++) {
        if (!LOAD_ACQUIRE(*link)) {
            size_t size = strlen(column) + 1;
            if ((count >= MAX_VALUE_NAMES && !is_planned) ||
                (!added && !(added = store_alloc(store, sizeof(*added) + size))))
                return NULL;
            added->key = key;
            added->size = size;
            memcpy(added->column, column, size);
            (void)__sync_bool_compare_and_swap(link, NULL, added);
        }
        struct value_name *name = LOAD_ACQUIRE(*link);
        if (name->key == key)
            return name;
        link = &name->next;
    }
}
