#include "cli/render/page/data.h"

#include "cli/render/hot_section.h"
#include "cli/render/json.h"
#include "cli/render/page/functions.h"
#include "cli/render/page/member_values.h"
#include "cli/render/series.h"

enum { MOST_SERIES_NUMBERS = 1000000 };

enum { LINES_OF_A_FUNCTION = 30 };

struct page {
    struct json json;
    const struct view *view;
    struct function_sums functions;
    struct series_json series;
    struct roster roster; /* of the tree being written */
};

static void add_option(struct page *page, const char *option, const char *value)
{
    json_string(&page->json, NULL,
                arena_printf(page->view->profile->arena, "--%s %s", option, value));
}

/* The options that leave something out, as they were typed. */
static void add_filters(struct page *page)
{
    const struct view_options *view = page->view->options;
    const struct merge_options *merge = &page->view->profile->options;
    struct arena *arena = page->view->profile->arena;
    json_open(&page->json, "filters", '[');
    for (size_t i = 0; i < view->program_count; i++)
        add_option(page, "program", view->programs[i]);
    for (size_t i = 0; i < merge->host_count; i++)
        add_option(page, "host", merge->hosts[i]);
    for (size_t i = 0; i < merge->rank_count; i++) {
        const struct rank_range *ranks = &merge->ranks[i];
        add_option(page, "rank",
                   ranks->first == ranks->last
                       ? arena_printf(arena, "%ld", ranks->first)
                       : arena_printf(arena, "%ld-%ld", ranks->first, ranks->last));
    }
    for (size_t i = 0; i < view->region_count; i++)
        add_option(page, "region", view->regions[i]);
    if (view->depths)
        add_option(page, "depth", arena_printf(arena, "%zu", view->depths - 1));
    if (view->min_percent > 0)
        add_option(page, "min", arena_printf(arena, "%g", view->min_percent));
    if (view->top)
        add_option(page, "top", arena_printf(arena, "%zu", view->top));
    if (view->columns)
        add_option(page, "columns", view->columns + strspn(view->columns, ","));
    json_close(&page->json, ']');
}

static void add_regions(struct page *page, const char *key, const struct profile *profile,
                        const struct call_tree *tree, const struct node *const nodes[],
                        size_t count)
{
    struct json *json = &page->json;
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        json_open(json, NULL, '{');
        json_describe_region(json, profile, nodes[i]);
        json_open(json, "values", '{');
        for (size_t j = 0; j < page->view->measure_count; j++) {
            size_t measure = page->view->measures[j];
            json_open(json, profile->measures[measure].name, '{');
            json_describe_value(json, profile, tree, nodes[i], measure, node_working_value);
            member_values_add(json, node_spread(nodes[i], profile->options.over), measure,
                              &page->roster);
            json_close(json, '}');
        }
        json_close(json, '}');
        if (profile == page->view->profile)
            series_json_add(&page->series, json, tree, nodes[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_tree(struct page *page, const struct view_tree *shown)
{
    struct json *json = &page->json;
    const struct profile *profile = page->view->profile;
    const struct call_tree *tree = shown->tree;
    json_open(json, NULL, '{');
    json_describe_tree(json, page->view, tree);
    json_number(json, "rank_count", node_counts(profile, tree->root).ranks);
    json_number(json, "path_count", tree->node_count);
    page->roster = roster_of(profile, tree);
    roster_add(json, profile, tree, &page->roster);
    add_regions(page, "regions", profile, tree, shown->nodes, shown->count);
    const struct function_list functions = function_sums_list(&page->functions, shown);
    add_regions(page, "functions", page->functions.flat, functions.tree, functions.nodes,
                functions.count);
    hot_section_add_tree_json(json, page->view, shown, LINES_OF_A_FUNCTION);
    json_flag(json, "lacks_functions", functions.is_missing);
    json_close(json, '}');
}

void print_page_data(const struct view *view, struct text *out)
{
    struct page page = {.json.out = out, .view = view, .functions.paths = view->profile};
    page.series = series_json_begin(view, MOST_SERIES_NUMBERS);
    json_open(&page.json, NULL, '{');
    json_describe_report(&page.json, view);
    add_filters(&page);
    json_open(&page.json, "groups", '[');
    for (size_t i = 0; i < view->tree_count; i++)
        add_tree(&page, &view->trees[i]);
    json_close(&page.json, ']');
    json_close(&page.json, '}');
}
