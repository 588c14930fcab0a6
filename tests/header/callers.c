/* Markers in the kinds of function that a header's own inline functions could not serve. */
#include <regionstat.h>

inline void c99_inline(void)
{
    REGION_BEGIN("inline");
    REGION_END("inline");
}
extern void c99_inline(void);

#ifdef __x86_64__
__attribute__((target("arch=core2")))
#endif
static void
with_target(void)
{
    REGION_SCOPE("target");
}

int main(void)
{
    c99_inline();
    with_target();
    return 0;
}
