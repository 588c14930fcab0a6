/*
 * Caliper's regions: the values of its nested string attributes, which make up its own paths. Every
 * macro and binding comes down to these methods of cali::Caliper. Other attributes stay Caliper's.
 */
#include "base/common.h"
#include "functions/annotations/adapter.h"
#include "functions/annotations/pushed_names.h"
#include "functions/calls.h"

enum { CALI_TYPE_STRING = 4, CALI_ATTR_NESTED = 256, CALI_SUCCESS = 0 };

struct attribute {
    const void *node;
};

struct variant {
    uint64_t type_and_size;
    const char *text;
};

struct attribute_methods {
    int (*properties)(const struct attribute *attribute);
    int (*type)(const struct attribute *attribute);
};

/* Old releases return a status. end() has no `value`, and ignores the register. */
typedef int method(void *caliper, const struct attribute *attribute, const struct variant *value);

static bool is_region(const struct site *site, const struct attribute *attribute)
{
    const struct attribute_methods *methods = LOAD_ACQUIRE(site->context);
    return methods && methods->properties(attribute) & CALI_ATTR_NESTED &&
           methods->type(attribute) == CALI_TYPE_STRING;
}

static bool is_string(const struct variant *value)
{
    return (value->type_and_size & UINT8_MAX) == CALI_TYPE_STRING;
}

static int push(const struct attribute *attribute, const struct variant *value)
{
    regionstat_push((uintptr_t)attribute->node, value->text,
                    is_string(value) ? value->type_and_size >> 32 : 0);
    return CALI_SUCCESS;
}

static int begin(void *caliper, const struct attribute *attribute, const struct variant *value)
{
    const struct site *site = calls_diverted();
    return is_region(site, attribute) ? push(attribute, value)
                                      : ((method *)site->original)(caliper, attribute, value);
}

static int end(void *caliper, const struct attribute *attribute, const struct variant *value)
{
    const struct site *site = calls_diverted();
    if (!is_region(site, attribute))
        return ((method *)site->original)(caliper, attribute, value);
    regionstat_pop((uintptr_t)attribute->node);
    return CALI_SUCCESS;
}

static int end_named(void *caliper, const struct attribute *attribute, const struct variant *value)
{
    const struct site *site = calls_diverted();
    if (!is_region(site, attribute) || !is_string(value))
        return ((method *)site->original)(caliper, attribute, value);
    pushed_names_end((uintptr_t)attribute->node, value->text, value->type_and_size >> 32);
    return CALI_SUCCESS;
}

/* It takes the place of the innermost value. */
static int set(void *caliper, const struct attribute *attribute, const struct variant *value)
{
    const struct site *site = calls_diverted();
    if (!is_region(site, attribute))
        return ((method *)site->original)(caliper, attribute, value);
    regionstat_pop((uintptr_t)attribute->node);
    return push(attribute, value);
}

static void *find_methods(struct arena *lasting, const struct object *object)
{
    uintptr_t properties = object_function(object, "_ZNK4cali9Attribute10propertiesEv");
    uintptr_t type = object_function(object, "_ZNK4cali9Attribute4typeEv");
    if (!properties || !type)
        return NULL;
    struct attribute_methods *methods = arena_alloc(lasting, sizeof(*methods));
    methods->properties = (__typeof__(methods->properties))properties;
    methods->type = (__typeof__(methods->type))type;
    return methods;
}

#define METHOD(name) "_ZN4cali7Caliper" name "ERKNS_9AttributeE"
#define WITH_VALUE "RKNS_7VariantE"

static const struct hook hooks[] = {
    {METHOD("5begin") WITH_VALUE, SERVICE_DIVERT, (any_function *)begin},
    {METHOD("3end"), SERVICE_DIVERT, (any_function *)end},
    {METHOD("20end_with_value_check") WITH_VALUE, SERVICE_DIVERT, (any_function *)end_named},
    {METHOD("3set") WITH_VALUE, SERVICE_DIVERT, (any_function *)set},
};

const struct adapter caliper_adapter = {hooks, COUNT_OF(hooks), find_methods};
