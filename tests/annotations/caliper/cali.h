// Debian and conda-forge have no Caliper. This stands in for it, with its names, constants and
// layouts.
#pragma once

#include <stdint.h>

enum { CALI_TYPE_STRING = 4, CALI_ATTR_NESTED = 256 };

struct cali_variant_t {
    uint64_t type_and_size;
    union {
        const void *unmanaged_const_ptr;
    } value;
};

namespace cali
{

struct Node {
    int properties;
    cali_variant_t value;
};

struct Annotation {
    Node node;
    Annotation(const char *name, int properties = 0);
    void begin(const char *text);
    void set(const char *text);
    void end();
};

struct Function {
    Function(const char *name);
    ~Function();
};

} // namespace cali

extern "C" {
void cali_begin_region(const char *name);
void cali_end_region(const char *name);
// It knows only the attribute that began last.
const cali::Node *cali_find_attribute(const char *name);
cali_variant_t cali_get(const cali::Node *attribute);
}

#define CALI_MARK_BEGIN cali_begin_region
#define CALI_MARK_END cali_end_region
#define CALI_CXX_MARK_FUNCTION cali::Function function(__func__)
