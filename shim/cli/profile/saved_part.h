/* The part of a run that a report's CSV holds, after --rank, --host, --from or --to. */
#pragma once

struct profile;

/* Each is NULL for the whole. */
struct saved_part {
    const char *processes; /* "--rank 0,8-15" */
    const char *time;      /* "from 2.00 s to 9.50 s" */
};

/* Of a CSV that is written from this profile. */
struct saved_part saved_part_of(const struct profile *profile);
/* Takes in what one CSV says of itself. The texts are copied. */
void saved_part_learn(struct profile *profile, struct saved_part part);
/* Why what was left out of a side's CSV could decide a gate, or NULL. */
const char *saved_part_doubt(const struct profile *own, const struct profile *other);
