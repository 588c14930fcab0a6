#include "recorder/server/sockets/shared_column.h"

#include <errno.h>
#include <math.h>
#include <sys/param.h>

#include "events/formula.h"
#include "recorder/server/sockets/counters.h"
#include "results/format.h"

static size_t find_term(void *context, const char *text, size_t *variable, const char **error)
{
    (void)error;
    struct shared_column *column = context;
    const char *slash = strchr(text, '/');
    const char *closing = slash ? strchr(slash + 1, '/') : NULL;
    if (!closing || closing - text >= MAX_NAME_LENGTH || column->term_count == MAX_EVENT_PARTS)
        return 0;
    char name[MAX_NAME_LENGTH + 1] = "";
    memcpy(name, text, (size_t)(closing + 1 - text));
    int event = socket_counters_find(name, column->may_open);
    column->error = event < 0 ? event : column->error;
    *variable = column->term_count;
    column->terms[column->term_count++].event = event < 0 ? 0 : (size_t)event;
    return strlen(name);
}

/* The encoding of a socket's column is a formula over the names of raw events. */
void shared_column_bind(struct shared_column *column, const struct event_info *event, bool may_open)
{
    *column = (struct shared_column){.index = column->index, .may_open = may_open};
    struct arena scratch = {0};
    const char *mistake;
    const struct formula *sum =
        formula_parse(&scratch, event->encoding, find_term, column, &mistake);
    column->error = sum ? column->error : -EINVAL;
    column->is_whole_number = true;
    for (size_t i = 0; i < column->term_count && !column->error; i++) {
        double only_this[MAX_EVENT_PARTS] = {0};
        only_this[i] = 1;
        column->terms[i].factor = formula_evaluate(sum, only_this);
        column->is_whole_number &= !socket_counters_are_scaled(column->terms[i].event);
    }
    arena_release(&scratch);
}

bool event_is_shared(const struct event_info *event)
{
    return event->source && strcmp(event->source, RESULT_SOURCE_SOCKET) == 0 && event->encoding &&
           !event->reason;
}

struct count shared_column_count(const struct shared_column *column, double share)
{
    struct count count = {.coverage = 1};
    for (size_t i = 0; i < column->term_count; i++) {
        double coverage = socket_counters_coverage(column->terms[i].event);
        count.coverage = MIN(count.coverage, coverage);
    }
    count.present = count.coverage > 0;
    if (column->is_whole_number && fabs(share) < 0x1p60)
        count.value = whole_number_near(share) - whole_number_near(-share);
    else
        count.added = share;
    return count;
}

double shared_column_part(const struct shared_column *column, size_t stay)
{
    double part = 0;
    for (size_t i = 0; i < column->term_count && !column->error; i++)
        part += column->terms[i].factor * socket_counters_part(column->terms[i].event, stay);
    return part;
}
