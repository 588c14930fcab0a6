// Caliper's regions through each of its interfaces. Prints an attribute that is no region.
#include <caliper/cali.h>
#include <stdio.h>

#include "../functions/touch.h"

static void step()
{
    CALI_CXX_MARK_FUNCTION;
    touch(100);
}

int main()
{
    CALI_MARK_BEGIN("solve");
    cali::Annotation size("size");
    size.begin("large");
    for (int count = 0; count < 3; count++)
        step();
    puts(
        static_cast<const char *>(cali_get(cali_find_attribute("size")).value.unmanaged_const_ptr));
    size.end();
    CALI_MARK_END("solve");

    cali::Annotation stage("stage", CALI_ATTR_NESTED);
    stage.set("first");
    stage.set("second");
    stage.end();
    CALI_MARK_END("stray");
}
