/* LIKWID's marker API, for --markers to take over. */
#define LIKWID_PERFMON
#include <likwid-marker.h>

#define TOOL_START() LIKWID_MARKER_INIT
#define TOOL_BEGIN(name) LIKWID_MARKER_START(name)
#define TOOL_END(name) LIKWID_MARKER_STOP(name)
