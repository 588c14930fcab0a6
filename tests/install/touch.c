/* A user's program: 1,000 page faults in a region. */
#include <regionstat.h>

#include "../programs/known_work.h"

int main(void)
{
    touch_pages(1);
    REGION_BEGIN("touch");
    touch_pages(1000);
    REGION_END("touch");
}
