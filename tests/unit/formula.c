/* Formulas against C's own arithmetic, and at their limits. */
#include "../fuzz/properties.h"
#include "random_text.h"

static struct arena arena;
static const double values[] = {2, 3, 0, NAN};

static const struct formula *parsed(const char *text)
{
    const char *error = NULL;
    const struct formula *formula = formula_parse(&arena, text, find_letter, NULL, &error);
    if (!formula)
        CHECK_TEXT(error, text);
    return formula;
}

static double value_of(const char *text)
{
    return formula_evaluate(parsed(text), values);
}

static const char *error_of(const char *text)
{
    const char *error = NULL;
    CHECK(!formula_parse(&arena, text, find_letter, NULL, &error));
    return error;
}

static void test_values(void)
{
    CHECK(value_of("1 + a * b") == 7);
    CHECK(value_of("12 / a / b") == 2);
    CHECK(value_of("10 - a - b") == 5);
    CHECK(value_of("-(a - b) * --a") == 2);
    CHECK(value_of("1e3 * .5") == 500);
    CHECK(value_of("MAX(a, b) - min(a, 1)") == 2);
    CHECK(isnan(value_of("a / c")));
    CHECK(isnan(value_of("0 * d")));
    CHECK(isnan(value_of("max(a, d)")));
    CHECK(isnan(value_of("1 / (1e300 * 1e300)")));
}

static void test_sums(void)
{
    CHECK(formula_is_sum(parsed("a - 2 * (b + c) + d * 4")));
    CHECK(!formula_is_sum(parsed("a + 1")));
    CHECK(!formula_is_sum(parsed("a * b")));
    CHECK(!formula_is_sum(parsed("1 / a")));
    CHECK(!formula_is_sum(parsed("max(a, b)")));
}

static const char *nested(const char *opening, int depth)
{
    const char *text = "a";
    while (depth-- > 0)
        text = arena_printf(&arena, "%s%s)", opening, text);
    return text;
}

static void test_mistakes(void)
{
    CHECK_TEXT(error_of("a +"), "expected a name, a number or '(' at the end of the formula");
    CHECK_TEXT(error_of("a b"), "expected an operator at 'b'");
    CHECK_TEXT(error_of("1,5 * a"), "expected an operator at ',5 * a'");
    CHECK_TEXT(error_of("(a"), "expected an operator or ')' at the end of the formula");
    CHECK_TEXT(error_of("min(a)"), "expected ',' at ')'");
    CHECK_TEXT(error_of(nested("(", FORMULA_MAX_DEPTH + 1)),
               "the formula is nested more than 32 deep");
    /* The shape that keeps the most values waiting. */
    CHECK(value_of(arena_printf(&arena, "0 + 1 * %s",
                                nested("max(1, 0 + 1 * ", FORMULA_MAX_DEPTH))) == 2);
}

struct sample {
    const char *text;
    double value;
};

static struct sample random_formula(unsigned depth)
{
    if (depth == 0 || random_below(4) == 0) {
        uint32_t which = random_below(3);
        return (struct sample){arena_printf(&arena, "%c", "abc"[which]), values[which]};
    }
    struct sample left = random_formula(depth - 1);
    struct sample right = random_formula(depth - 1);
    uint32_t which = random_below(4);
    const double results[] = {left.value + right.value, left.value - right.value,
                              left.value * right.value,
                              right.value == 0 ? NAN : left.value / right.value};
    return (struct sample){arena_printf(&arena, "(%s %c%s)", left.text, "+-*/"[which], right.text),
                           results[which]};
}

static void test_random(void)
{
    static const char *const pieces[] = {"a", "b", "c", "d", "1", ".", "e", "1e308", "+",
                                         "-", "*", "/", "(", ")", ",", " ", "min(",  "\xff"};
    for (int round = 0; round < 5000; round++) {
        struct sample sample = random_formula(5);
        double value = value_of(sample.text);
        CHECK(isnan(sample.value) ? isnan(value) : value == sample.value);
        check_any_formula(&arena, random_text(&arena, pieces, COUNT_OF(pieces), 10));
        arena_release(&arena);
    }
}

int main(void)
{
    test_values();
    test_sums();
    test_mistakes();
    test_random();
    return 0;
}
