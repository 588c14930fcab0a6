#include "cli/render/page/member_values.h"

#include <math.h>
#include <stdlib.h>

enum { DIGIT_BASE = 36 };

static int compare_members(const void *left_item, const void *right_item)
{
    const struct member *left = left_item;
    const struct member *right = right_item;
    if (left->process != right->process)
        return left->process < right->process ? -1 : 1;
    return (left->thread_index > right->thread_index) - (left->thread_index < right->thread_index);
}

struct roster roster_of(const struct profile *profile, const struct call_tree *tree)
{
    struct roster roster = {0};
    const struct spread *spread = node_spread(tree->root, profile->options.over);
    if (!spread || spread->members <= profile->repeats)
        return roster;
    for (size_t i = 0; i < spread->kept_count; i++) {
        if (spread->kept[i].measure == MEASURE_TIME)
            *ARENA_PUSH(profile->arena, roster.members, roster.count) = spread->kept[i].member;
    }
    if (roster.count > 0)
        qsort(roster.members, roster.count, sizeof(struct member), compare_members);
    return roster;
}

/* NaN for a set of folded threads. */
static amount member_number(const struct profile *profile, struct member member)
{
    if (profile->options.over == OVER_RANKS)
        return (amount)profile->processes[member.process].rank;
    return member.thread_index >= FIRST_FOLDED_INDEX ? NAN : (amount)member.thread_index;
}

void roster_add(struct json *json, const struct profile *profile, const struct call_tree *tree,
                const struct roster *roster)
{
    json_open(json, "members", '[');
    for (size_t i = 0; i < roster->count; i++) {
        const struct member member = roster->members[i];
        json_open(json, NULL, '{');
        json_string(json, "name", member_name(profile, tree, profile->options.over, member));
        json_number(json, "number", member_number(profile, member));
        json_string(json, "host", profile->processes[member.process].host);
        json_string(json, "run", profile->processes[member.process].run);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_compactly(struct text *out, double value)
{
    char digits[16];
    size_t start = sizeof(digits);
    uint64_t rest = fabs(value) < 1e19 ? (uint64_t)(fabs(value) + 0.5) : UINT64_MAX;
    do
        digits[--start] = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % DIGIT_BASE];
    while (rest /= DIGIT_BASE);
    if (value < 0)
        digits[--start] = '-';
    text_add_bytes(out, digits + start, sizeof(digits) - start);
}

void member_values_add(struct json *json, const struct spread *spread, size_t measure,
                       const struct roster *roster)
{
    if (!spread || roster->count == 0)
        return;
    bool begun = false;
    size_t next = 0;
    for (size_t i = 0; i < spread->kept_count; i++) {
        const struct member_value *kept = &spread->kept[i];
        if (kept->measure != measure)
            continue;
        const struct member *member = &roster->members[next];
        if (next == roster->count || compare_members(member, &kept->member) != 0)
            member = bsearch(&kept->member, roster->members, roster->count, sizeof(*member),
                             compare_members);
        if (!member)
            continue;
        if (!begun)
            json_key(json, "by_member");
        text_add_char(json->out, begun ? ',' : '"');
        begun = true;
        if (member != &roster->members[next]) {
            add_compactly(json->out, (double)(member - roster->members));
            text_add_char(json->out, ':');
        }
        add_compactly(json->out, kept->value);
        next = (size_t)(member - roster->members) + 1;
    }
    if (begun)
        text_add_char(json->out, '"');
}
