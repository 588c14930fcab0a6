/* Calls one function from more places than the first return stubs serve, inside open calls. */
#include <execinfo.h>
#include <stdio.h>

#include "apart.h"

#define FOUR(code) code code code code
#define MANY(code) FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(code))))))

static volatile int calls;

APART void callee(void)
{
    calls++;
}

APART int depth(void)
{
    void *frames[16];
    return backtrace(frames, 16);
}

/* NOLINTNEXTLINE(readability-function-size) */
APART int caller(void)
{
    MANY(callee();)
    return depth() + calls;
}

int main(void)
{
    printf("%d\n", caller());
    return 0;
}
