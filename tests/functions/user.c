/* Calls each of the library's functions 10 times: linked to it, or with -DLOADS by dlopen(). */
#include <dlfcn.h>
#include <stdio.h>

#include "apart.h"
#include "library.h"

#ifdef LOADS
/* A tail call, and the library is only on this program's own search path. */
APART static void *load(const char *name)
{
    return dlopen(name, RTLD_LAZY);
}
#define FUNCTION(name) ((int (*)(int))dlsym(library, #name))
#else
#define FUNCTION(name) name
#endif

int main(void)
{
    for (int number = 0; number < 10; number++) {
#ifdef LOADS
        void *library = load("liblibrary.so");
        if (!library)
            return puts(dlerror());
#endif
        printf("%d %d %d\n", FUNCTION(library_plain)(number), FUNCTION(library_indirect)(number),
               FUNCTION(library_versioned)(number));
#ifdef LOADS
        dlclose(library);
#endif
    }
    return 0;
}
