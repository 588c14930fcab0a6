/* Stands in for a program with PAPI linked in, so that --markers is tried on arm64 too. */
#include "touch.h"

static volatile int depth;

APART static int PAPI_hl_region_begin(const char *name)
{
    return depth += *name;
}

APART static int PAPI_hl_region_end(const char *name)
{
    return depth -= *name;
}

int main(void)
{
    int (*volatile begin)(const char *) = PAPI_hl_region_begin;
    int (*volatile end)(const char *) = PAPI_hl_region_end;
    for (int step = 0; step < 3; step++) {
        begin("step");
        touch(100);
        end("step");
    }
    return depth;
}
