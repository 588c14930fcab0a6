/* The floor for anything that times a region: the CPU's clock, read at each end. */
#define TOOL_BEGIN(name) ((void)(name), read_cpu_clock())
#define TOOL_END(name) TOOL_BEGIN(name)
