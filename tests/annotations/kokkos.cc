// Kokkos's regions, and a kernel of each kind.
#include <Kokkos_Core.hpp>

#include "../functions/touch.h"

int main(int argc, char *argv[])
{
    Kokkos::ScopeGuard kokkos(argc, argv);
    Kokkos::RangePolicy<Kokkos::Serial> range(0, 10);
    int sum = 0;
    Kokkos::Profiling::pushRegion("solve");
    for (int step = 0; step < 3; step++)
        Kokkos::parallel_for("step", range, [](int) { touch(10); });
    Kokkos::parallel_reduce(
        "sum", range, [](int i, int &part) { part += i; }, sum);
    Kokkos::parallel_scan("scan", range, [](int i, int &part, bool) { part += i; });
    Kokkos::Profiling::popRegion();
    return sum != 45;
}
