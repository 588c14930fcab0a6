/* Loads a library with dlopen and calls its `main`. It has no markers of its own. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
    return library ? ((int (*)(void))dlsym(library, "main"))() : 2;
}
