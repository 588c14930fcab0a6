/* Uses every marker, as C or C++. It exits 0 if each name was evaluated as often as it should be.
 */
#include <string.h>

#include <regionstat.h>

static int evaluations;

static const char *counted(const char *name)
{
    evaluations++;
    return name;
}

static int leave_scopes_early(int round)
{
    REGION_SCOPE(__func__);
    for (int i = 0; i < 3; i++) {
        REGION_SCOPE("loop");
        if (i == round)
            return i;
    }
    return -1;
}

static void change_name_in_scope(size_t length)
{
    char name[256] = "";
    memset(name, 'n', length);
    REGION_SCOPE(name);
    name[0] = 'x';
}

int main(void)
{
    const char *only_a_name = "outer";
    REGION_BEGIN(only_a_name);
    if (leave_scopes_early(1) == 1)
        REGION_BEGIN(counted("inner"));
    else
        REGION_BEGIN("wrong");
    REGION_END(counted("inner"));
    REGION_END(only_a_name);
    change_name_in_scope(1);
    change_name_in_scope(200);
    {
        REGION_SCOPE(counted("last"));
        REGION_ADD(counted("amount"), strlen(counted("four")));
        REGION_ADD("amount", 0.5);
        REGION_ADD("amount", 0.25f);
    }
#ifdef REGIONSTAT_DISABLE
    return evaluations != 0;
#else
    return evaluations != 5;
#endif
}
