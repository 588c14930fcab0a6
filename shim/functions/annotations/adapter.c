#include "functions/annotations/adapter.h"

#include "runtime/marker.h"

int adapter_begin(const char *name)
{
    marker_begin(name);
    return 0;
}

int adapter_end(const char *name)
{
    marker_end(name);
    return 0;
}

int adapter_succeed(void)
{
    return 0;
}
