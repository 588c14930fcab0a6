#include "cli/render/stacks.h"

amount stacks_own_value(const struct profile *profile, const struct node *node, size_t measure,
                        const bool shown[])
{
    bool nests = measure_has_self(profile->measures, measure);
    amount value = node_working_value(profile, node, (struct column_ref){measure, nests}).number;
    for (const struct node *child = node->first_child; nests && child;
         child = child->next_sibling) {
        const struct column_ref whole = {measure, profile->options.flat};
        amount hidden = shown[child->order] ? 0 : node_value(profile, child, whole).number;
        if (hidden > 0 || (hidden < 0 && profile->measures[measure].is_value))
            value += hidden;
    }
    return value;
}
