#include "runtime/added_values.h"

#include <errno.h>
#include <math.h>

#include "regions/mistake.h"
#include "regions/values.h"
#include "runtime/own_store.h"
#include "runtime/pause.h"
#include "store/value_names.h"

/* No sum of smaller amounts overflows. */
#define LARGEST_AMOUNT 1e200

union amount_bits {
    double amount;
    uint64_t bits;
};

/* Without arithmetic, as the program may have asked for a signal at any that involves a NaN. */
ALWAYS_INLINE bool is_summable(double amount)
{
    return (union amount_bits){amount}.bits << 1 <= (union amount_bits){LARGEST_AMOUNT}.bits << 1;
}

ALWAYS_INLINE void add_to(struct value_sum *value, double amount)
{
    if (likely(is_summable(amount))) {
        value_add(value, amount);
        value_add(value->in_thread, amount);
    } else {
        STORE(value->unknown, value->unknown + 1);
        STORE(value->in_thread->unknown, value->in_thread->unknown + 1);
    }
}

/* Lists the name. One that is past a limit gets the key of VALUE_OTHERS, and loses its amount. */
static uint64_t key_of_name(const char *text, double *amount)
{
    struct store *store = &process.own->store;
    char column[VALUE_COLUMN_SIZE];
    enum mistake limit = MISTAKE_VALUE_NAME_TOO_LONG;
    if (strnlen(text, MAX_VALUE_NAME + 1) <= MAX_VALUE_NAME) {
        uint64_t key = added_value_key(value_column_spell(column, text));
        const struct value_name *listed =
            value_names_add(store, column, layout_has_value(&process.schedule->layout, key));
        if (listed && strcmp(listed->column, column) != 0)
            mistake_report_two_spellings(listed->column, column, key);
        if (listed)
            return key;
        limit = MISTAKE_TOO_MANY_VALUES;
    }
    mistake_report_value_limit(limit,
                               limit == MISTAKE_TOO_MANY_VALUES ? MAX_VALUE_NAMES : MAX_VALUE_NAME);
    STORE(store->header->has_other_values, true);
    *amount = NAN;
    return added_value_key(VALUE_OTHERS);
}

/* For the innermost region, in a pause. `text` is NULL for a sum that is found by its key. */
static struct value_sum *make_sum(struct tree *tree, uint64_t key, const char *text)
{
    struct value_sum *value = values_allocate(tree, key);
    if (!value || !(value->in_thread = values_find_or_add(tree, &tree->values, key)))
        return NULL;
    if (text) {
        struct name_key name = name_key_of(text);
        value->name = name_find(&tree->names, &name);
        if (!value->name)
            value->name = name_add(&tree->names, tree->setting.arena, &name);
    }
    value->region = tree->current;
    values_push(&tree->current->values, value);
    return value;
}

static NOINLINE void add_to_new_sum(struct thread *thread, uint64_t key, double amount)
{
    int saved_errno = errno;
    pause_begin(thread);
    struct value_sum *value = make_sum(&thread->tree, key, NULL);
    if (value)
        add_to(value, amount);
    pause_end(thread);
    errno = saved_errno;
}

ALWAYS_INLINE void add_by_key(struct thread *thread, uint64_t key, double amount)
{
    struct value_sum *value = values_find(thread->tree.current->values, key);
    if (likely(value))
        add_to(value, amount);
    else
        add_to_new_sum(thread, key, amount);
}

void added_value_add(uint64_t key, double amount)
{
    struct thread *thread = thread_self;
    if (unlikely(!marker_is_ready(thread->marker_state)))
        return;
    thread_enter_marker(thread);
    add_by_key(thread, key, amount);
    thread_leave_marker(thread, thread->ready_state);
}

void added_value_lose(uint64_t key)
{
    added_value_add(key, NAN);
}

static void add_under_new_name(struct thread *thread, const char *text, double amount)
{
    int saved_errno = errno;
    struct tree *tree = &thread->tree;
    pause_begin(thread);
    uint64_t key = key_of_name(text, &amount);
    bool is_other = key == added_value_key(VALUE_OTHERS);
    struct value_sum *value = values_find(tree->current->values, key);
    if (!is_other || !value)
        value = make_sum(tree, key, is_other ? NULL : text);
    if (value)
        add_to(value, amount);
    pause_end(thread);
    errno = saved_errno;
}

static NOINLINE void add_slowly(const char *name, double amount, struct thread *thread)
{
    struct tree *tree = &thread->tree;
    const char *text = name_or_unnamed(name);
    struct value_sum *value = tree->current->values;
    while (value && !(value->name && *text == *name_text(value->name) &&
                      strcmp(text, name_text(value->name)) == 0))
        value = value->next;
    if (value) {
        *tree->value_guess = value;
        tree->value_guess = &value->next_guess;
        add_to(value, amount);
    } else {
        add_under_new_name(thread, text, amount);
    }
    thread_leave_marker(thread, thread->ready_state);
}

/* Handlers may interrupt one another, and the thread's arena may be in use below them. */
static void add_as_handler(struct tree *tree, struct value_sum **list, uint64_t key, double amount)
{
    struct value_sum *value = LOAD(*list);
    while (value && (value->key != key || !value->is_for_handlers))
        value = value->next;
    if (!value) {
        if (!(value = own_store_alloc(sizeof(*value)))) {
            STORE(tree->setting.rows->lacks_values, true);
            return;
        }
        *value = (struct value_sum){.key = key, .is_for_handlers = true};
        values_push(list, value);
    }
    if (!is_summable(amount)) {
        __atomic_add_fetch(&value->unknown, 1, __ATOMIC_RELAXED);
        return;
    }
    double seen = 0;
    while (!__atomic_compare_exchange(&value->sum, &seen, &(double){seen + amount}, true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

static NOINLINE void add_if_admitted(const char *name, double amount)
{
    struct thread *thread = thread_self;
    if (thread->marker_state > MARKER_ENDED) {
        int saved_errno = errno;
        struct tree *tree = &thread->tree;
        uint64_t key = key_of_name(name_or_unnamed(name), &amount);
        add_as_handler(tree, &tree->current->values, key, amount);
        add_as_handler(tree, &tree->values, key, amount);
        errno = saved_errno;
    } else if ((thread = thread_admit((uintptr_t)__builtin_dwarf_cfa()))) {
        thread_enter_marker(thread);
        add_slowly(name, amount, thread);
    }
}

/* It reads no clock and no counter, and calls nothing while the thread repeats itself. */
void region_add(const char *name, double amount)
{
    struct thread *thread = thread_self;
    uintptr_t state = thread->marker_state;
    if (unlikely(!marker_is_ready(state))) {
        add_if_admitted(name, amount);
        return;
    }
    thread_enter_marker(thread);
    struct tree *tree = &thread->tree;
    struct value_sum *value = *tree->value_guess;
    if (unlikely(!value || value->region != tree->current || !name_surely_is(value->name, name))) {
        add_slowly(name, amount, thread);
        return;
    }
    tree->value_guess = &value->next_guess;
    add_to(value, amount);
    thread_leave_marker(thread, state);
}
