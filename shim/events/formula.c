#include "events/formula.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/spelling.h"

/* A level of nesting waits with at most three values: max(a, b + c * (...)). */
enum { STACK_SIZE = 3 * (FORMULA_MAX_DEPTH + 1) + 1 };

enum operation { NUMBER, VARIABLE, NEGATE, ADD, SUBTRACT, MULTIPLY, DIVIDE, MINIMUM, MAXIMUM };

struct step {
    enum operation operation;
    union {
        double number;
        size_t variable;
    };
};

/* What a part of a formula amounts to. */
enum shape { CONSTANT, SUM, OTHER };

struct formula {
    struct step *steps; /* in postfix order */
    size_t step_count;
    enum shape shape;
};

struct parser {
    struct arena *arena;
    struct formula *formula;
    const char *at;
    formula_name_finder *find_name;
    void *context;
    const char *error;
    unsigned depth;
};

static enum shape parse_sum(struct parser *parser);

static void expected(struct parser *parser, const char *what)
{
    if (parser->error)
        return;
    parser->error = arena_printf(parser->arena, "expected %s at %s", what,
                                 *parser->at ? word_quoted(parser->arena, parser->at)
                                             : "the end of the formula");
}

static void emit(struct parser *parser, struct step step)
{
    struct formula *formula = parser->formula;
    if (formula->step_count < FORMULA_MAX_STEPS)
        *ARENA_PUSH(parser->arena, formula->steps, formula->step_count) = step;
    else if (!parser->error)
        parser->error = arena_printf(parser->arena, "the formula has over %d values and operators",
                                     FORMULA_MAX_STEPS);
}

static bool accept(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, BLANKS);
    const char *rest = parser->error ? NULL : word_after(parser->at, token);
    if (rest)
        parser->at = rest;
    return rest;
}

/* What follows an opening parenthesis: one operand, or the two of a function. */
static enum shape parse_nested(struct parser *parser, bool pair)
{
    if (++parser->depth > FORMULA_MAX_DEPTH) {
        parser->error = arena_printf(parser->arena, "the formula is nested more than %d deep",
                                     FORMULA_MAX_DEPTH);
        return OTHER;
    }
    enum shape shape = parse_sum(parser);
    if (pair && accept(parser, ","))
        parse_sum(parser);
    else if (pair)
        expected(parser, "','");
    if (!accept(parser, ")"))
        expected(parser, "an operator or ')'");
    parser->depth--;
    return shape;
}

static enum shape parse_number(struct parser *parser)
{
    char *end = NULL;
    /* glibc hands out the C locale without allocating. */
    double number = strtod_l(parser->at, &end, newlocale(LC_ALL_MASK, "C", NULL));
    if (end == parser->at || !isfinite(number))
        expected(parser, "a finite number");
    parser->at = end;
    emit(parser, (struct step){NUMBER, .number = number});
    return CONSTANT;
}

static enum shape parse_operand(struct parser *parser)
{
    if (accept(parser, "("))
        return parse_nested(parser, false);
    bool minimum = accept(parser, "min(");
    if (minimum || accept(parser, "max(")) {
        parse_nested(parser, true);
        emit(parser, (struct step){.operation = minimum ? MINIMUM : MAXIMUM});
        return OTHER;
    }
    if (parser->error)
        return OTHER;
    if (*parser->at && strchr(DIGITS ".", *parser->at))
        return parse_number(parser);
    size_t variable = 0;
    const char *error = NULL;
    size_t length =
        *parser->at ? parser->find_name(parser->context, parser->at, &variable, &error) : 0;
    if (length == 0) {
        parser->error = error;
        expected(parser, "a name, a number or '('");
    }
    parser->at += length;
    emit(parser, (struct step){VARIABLE, .variable = variable});
    return SUM;
}

static enum shape parse_signed(struct parser *parser)
{
    bool negative = false;
    while (accept(parser, "-"))
        negative = !negative;
    enum shape shape = parse_operand(parser);
    if (negative)
        emit(parser, (struct step){.operation = NEGATE});
    return shape;
}

static enum shape parse_product(struct parser *parser)
{
    enum shape shape = parse_signed(parser);
    for (;;) {
        bool times = accept(parser, "*");
        if (!times && !accept(parser, "/"))
            return shape;
        enum shape right = parse_signed(parser);
        emit(parser, (struct step){.operation = times ? MULTIPLY : DIVIDE});
        if (right != CONSTANT)
            shape = times && shape == CONSTANT ? right : OTHER;
    }
}

static enum shape parse_sum(struct parser *parser)
{
    enum shape shape = parse_product(parser);
    for (;;) {
        bool plus = accept(parser, "+");
        if (!plus && !accept(parser, "-"))
            return shape;
        if (parse_product(parser) != shape)
            shape = OTHER;
        emit(parser, (struct step){.operation = plus ? ADD : SUBTRACT});
    }
}

const struct formula *formula_parse(struct arena *arena, const char *text,
                                    formula_name_finder *find_name, void *context,
                                    const char **error)
{
    struct formula *formula = arena_alloc(arena, sizeof(*formula));
    struct parser parser = {
        .arena = arena, .formula = formula, .at = text, .find_name = find_name, .context = context};
    formula->shape = parse_sum(&parser);
    if (*parser.at)
        expected(&parser, "an operator");
    if (!parser.error)
        return formula;
    *error = parser.error;
    return NULL;
}

bool formula_is_sum(const struct formula *formula)
{
    return formula->shape == SUM;
}

static double combine(enum operation operation, double left, double right)
{
    if (!isfinite(left) || !isfinite(right))
        return NAN;
    switch (operation) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return left * right;
    case DIVIDE:
        /* Not divided, as the program may trap floating-point exceptions. */
        return right == 0 ? NAN : left / right;
    case MINIMUM:
        return left < right ? left : right;
    default:
        return left > right ? left : right;
    }
}

double formula_evaluate(const struct formula *formula, const double variables[])
{
    double stack[STACK_SIZE];
    double top = NAN;
    size_t height = 0;
    for (size_t i = 0; i < formula->step_count; i++) {
        const struct step *step = &formula->steps[i];
        if (step->operation == NUMBER || step->operation == VARIABLE) {
            stack[height++] = top;
            top = step->operation == NUMBER ? step->number : variables[step->variable];
        } else if (step->operation == NEGATE) {
            top = -top;
        } else if (height > 0) {
            top = combine(step->operation, stack[--height], top);
        }
    }
    return isfinite(top) ? top : NAN;
}
