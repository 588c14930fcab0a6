#include "cli/launch/agreement.h"

#include <sys/param.h>

/* The common event is said to differ past both of these; less is the jitter of any program. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_COUNT 1000
/* The .ini gives the largest difference among rows with this share of the largest count. */
#define WEIGHTY_SHARE 0.01

struct difference {
    double share; /* of the largest value; negative if no row has two */
    const char *path;
    amount least_weight; /* a row with a smaller value is not considered */
};

static double note_difference(struct difference *worst, const struct bounds *bounds,
                              const char *path)
{
    if (bounds->passes < 2)
        return 0;
    double share = bounds->most > 0 ? (double)((bounds->most - bounds->least) / bounds->most) : 0;
    if (share > worst->share && bounds->most >= worst->least_weight)
        *worst = (struct difference){share, share > 0 ? path : NULL, worst->least_weight};
    return share;
}

struct exact_info agreement_find(const struct joined *joined)
{
    struct difference calls = {.share = -1};
    struct difference common = {.share = -1};
    int64_t unmatched_rows = 0;
    for (size_t i = 0; i < joined->row_count; i++)
        common.least_weight =
            MAX(common.least_weight, WEIGHTY_SHARE * joined->rows[i]->common.most);
    for (size_t i = 0; i < joined->row_count; i++) {
        struct joined_row *row = joined->rows[i];
        const char *path = row->result.cells[COLUMN_PATH].text;
        bool unmatched = row->passes < joined->pass_count;
        bool differs = note_difference(&calls, &row->calls, path) > 0;
        if (note_difference(&common, &row->common, path) > NOTABLE_SHARE)
            differs |= row->common.most - row->common.least > NOTABLE_COUNT;
        unmatched_rows += unmatched;
        row->result.notes |=
            (unmatched ? NOTE_BIT(NOTE_UNMATCHED) : 0) | (differs ? NOTE_BIT(NOTE_DIFFERS) : 0);
    }
    return (struct exact_info){
        .passes = (int64_t)joined->pass_count,
        .unmatched_rows = unmatched_rows,
        .calls_difference = calls.share,
        .calls_difference_path = calls.path,
        .common_event = common.share >= 0 ? joined->plan->raw_events[joined->common].name : NULL,
        .common_difference = common.share,
        .common_difference_path = common.path};
}

static const char *copy_of(struct arena *arena, const char *path)
{
    return path ? arena_strdup(arena, path) : NULL;
}

void agreement_add(struct arena *arena, struct exact_info *whole, const struct exact_info *part)
{
    whole->passes = part->passes;
    whole->unmatched_rows = MAX(whole->unmatched_rows, 0) + part->unmatched_rows;
    if (part->calls_difference > whole->calls_difference) {
        whole->calls_difference = part->calls_difference;
        whole->calls_difference_path = copy_of(arena, part->calls_difference_path);
    }
    if (part->common_difference > whole->common_difference) {
        whole->common_event = part->common_event;
        whole->common_difference = part->common_difference;
        whole->common_difference_path = copy_of(arena, part->common_difference_path);
    }
}
