/* A library with a constructor, a local function, an ifunc and two versions of one name. */
#include "library.h"

#include "apart.h"

static volatile int calls;

APART static int library_local(int number)
{
    return number + calls++;
}

int library_plain(int number)
{
    return 2 * library_local(number);
}

static int chosen(int number)
{
    return 3 * number;
}

static int (*choose(void))(int)
{
    return chosen;
}

int library_indirect(int number) __attribute__((ifunc("choose")));

int old_version(int number);
int new_version(int number);
__asm__(".symver old_version, library_versioned@OLD");
__asm__(".symver new_version, library_versioned@@NEW");

int old_version(int number)
{
    return number + 1000;
}

int new_version(int number)
{
    return number + 2000;
}

__attribute__((constructor)) static void library_start(void)
{
    library_local(0);
}
