/*
 * tamper HOW THEN: calls work() once, takes the patch off it, and calls it ten times more.
 * HOW is `discard` (its page is read from the file again), `hide` (it can no longer be read, and is
 * not called) or `plugin` (the same as discard, in a library that is then closed).
 */
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "apart.h"

#define OWN_PAGE __attribute__((section("own_page"), aligned(1 << 16)))

OWN_PAGE APART int work(int number)
{
    KEEP(number);
    return number * 1001 + 7;
}

OWN_PAGE APART int rest(int number)
{
    KEEP(number);
    return number * 1003 + 9;
}

int main(int argc, char *argv[])
{
    void *plugin = strcmp(argv[1], "plugin") == 0 ? dlopen("./plugin.so", RTLD_NOW) : NULL;
    int (*volatile function)(int) = plugin ? (int (*)(int))dlsym(plugin, "work") : work;
    int sum = function(1) + rest(argc);
    if (strcmp(argv[1], "hide") == 0)
        return mprotect((void *)function, 1, PROT_NONE);
    madvise((void *)function, 1, MADV_DONTNEED);
    for (int call = 0; call < 10; call++)
        sum += function(call);
    if (plugin)
        dlclose(plugin);
    return argc > 2 ? execvp(argv[2], argv + 2) : !sum;
}
