// Constructs whose function a compiler renames, inlines or leaves by a jump.
#include <unistd.h>

namespace solver
{

template <class T> static void scale(T *values, int count)
{
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < count; i++)
        values[i] *= 2;
}

struct Grid {
    double cells[8];
    void step();
};

void Grid::step()
{
    float weights[8] = {};
    scale(cells, 8);
    scale(weights, 8);
    auto pause = [](int microseconds) {
#pragma omp parallel num_threads(2)
        usleep(microseconds);
    };
    pause(1);
}

} // namespace solver

extern "C" void last_call()
{
#pragma omp parallel num_threads(2)
    usleep(1);
}

extern "C" void run()
{
    solver::Grid grid = {};
    grid.step();
}
