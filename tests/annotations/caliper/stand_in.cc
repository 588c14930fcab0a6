// See cali.h. To be built without optimisation, so that each method is a function.
#include <string.h>

#include "cali.h"

namespace cali
{

struct Attribute {
    Node *node;
    int properties() const;
    int type() const;
};

struct Variant {
    cali_variant_t c;
    Variant(const char *text) : c{strlen(text) << 32 | CALI_TYPE_STRING, {text}}
    {
    }
};

struct Caliper {
    void begin(const Attribute &attribute, const Variant &value);
    void set(const Attribute &attribute, const Variant &value);
    void end(const Attribute &attribute);
    void end_with_value_check(const Attribute &attribute, const Variant &value);
};

static Node region = {CALI_ATTR_NESTED, {}};
static const Node *last_begun;

int Attribute::properties() const
{
    return node->properties;
}

int Attribute::type() const
{
    return CALI_TYPE_STRING;
}

void Caliper::begin(const Attribute &attribute, const Variant &value)
{
    attribute.node->value = value.c;
    if (attribute.node != &region)
        last_begun = attribute.node;
}

void Caliper::set(const Attribute &attribute, const Variant &value)
{
    attribute.node->value = value.c;
}

void Caliper::end(const Attribute &attribute)
{
    attribute.node->value = {};
}

void Caliper::end_with_value_check(const Attribute &attribute, const Variant &)
{
    attribute.node->value = {};
}

Annotation::Annotation(const char *, int properties) : node{properties, {}}
{
}

void Annotation::begin(const char *text)
{
    Caliper().begin({&node}, text);
}

void Annotation::set(const char *text)
{
    Caliper().set({&node}, text);
}

void Annotation::end()
{
    Caliper().end({&node});
}

Function::Function(const char *name)
{
    cali_begin_region(name);
}

Function::~Function()
{
    Caliper().end({&region});
}

} // namespace cali

void cali_begin_region(const char *name)
{
    cali::Caliper().begin({&cali::region}, name);
}

void cali_end_region(const char *name)
{
    cali::Caliper().end_with_value_check({&cali::region}, name);
}

const cali::Node *cali_find_attribute(const char *)
{
    return cali::last_begun;
}

cali_variant_t cali_get(const cali::Node *attribute)
{
    return attribute->value;
}
