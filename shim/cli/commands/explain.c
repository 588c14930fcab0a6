/* regionstat explain */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/say.h"
#include "cli/commands/commands.h"
#include "cli/commands/config_options.h"
#include "cli/commands/explain_status.h"
#include "cli/commands/explain_words.h"
#include "events/derived.h"
#include "events/name_list.h"
#include "events/socket_events.h"

enum { OPTION_CPU = FIRST_OWN_OPTION, LABEL_WIDTH = 10 };

static const char help[] =
    "usage: regionstat explain [--cpu MODEL] [-c FILE] NAME...\n"
    "\n"
    "Says what an event, preset, metric or set counts, what its modifiers do, which parts it has\n"
    "and how each is encoded.\n"
    "\n"
    "      --cpu MODEL    explain for another CPU; 'regionstat list --cpus' names them\n"
    "  -c, --config FILE  know this config's [events] and [metrics] too\n"
    "\n"
    "Exits with 1 if the CPU lacks one of the names, and with 2 for a mistake.\n"
    "\n"
    "Examples:\n"
    "  regionstat explain --cpu ivb LLC_MISSES r412e cpu/event=0x2e,umask=0x41/\n"
    "  regionstat explain --cpu nhm PAPI_L2_DCM MEM_LOAD_RETIRED:L1D_HIT:i:c=1\n"
    "  regionstat explain --cpu zen5 ls_dispatch.ld_dispatch @topdown\n";

struct explainer {
    struct catalog catalog;
    struct terminal terminal;
};

static void print_field(const struct explainer *explainer, const char *label, const char *text)
{
    if (text)
        terminal_paragraph(&explainer->terminal, STYLE_PLAIN,
                           arena_printf(explainer->catalog.arena, "  %-*s", LABEL_WIDTH, label),
                           text);
}

static const char *encoding_text(struct arena *arena, const struct raw_event *raw_event)
{
    char buffer[MAX_CORE_TYPES * 128];
    struct text text = TEXT_IN(buffer);
    raw_event_format(&text, raw_event);
    return arena_strdup(arena, text_string(&text));
}

static void explain_raw_event(struct explainer *explainer, const struct raw_event *raw_event,
                              const char *twins)
{
    struct catalog *catalog = &explainer->catalog;
    if (raw_event->source == SOURCE_ADDED)
        return;
    print_field(explainer, "counts", words_for_modes(raw_event));
    print_field(explainer, "modifiers", words_for_filter(catalog, raw_event));
    print_field(explainer, "beware", words_for_misses(catalog, raw_event));
    print_field(explainer, "encoding", encoding_text(catalog->arena, raw_event));
    print_field(explainer, "perf", words_for_perf(catalog, raw_event));
    print_field(explainer, "same as", twins);
}

static void explain_parts(struct explainer *explainer, const struct named_event *event)
{
    struct catalog *catalog = &explainer->catalog;
    struct arena *arena = catalog->arena;
    for (size_t i = 0; i < event->part_count; i++) {
        const struct event_part *part = &event->parts[i];
        const char *times =
            abs(part->factor) == 1 ? "" : arena_printf(arena, "%d * ", abs(part->factor));
        print_field(explainer, i == 0 ? "parts" : "",
                    arena_printf(arena, "%c %s%s", part->factor < 0 ? '-' : '+', times,
                                 part->raw_event.name));
        const char *perf = words_for_perf(catalog, &part->raw_event);
        const char *details[] = {catalog_resolve(catalog, part->raw_event.name).about,
                                 words_for_filter(catalog, &part->raw_event),
                                 arena_printf(arena, "%s%s%s",
                                              encoding_text(arena, &part->raw_event),
                                              perf ? "; perf: " : "", perf ? perf : "")};
        for (size_t j = 0; j < COUNT_OF(details); j++)
            print_field(explainer, arena_printf(arena, "%*s", LABEL_WIDTH + 2, ""), details[j]);
    }
}

/* NULL where this machine has none. */
static const char *boxes_text(struct catalog *catalog, const char *name)
{
    struct arena *arena = catalog->arena;
    struct socket_box *boxes = NULL;
    size_t count = socket_event_boxes(catalog, name, &boxes);
    if (count == 0)
        return NULL;
    const struct event_encoding *encoding = &boxes->encoding;
    return arena_printf(
        arena, "config=0x%" PRIx64 "%s on %s%s%s%s%s", encoding->config,
        encoding->config1 ? arena_printf(arena, " config1=0x%" PRIx64, encoding->config1) : "",
        count == 1 ? boxes->pmu
                   : arena_printf(arena, "each of the %zu boxes of %s, summed", count,
                                  socket_pmu_of_box(arena, boxes->pmu)),
        boxes->scale ? "; times " : "", boxes->scale ? boxes->scale : "",
        boxes->unit ? ", in " : "", boxes->unit ? boxes->unit : "");
}

static void explain_socket_event(struct explainer *explainer, const struct named_event *event)
{
    struct arena *arena = explainer->catalog.arena;
    print_field(explainer, "counts",
                "for a whole socket; the recorder shares it among the regions that ran there, by "
                "CPU time");
    for (size_t i = 0; i < event->part_count; i++) {
        const char *name = event->parts[i].raw_event.name;
        const char *boxes = boxes_text(&explainer->catalog, name);
        if (boxes)
            print_field(explainer, i == 0 ? "encoding" : "",
                        event->part_count > 1 ? arena_printf(arena, "%s: %s", name, boxes) : boxes);
    }
}

static void explain_event(struct explainer *explainer, const struct named_event *event)
{
    bool simple = event->part_count == 1 && event->parts[0].factor == 1;
    const char *about = event->about;
    const char *twins =
        simple ? words_for_twins(&explainer->catalog, &event->parts[0].raw_event, &about) : NULL;
    print_field(explainer, "meaning", about);
    print_field(explainer, "defined", event->formula);
    print_field(explainer, "caveat", event->caveat);
    if (event->of_socket)
        explain_socket_event(explainer, event);
    else if (simple)
        explain_raw_event(explainer, &event->parts[0].raw_event, twins);
    else
        explain_parts(explainer, event);
}

static void explain_metric(struct explainer *explainer, struct definition *definition)
{
    struct arena *arena = explainer->catalog.arena;
    print_field(explainer, "meaning", definition->about);
    print_field(explainer, "formula", definition->text);
    struct expanded_metric metric = metric_expand(&explainer->catalog, definition);
    for (size_t i = 0; definition->text && i < metric.event_count; i++) {
        const struct named_event *event = &metric.events[i];
        const char *detail = event->problem   ? event->problem
                             : event->formula ? event->formula
                                              : encoding_text(arena, &event->parts[0].raw_event);
        print_field(explainer, i == 0 ? "events" : "",
                    arena_printf(arena, "%s: %s", event->name, detail));
        print_field(explainer, arena_printf(arena, "%*s", LABEL_WIDTH + 2, ""), event->caveat);
    }
}

static enum verdict explain_name(struct explainer *explainer, const char *name);

static void explain_members(struct explainer *explainer, const struct definition *set)
{
    const char **members = NULL;
    size_t count = set_members(&explainer->catalog, set, &members);
    for (size_t i = 0; i < count; i++) {
        putchar('\n');
        explain_name(explainer, members[i]);
    }
}

static enum verdict explain_name(struct explainer *explainer, const char *name)
{
    struct catalog *catalog = &explainer->catalog;
    struct status status = status_of_name(catalog, name);
    if (status.verdict == EVENT_MISTAKEN) {
        terminal_flush(&explainer->terminal);
        SAY(status.refusal);
        return status.verdict;
    }
    struct named_event event = catalog_resolve(catalog, name);
    struct definition *definition =
        event.verdict == EVENT_MISTAKEN ? catalog_find_definition(catalog, name) : NULL;
    terminal_paragraph(&explainer->terminal, STYLE_BOLD, "",
                       definition ? definition->name : event.name);
    if (!definition)
        explain_event(explainer, &event);
    else if (definition->kind == DEFINES_SET)
        print_field(explainer, "meaning", definition->about);
    else
        explain_metric(explainer, definition);
    if (status.verdict == EVENT_UNAVAILABLE)
        print_field(explainer, "absent", status.refusal);
    else if (!catalog->cpu_model)
        print_field(explainer, "here",
                    status.refusal
                        ? arena_printf(catalog->arena, "does not count: %s", status.refusal)
                        : "counts");
    if (definition && definition->kind == DEFINES_SET)
        explain_members(explainer, definition);
    return status.verdict;
}

/* NULL if no config file is named. */
static const struct plan *read_config(struct config_options *config, struct catalog *catalog)
{
    if (!environment_get(config->environment, "REGIONSTAT_CONFIG"))
        return NULL;
    const struct plan *plan = config_options_load(config, catalog->cpu_model);
    catalog->definitions = plan->definitions;
    catalog->definition_count = plan->definition_count;
    return plan;
}

int command_explain(int argc, char *argv[])
{
    static const struct option options[] = {{"cpu", required_argument, NULL, OPTION_CPU},
                                            {"config", required_argument, NULL, 'c'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct config_options config = {.environment = environ};
    struct explainer explainer = {
        .catalog = {.arena = &config.arena, .may_load_libraries = true, .describes = true},
        .terminal = terminal_for(stdout, 0, COLOUR_AUTO)};
    for (int option; (option = getopt_long(argc, argv, ":c:h", options, NULL)) != -1;) {
        if (option == OPTION_CPU) {
            explainer.catalog.cpu_model = optarg;
        } else if (option == 'h') {
            fputs(help, stdout);
            return 0;
        } else if (!config_options_take(&config, option, argv)) {
            return EXIT_USAGE;
        }
    }
    if (optind == argc) {
        SAY("explain needs a name; 'regionstat list' shows them");
        return EXIT_USAGE;
    }
    const struct plan *plan = read_config(&config, &explainer.catalog);
    if (!status_choose_cpu(&explainer.catalog,
                           plan ? plan->event_table
                                : environment_get(config.environment, "REGIONSTAT_EVENT_TABLE")))
        return EXIT_USAGE;
    for (size_t i = 0; plan && i < plan->mistake_count; i++)
        SAY(plan->mistakes[i]);
    /* The verdicts, from best to worst, are the exit statuses. */
    enum verdict worst = plan && plan->mistake_count ? EVENT_MISTAKEN : EVENT_ENCODED;
    bool follows = false;
    for (int i = optind; i < argc; i++) {
        const char *rest = argv[i];
        for (const char *name; (name = list_next_event(&config.arena, &rest));) {
            fputs(follows ? "\n" : "", stdout);
            enum verdict verdict = explain_name(&explainer, name);
            follows = verdict != EVENT_MISTAKEN;
            worst = MAX(worst, verdict);
        }
    }
    return status_finish(&explainer.catalog, &explainer.terminal, (int)worst);
}
