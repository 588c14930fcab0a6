// Scopes named by temporaries, in templates and lambdas, and left by an exception.
#include <stdexcept>
#include <string>

#pragma GCC visibility push(hidden)
#include <regionstat.h>
#pragma GCC visibility pop

template <int number> static void fail()
{
    REGION_SCOPE(("a name too long to be stored in place " + std::to_string(number)).c_str());
    throw std::runtime_error("a message that takes the memory of that name");
}

int main()
{
    try {
        REGION_SCOPE("try");
        fail<7>();
    } catch (const std::exception &) {
        [] { REGION_SCOPE("catch"); }();
    }
    REGION_BEGIN(std::string(20, 't').c_str());
    REGION_END(std::string(20, 't').c_str());
}
