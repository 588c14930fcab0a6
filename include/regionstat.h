/*
 * Region markers for regionstat. Include this header; there is nothing to link or initialise.
 *
 *     REGION_BEGIN("solve");
 *     REGION_END("solve");
 *     { REGION_SCOPE("assemble"); ... }    ends with its block, however the block is left
 *     REGION_ADD("bytes", n);              adds to the innermost region's column value.bytes
 *
 * The markers record when libregionstat.so is preloaded and otherwise cost a test and a branch.
 * An argument is evaluated once, with or without regionstat, and a name need only last for the
 * call. -DREGIONSTAT_DISABLE compiles the markers away, arguments and all.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef REGIONSTAT_H
#define REGIONSTAT_H

#define REGIONSTAT_JOIN_(a, b) a##b

#if defined(REGIONSTAT_DISABLE) || !defined(__GNUC__) || !defined(__ELF__)

/* The name is not evaluated, but what it mentions does not look unused. */
#define REGION_BEGIN(name) (0 ? (void)(name) : (void)0)
#define REGION_END(name) (0 ? (void)(name) : (void)0)
#define REGION_SCOPE(name) (0 ? (void)(name) : (void)0)
#define REGION_ADD(name, amount) (0 ? ((void)(name), (void)(amount)) : (void)0)

#else

#define REGION_BEGIN(name) REGIONSTAT_MARK_(region_begin, name)
#define REGION_END(name) REGIONSTAT_MARK_(region_end, name)
#define REGION_SCOPE(name) REGIONSTAT_SCOPE_(name, __COUNTER__)
#define REGION_ADD(name, amount) REGIONSTAT_ADD_(name, amount)

/* The rest is not for direct use. */

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((__weak__, __visibility__("default"))) void region_begin(const char *name);
__attribute__((__weak__, __visibility__("default"))) void region_end(const char *name);
__attribute__((__weak__, __visibility__("default"))) void region_add(const char *name,
                                                                     double amount);

/*
 * In position-dependent code a compiler takes a weak function's address as a constant, which the
 * linker fixes at 0 for good. Loading it from the GOT leaves it to the dynamic linker. __PIC__ is
 * no guide, since link-time optimisation can turn PIC objects into position-dependent code.
 */
#if defined(__x86_64__) && defined(__LP64__)
#define REGIONSTAT_LOAD_(pointer, symbol)                                             \
    __asm__(".weak " #symbol "\n\t"                                                   \
            "{movq " #symbol "@GOTPCREL(%%rip), %0|mov %0, QWORD PTR [rip + " #symbol \
            "@GOTPCREL]}"                                                             \
            : "=r"(pointer))
#elif defined(__aarch64__) && defined(__LP64__)
#define REGIONSTAT_LOAD_(pointer, symbol)         \
    __asm__(".weak " #symbol "\n\t"               \
            "adrp %0, :got:" #symbol "\n\t"       \
            "ldr %0, [%0, :got_lo12:" #symbol "]" \
            : "=r"(pointer))
#else
#define REGIONSTAT_LOAD_(pointer, symbol) ((pointer) = (symbol))
#endif

typedef void (*regionstat_marker_)(const char *name);
typedef void (*regionstat_adder_)(const char *name, double amount);

#ifdef __clang__
/* Control-flow integrity would refuse a call into a library that the linker never saw. */
#define REGIONSTAT_UNCHECKED_                                           \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__, \
                                     __no_instrument_function__, __no_sanitize__("cfi-icall")))

REGIONSTAT_UNCHECKED_ void regionstat_call_(regionstat_marker_ marker, const char *name)
{
    marker(name);
}

REGIONSTAT_UNCHECKED_ void regionstat_call_adder_(regionstat_adder_ adder, const char *name,
                                                  double amount)
{
    adder(name, amount);
}
#else
#define regionstat_call_(marker, name) marker(name)
#define regionstat_call_adder_(adder, name, amount) adder(name, amount)
#endif

/* A cast, so that no type of amount draws a warning. */
#ifdef __cplusplus
#define regionstat_double_(amount) static_cast<double>(amount)
#else
#define regionstat_double_(amount) ((double)+(amount))
#endif

/* Unlike a function, this is quick at -O0 and fits callers that are `inline` or have a target. */
#define REGIONSTAT_MARK_(symbol, name)                                                       \
    __extension__({                                                                          \
        regionstat_marker_ regionstat_found_;                                                \
        REGIONSTAT_LOAD_(regionstat_found_, symbol);                                         \
        __builtin_expect(!!regionstat_found_, 0) ? regionstat_call_(regionstat_found_, name) \
                                                 : (void)(name);                             \
    })

#define REGIONSTAT_ADD_(name, amount)                                                     \
    __extension__({                                                                       \
        regionstat_adder_ regionstat_found_;                                              \
        REGIONSTAT_LOAD_(regionstat_found_, region_add);                                  \
        __builtin_expect(!!regionstat_found_, 0)                                          \
            ? regionstat_call_adder_(regionstat_found_, name, regionstat_double_(amount)) \
            : ((void)(name), (void)regionstat_double_(amount));                           \
    })

#define REGIONSTAT_INLINE_ static __inline__ __attribute__((__no_instrument_function__))

/*
 * A scope ends by its name's text, which may be gone by then: a temporary std::string, a reused
 * buffer. So it keeps a copy of any name but a literal, on the stack or, if long, on the heap.
 */
enum { regionstat_short_name_ = 96 };

struct regionstat_scope_ {
    const char *name;
    void *allocated;
};

REGIONSTAT_INLINE_ struct regionstat_scope_ regionstat_enter_(const char *name, int is_literal,
                                                              char *short_name)
{
    struct regionstat_scope_ scope;
    regionstat_marker_ begin;
    REGIONSTAT_LOAD_(begin, region_begin);
    __builtin_memset(&scope, 0, sizeof scope);
    scope.name = name;
    if (!is_literal && name && begin) {
        __SIZE_TYPE__ size = __builtin_strlen(name) + 1;
        void *copy = short_name;
        if (size > regionstat_short_name_)
            copy = scope.allocated = __builtin_malloc(size);
        if (copy)
#ifdef __cplusplus
            scope.name = static_cast<char *>(__builtin_memcpy(copy, name, size));
#else
            scope.name = (char *)__builtin_memcpy(copy, name, size);
#endif
    }
    REGION_BEGIN(scope.name);
    return scope;
}

REGIONSTAT_INLINE_ void regionstat_leave_(const struct regionstat_scope_ *scope)
{
    REGION_END(scope->name);
    if (scope->allocated)
        __builtin_free(scope->allocated);
}

#define REGIONSTAT_SCOPE_(name, id)                                                      \
    char REGIONSTAT_JOIN_(regionstat_name_, id)[regionstat_short_name_];                 \
    const struct regionstat_scope_ REGIONSTAT_JOIN_(regionstat_scope_, id)               \
        __attribute__((__cleanup__(regionstat_leave_), __unused__)) = regionstat_enter_( \
            name, __builtin_constant_p(name), REGIONSTAT_JOIN_(regionstat_name_, id))

#ifdef __cplusplus
}
#endif

#endif
#endif
