/* What a kill at the worst moment would lose, for writes of any length. */
#include "recorder/server/checkpoint_times.h"

#include "check.h"

#define MS (NS_PER_SECOND / 1000)
#define WEEK (7 * 86400 * NS_PER_SECOND)

/* Returns how many rounds a week has. */
static int check_losses(int64_t writing_ns, bool passes_over, bool ends_interval)
{
    int rounds = 0;
    for (struct checkpoint_round round = {0, writing_ns, passes_over}; round.begun_ns < WEEK;
         rounds++) {
        int64_t saved_ns = round.begun_ns - (passes_over ? checkpoint_least_age_ns(&round) : 0);
        round.begun_ns = MAX(checkpoint_due_ns(&round, ends_interval), round.begun_ns + writing_ns);
        int64_t killed_ns = round.begun_ns + writing_ns;
        int64_t promised_ns = MIN(killed_ns / 10, 60 * NS_PER_SECOND);
        /* No schedule does better than writing without a pause. */
        int64_t least_ns = writing_ns + MAX(writing_ns + (passes_over ? 20 * MS : 0), 100 * MS);
        CHECK(killed_ns - saved_ns <= MAX(promised_ns, least_ns) + passes_over * writing_ns / 4);
    }
    return rounds;
}

int main(void)
{
    for (int64_t writing_ns = MS / 10; writing_ns < 20 * NS_PER_SECOND; writing_ns *= 2) {
        for (int way = 0; way < 4; way++)
            check_losses(writing_ns, way & 1, way & 2);
    }
    CHECK(check_losses(MS, false, false) < WEEK / (54 * NS_PER_SECOND));
    return 0;
}
