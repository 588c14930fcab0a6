/* Passes every class of argument and result, and prints what arrives. */
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#if defined(__ARM_FEATURE_SVE)
#include <arm_sve.h>
#endif

#include "../programs/fresh_pages.h"
#include "apart.h"

enum { ROUNDS = 300, PAGE = 4096 };

/* As wide as the compiler's flags allow in one register. */
typedef double wide __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));

struct large {
    long words[200];
};

struct mixed {
    double real;
    long whole;
};

static volatile char *fresh_page;
static volatile long one = 1;

/* Whoever touches a fresh page has a slow end; whoever is called after that, a slow begin. */
#define DISTURB() (*fresh_page = 1, fresh_page += PAGE)

APART static long integers(long a, long b, long c, long d, long e, long f, long g, long h, long i,
                           long j)
{
    DISTURB();
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i + 23 * j;
}

APART static double reals(double a, float b, double c, double d, double e, double f, double g,
                          double h, double i)
{
    DISTURB();
    return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i;
}

APART static struct large on_stack(struct large value)
{
    DISTURB();
    for (int i = 1; i < 200; i++)
        value.words[i] += value.words[i - 1];
    return value;
}

APART static struct mixed in_pair(struct mixed value, __int128 both)
{
    DISTURB();
    return (struct mixed){value.real * 3, value.whole + (long)(both >> 64) + (long)both};
}

APART static double variadic(int count, ...)
{
    DISTURB();
    va_list rest;
    va_start(rest, count);
    double sum = 0;
    while (count--)
        sum = sum * 2 + va_arg(rest, double) + (double)va_arg(rest, long);
    va_end(rest);
    return sum;
}

APART static long double complex extended(long double real, long double imaginary)
{
    DISTURB();
    return real / 3 + I * (imaginary / 7);
}

APART static wide vectors(wide a, wide b, wide c, wide d, wide e, wide f, wide g, wide h)
{
    DISTURB();
    return a + b * 2 + c * 3 + d * 5 + e * 7 + f * 11 + g * 13 + h * 17;
}

APART static int sets_errno(void)
{
    int before = errno;
    DISTURB();
    errno = ERANGE;
    return before;
}

APART static long frugal(long value)
{
    DISTURB();
    return value + 1;
}

/* With -fipa-ra these stay in registers that the convention would let frugal() clobber. */
APART static double crowded(long seed)
{
    long a = seed * one, b = a * one + 1, c = b * one + 2, d = c * one + 3, e = d * one + 4;
    long f = e * one + 5, g = f * one + 6, h = g * one + 7, i = h * one + 8, j = i * one + 9;
    wide u = (wide){0} + (double)a, v = u * (double)one + 1, w = v * (double)one + 2;
    for (long round = 0; round < 2 * one; round++) {
        a = frugal(a);
        b += a, c ^= b, d += c, e ^= d, f += e, g ^= f, h += g, i ^= h, j += i;
        u += v, v += w, w += u;
    }
    return (double)(a + b + c + d + e + f + g + h + i + j) + (u + v + w)[sizeof(wide) / 8 - 1];
}

#if defined(__ARM_FEATURE_SVE)
APART static svfloat64_t scalable(svbool_t lanes, svfloat64_t values)
{
    DISTURB();
    return svmul_n_f64_z(lanes, values, 3);
}
#endif

static double one_round(long n)
{
    double x = (double)n / 3;
    DISTURB();
    double sum = (double)integers(n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9);
    DISTURB();
    sum += reals(x, (float)x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7);
    struct large large;
    for (int i = 0; i < 200; i++)
        large.words[i] = n + i;
    sum += (double)on_stack(large).words[199];
    struct mixed mixed = in_pair((struct mixed){x, n}, (__int128)n << 64 | (n + 5));
    sum += mixed.real + (double)mixed.whole;
    DISTURB();
    sum += variadic(4, x, n, x + 1, n + 1, x + 2, n + 2, x + 3, n + 3);
    long double complex pair = extended(x, n);
    sum += (double)(creall(pair) + 2 * cimagl(pair));
    wide v;
    for (size_t lane = 0; lane < sizeof(v) / sizeof(double); lane++)
        v[lane] = x + (double)lane;
    DISTURB();
    v = vectors(v, v + 1, v + 2, v + 3, v + 4, v + 5, v + 6, v + 7);
    for (size_t lane = 0; lane < sizeof(v) / sizeof(double); lane++)
        sum += v[lane];
#if defined(__ARM_FEATURE_SVE)
    DISTURB();
    sum += svaddv(svptrue_b64(), scalable(svwhilelt_b64(0L, 1 + n % 8), svdup_f64(x)));
#endif
    errno = EDOM;
    sum += sets_errno();
    return sum + errno + crowded(n);
}

int main(void)
{
    size_t size = (size_t)ROUNDS * 32 * PAGE;
    fresh_page = fresh_pages(size);
    feclearexcept(FE_ALL_EXCEPT);
    printf("flags %d\n", (int)frugal(one) + fetestexcept(FE_ALL_EXCEPT));
    for (long round = 0; round < ROUNDS; round++)
        printf("%a\n", one_round(round * one));
    return 0;
}
