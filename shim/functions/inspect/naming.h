/* From symbols to the names that people use, and the patterns that pick among those. */
#pragma once

#include "functions/inspect/binary.h"

enum { LONGEST_NAME = 4096 };

enum symbol_role {
    ROLE_ENTRY,
    ROLE_PART,       /* the rest of a function, whose first test may have been inlined */
    ROLE_RESUMPTION, /* a C++ coroutine's body, which goes by the name of the coroutine */
    ROLE_NONE,       /* a cold part, which is no entry, or the C runtime's scaffolding */
    ROLE_OUTLINED,   /* an OpenMP construct's body */
};

/* A symbol's spellings. Large, so kept off the stack and reused. */
struct naming {
    enum symbol_role role;
    bool is_cxx;
    bool is_fortran;
    char symbol[LONGEST_NAME];    /* without a version or a clone's suffix */
    char name[LONGEST_NAME];      /* Solver<double>::step, module::procedure, dgemm_ */
    char bare[LONGEST_NAME];      /* Solver::step, procedure, dgemm */
    char signature[LONGEST_NAME]; /* with the parameters; filled in on demand */
    char clone[LONGEST_NAME];     /* norm.avx2, if the symbol has a suffix; or empty */
};

void naming_fill(struct naming *naming, const char *symbol);
const char *naming_signature(struct naming *naming);

struct pattern {
    const char *text; /* as it was typed */
    const char *glob;
    const char *library; /* NULL for any */
    const char *needle;  /* what every matching symbol contains in some letter case, or NULL */
    bool excludes;       /* it starts with ! */
    bool has_parameters;
    bool is_scoped; /* Solver::step, which matches in any namespace */
    bool program_only;
    size_t matches;
};

struct pattern pattern_parse(struct arena *arena, const char *text);
/* Its glob without parameters and template arguments, as a naming's `bare` is. */
const char *pattern_bare(struct arena *arena, const struct pattern *pattern);
/* These need the C locale. */
bool pattern_covers(const struct pattern *pattern, const struct binary *binary);
bool pattern_may_match(const struct pattern *pattern, const char *symbol);
/* The region's name if the pattern matches, or else NULL. */
const char *pattern_match(const struct pattern *pattern, struct naming *naming);
