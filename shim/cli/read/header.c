#include <string.h>

#include "base/text.h"
#include "cli/read/cells.h"
#include "events/added_values.h"
#include "results/format.h"

static struct csv_column *find_column(const struct reader *reader, const char *name)
{
    size_t place = name_index_find(&reader->names, name);
    return place == NO_PLACE ? NULL : &reader->columns[place];
}

static const struct csv_column *claim_number(struct reader *reader, const char *name,
                                             const char *suffix)
{
    struct csv_column *column =
        find_column(reader, arena_join(reader->arena, STRINGS(name, suffix)));
    if (!column)
        return &absent_column;
    column->type = CELLS_NUMBER;
    return column;
}

/* Whether a column is E.self, E.coverage or one of a report's E.min, E.mean and so on. */
static bool belongs_to_another(struct reader *reader, const char *name)
{
    const char *suffix = result_column_suffix(name);
    return suffix &&
           find_column(reader, arena_strndup(reader->arena, name, (size_t)(suffix - name)));
}

/* Later results have `threads`, as has every report, and no event or metric could take that name.
 */
static bool is_result_of_format_1(const struct reader *reader)
{
    return find_column(reader, result_columns[COLUMN_TID].name) &&
           !find_column(reader, result_columns[COLUMN_THREADS].name);
}

static void claim_fields(struct reader *reader)
{
    /* There, a column with one of the newer names is the user's own event or metric. */
    bool is_old = is_result_of_format_1(reader);
    for (enum result_column field = 0; field < RESULT_COLUMN_COUNT; field++) {
        const struct column_spec *spec = &result_columns[field];
        struct csv_column *column =
            is_old && spec->first_format > 1 ? NULL : find_column(reader, spec->name);
        reader->row.fields[field] = column ? column : &absent_column;
        bool is_quantity = field >= COLUMN_CALLS && field <= COLUMN_SELF_NS;
        if (column && !is_quantity)
            column->type = spec->unit == UNIT_TEXT ? CELLS_TEXT : CELLS_NUMBER;
    }
    for (enum extra_column extra = 0; extra < EXTRA_COLUMN_COUNT; extra++) {
        struct csv_column *column = is_old ? NULL : find_column(reader, extra_columns[extra]);
        reader->row.extras[extra] = column ? column : &absent_column;
        if (column)
            column->type = extra >= FIRST_EXTRA_TEXT ? CELLS_TEXT : CELLS_NUMBER;
    }
}

static void claim_other_column(struct reader *reader, struct csv_column *column)
{
    struct record *row = &reader->row;
    if (strncasecmp(column->name, RESULT_LABEL_PREFIX, strlen(RESULT_LABEL_PREFIX)) == 0) {
        column->type = CELLS_TEXT;
        *ARENA_PUSH(reader->arena, row->labels, row->label_count) = column;
    } else if (!belongs_to_another(reader, column->name)) {
        struct quantity *quantity = ARENA_PUSH(reader->arena, row->quantities, row->quantity_count);
        quantity->total = column;
        quantity->self = claim_number(reader, column->name, RESULT_SELF_SUFFIX);
        quantity->coverage = claim_number(reader, column->name, RESULT_COVERAGE_SUFFIX);
        /* The rest are metrics, or remarks that someone added in a spreadsheet. */
        bool is_count = quantity->self->name || column == row->fields[COLUMN_CALLS] ||
                        column == row->fields[COLUMN_TIME_NS];
        column->type = is_count ? CELLS_NUMBER : CELLS_MAYBE_NUMBER;
    }
}

/* A report may have left columns out, and format 1 had no values. */
static struct quantity unlisted_value(const struct record *row)
{
    static const struct csv_column zero = {.name = "", .text = ""};
    for (size_t i = 0; i < row->quantity_count; i++) {
        if (same_word(row->quantities[i].total->name, VALUE_OTHERS))
            return row->quantities[i];
    }
    const struct csv_column *cell =
        row->fields[COLUMN_PROCESS_INDEX]->name ? &zero : &absent_column;
    return (struct quantity){cell, cell, &absent_column};
}

const char *header_take(struct reader *reader)
{
    const char *twice = NULL;
    for (size_t i = 0; i < reader->column_count; i++) {
        const char *name = reader->columns[i].name;
        if (*name && !name_index_add(&reader->names, reader->arena, name, i))
            twice = name;
    }
    claim_fields(reader);
    const struct csv_column *const *fields = reader->row.fields;
    static const enum result_column needed[] = {COLUMN_PATH, COLUMN_PROGRAM, COLUMN_CALLS,
                                                COLUMN_TIME_NS};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (fields[needed[i]]->name)
            continue;
        if (i == 0 && fields[COLUMN_REGION]->name && fields[COLUMN_THREADS]->name &&
            !fields[COLUMN_PROCESS_INDEX]->name)
            return "it has no call paths, as it was written with --flat";
        return arena_printf(reader->arena,
                            "it is not a regionstat result: its first line names no '%s' column",
                            result_columns[needed[i]].name);
    }
    if (find_column(reader, "function") && find_column(reader, "object") &&
        find_column(reader, "samples"))
        return "it has a line for each function, as it was written with --hot";
    if (find_column(reader, "series") && find_column(reader, "runs") &&
        find_column(reader, "speedup"))
        return "it has only the means of runs, as it was written with --scaling";
    if (twice)
        return arena_printf(reader->arena, "it has two columns named '%.80s'", twice);
    for (size_t i = 0; i < reader->column_count; i++) {
        struct csv_column *column = &reader->columns[i];
        /* One without a name has the row numbers that pandas and R add. */
        if (*column->name && column->type == CELLS_UNUSED)
            claim_other_column(reader, column);
    }
    reader->row.unlisted_value = unlisted_value(&reader->row);
    reader->past_header = true;
    return NULL;
}
