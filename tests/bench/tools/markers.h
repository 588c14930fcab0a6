/* regionstat's markers, run both with and without the shim. */
#include <regionstat.h>

#define TOOL_BEGIN(name) REGION_BEGIN(name)
#define TOOL_END(name) REGION_END(name)
