// Throws through functions whose names need demangling.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <sys/mman.h>

#include "../programs/fresh_pages.h"
#include "apart.h"

static volatile int sink;

struct Guard {
    const char *name;
    APART ~Guard()
    {
        std::puts(name);
    }
};

namespace numeric
{
struct Solver {
    APART void step(int round);
    APART void step(double share, int round);
    APART int operator[](int index);
    APART bool operator<(const Solver &other) const;
    APART std::string name() const;
};

void Solver::step(int round)
{
    Guard guard{"step"};
    if (round % 2)
        throw std::runtime_error("odd " + std::to_string(round));
}

void Solver::step(double share, int round)
{
    sink = static_cast<int>(share) + round;
}

int Solver::operator[](int index)
{
    return sink = index;
}

bool Solver::operator<(const Solver &other) const
{
    return (sink = this < &other) != 0;
}

std::string Solver::name() const
{
    return std::to_string(sink);
}
} // namespace numeric

template <typename First, typename Second> APART static void relay(First &solver, Second round)
{
    Guard guard{"relay"};
    try {
        solver.step(round);
    } catch (const std::logic_error &) {
        std::puts("not reached");
    }
}

namespace
{
APART void rethrow(numeric::Solver &solver, int round)
{
    try {
        relay(solver, round);
    } catch (...) {
        std::puts("passing");
        throw;
    }
}
} // namespace

int main()
{
    numeric::Solver solver;
    for (int round = sink; round < 100; round++) {
        try {
            rethrow(solver, round);
        } catch (const std::exception &error) {
            std::puts(error.what());
        }
    }
    // After the last throw, and in no function but this one.
    const size_t size = size_t{5000} * 4096;
    volatile char *memory = fresh_pages(size);
    for (size_t at = 0; at < size; at += 4096)
        memory[at] = 1;
    solver.step(0.5, sink);
    std::printf("%d %d %s\n", solver[sink], solver < solver, solver.name().c_str());
}
