/* The file of samples, as its writer and its reader know it: see docs/sampling.md. */
#pragma once

enum sample_column {
    SAMPLE_PROCESS_INDEX,
    SAMPLE_THREAD_INDEX,
    SAMPLE_THREAD,
    SAMPLE_PATH,
    SAMPLE_KIND,
    SAMPLE_FUNCTION,
    SAMPLE_SYMBOL,
    SAMPLE_OBJECT,
    SAMPLE_ADDRESS,
    SAMPLE_FILE,
    SAMPLE_LINE,
    SAMPLE_INLINED,
    SAMPLE_CALL_FILE,
    SAMPLE_CALL_LINE,
    SAMPLE_SAMPLES,
    SAMPLE_PERIOD,
    SAMPLE_COLUMNS
};

static const char sample_columns[SAMPLE_COLUMNS][sizeof("process_index")] = {
    "process_index", "thread_index", "thread",  "path",  "kind", "function",
    "symbol",        "object",       "address", "file",  "line", "inlined",
    "call_file",     "call_line",    "samples", "period"};

/* What is known of the code that a sample fell in. */
enum code_kind {
    CODE_FUNCTION, /* -f takes its name */
    CODE_FRAGMENT, /* it has a name and is no function to -f: a cold part, or Go */
    CODE_UNNAMED,  /* the unwind tables have its bounds */
    CODE_JIT,
    CODE_UNKNOWN,
    CODE_KERNEL,
    CODE_REGIONSTAT,
    CODE_LOST,
    CODE_THROTTLED,
    CODE_KINDS
};

static const char code_kinds[CODE_KINDS][sizeof("regionstat")] = {
    "function", "fragment",   "unnamed", "jit",      "unknown",
    "kernel",   "regionstat", "lost",    "throttled"};
