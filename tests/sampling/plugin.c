/* Built under two values of NAME, so that two libraries have other functions at one address. */
#ifndef NAME
#define NAME in_plugin
#endif

#include "spin.h"

void plugin_run(long rounds);

static OWN_FUNCTION void NAME(long rounds)
{
    SPIN(rounds);
}

void plugin_run(long rounds)
{
    NAME(rounds);
}
