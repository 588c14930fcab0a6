/* regionstat list */
#include <fnmatch.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/say.h"
#include "cli/commands/commands.h"
#include "cli/commands/explain_status.h"
#include "cli/commands/list_functions.h"
#include "cli/render/grid.h"
#include "events/cpu_model.h"
#include "events/kernel_events.h"
#include "events/native_events.h"
#include "events/presets.h"
#include "events/sysfs_events.h"
#include "events/tracepoints.h"

enum { OPTION_CPU = 256, OPTION_CPUS, OPTION_FUNCTIONS };
enum { NAME_WIDTH = 36, STATUS_WIDTH = 7, LEAST_DESCRIPTION = 12 };

/* The kernel takes tens of milliseconds to let go of each. */
enum { TRACEPOINTS_TRIED = 16 };

static const char help[] =
    "usage: regionstat list [--cpu MODEL] [PATTERN]\n"
    "       regionstat list --functions BINARY [PATTERN]\n"
    "\n"
    "Lists events, presets, metrics and sets. PATTERN is a glob for names, or text to find in\n"
    "names and descriptions; letter case does not matter. Tracepoints need a PATTERN.\n"
    "A long description is cut; 'regionstat explain' has all of it.\n"
    "\n"
    "      --cpu MODEL         list for another CPU, as skl, zen5, adl or arm_v2\n"
    "      --cpus              list the models\n"
    "      --functions BINARY  list its own and imported functions, or what -f PATTERN would pick\n"
    "\n"
    "Each is marked 'counts' (the kernel accepted it just now), 'no' (with the reason below) or\n"
    "'known' (it encodes, and was not tried). Exits with 1 if nothing matches.\n"
    "\n"
    "Examples:\n"
    "  regionstat list cache\n"
    "  regionstat list --cpu skl 'l2_rqsts.*'\n"
    "  regionstat list syscalls:sys_enter_read\n"
    "  regionstat list --functions xz 'lzma_*'\n";

struct listing {
    struct catalog catalog;
    struct terminal terminal;
    const char *pattern;
    const char *heading; /* printed before the next line */
    size_t line_count;
    const char **reasons;
    size_t reason_count;
};

static bool name_matches(const char *pattern, const char *name)
{
    return strpbrk(pattern, "*?[") ? fnmatch(pattern, name, FNM_CASEFOLD) == 0
                                   : strcasestr(name, pattern) != NULL;
}

static bool matches(const struct listing *listing, const char *name, const char *about)
{
    const char *pattern = listing->pattern;
    if (!pattern || name_matches(pattern, name))
        return true;
    /* The vendors write dots where a column has colons. */
    char *dotted = arena_strdup(listing->catalog.arena, name);
    for (char *colon = dotted; (colon = strchr(colon, ':'));)
        *colon = '.';
    return name_matches(pattern, dotted) ||
           (about && !strpbrk(pattern, "*?[") && strcasestr(about, pattern));
}

static const char *reason_mark(struct listing *listing, const char *reason)
{
    size_t at = 0;
    while (at < listing->reason_count && strcmp(listing->reasons[at], reason) != 0)
        at++;
    if (at == listing->reason_count)
        *ARENA_PUSH(listing->catalog.arena, listing->reasons, listing->reason_count) = reason;
    return arena_printf(listing->catalog.arena, "no [%zu]", at + 1);
}

/* One line each, for grep, with as much of the description as fits; `explain` has the rest. */
static void print_line(struct listing *listing, const char *name, const char *mark,
                       const char *about)
{
    if (listing->heading)
        printf("%s%s\n", listing->line_count ? "\n" : "", listing->heading);
    listing->heading = NULL;
    listing->line_count++;
    int used = printf("  %-*s %-*s", NAME_WIDTH, name, about ? STATUS_WIDTH : 0, mark);
    int room = (int)listing->terminal.width - used - 1;
    if (about && (int)strlen(about) <= room)
        printf(" %s", about);
    else if (about && room >= LEAST_DESCRIPTION)
        printf(" %.*s...", room - (int)strlen("..."), about);
    putchar('\n');
}

static void list_name(struct listing *listing, const char *name)
{
    struct status status = status_of_name(&listing->catalog, name);
    if (!matches(listing, name, status.about))
        return;
    if (status.verdict == EVENT_MISTAKEN)
        status.refusal = "it needs a further unit mask or a modifier; see 'regionstat explain'";
    print_line(listing, name,
               status.refusal               ? reason_mark(listing, status.refusal)
               : listing->catalog.cpu_model ? "known"
                                            : "counts",
               status.about);
}

static void sort_names(const char **names, size_t count)
{
    if (count > 0)
        qsort(names, count, sizeof(*names), compare_strings);
}

static void list_names(struct listing *listing, const char *heading, const char **names,
                       size_t count)
{
    listing->heading = heading;
    for (size_t i = 0; i < count; i++)
        list_name(listing, names[i]);
}

static void list_presets(struct listing *listing)
{
    static const char *const headings[] = {
        [DEFINES_EVENT] = "Presets", [DEFINES_METRIC] = "Metrics", [DEFINES_SET] = "Sets"};
    const char **names = NULL;
    size_t count = preset_names(&listing->catalog, &names);
    for (size_t kind = 0; kind < COUNT_OF(headings); kind++) {
        listing->heading = headings[kind];
        for (size_t i = 0; i < count; i++) {
            const struct definition *preset = preset_find(&listing->catalog, names[i]);
            /* Another CPU's parts of the top-down sets are of no interest. */
            bool foreign = kind != DEFINES_SET && !preset->text && !word_after(names[i], "PAPI_");
            if ((preset->kind == DEFINES_RATIO ? DEFINES_METRIC : preset->kind) == kind && !foreign)
                list_name(listing, names[i]);
        }
    }
}

static void list_tracepoints(struct listing *listing)
{
    const char **names = NULL;
    size_t count = tracepoint_names(&listing->catalog, &names);
    sort_names(names, count);
    listing->heading = "Tracepoints";
    const char *refusal = tracepoints_refusal(&listing->catalog);
    if (!listing->pattern || (refusal && strchr(listing->pattern, ':') && !listing->line_count)) {
        print_line(listing, "SUBSYSTEM:NAME", refusal ? reason_mark(listing, refusal) : "known",
                   "See: regionstat list '*:*'");
        return;
    }
    size_t matched = 0;
    for (size_t i = 0; i < count; i++) {
        if (matches(listing, names[i], NULL))
            names[matched++] = names[i];
    }
    for (size_t i = 0; i < matched; i++) {
        if (matched <= TRACEPOINTS_TRIED)
            list_name(listing, names[i]);
        else
            print_line(listing, names[i], "known", NULL);
    }
}

static void list_events(struct listing *listing)
{
    struct catalog *catalog = &listing->catalog;
    struct cpu_model cpu = catalog_cpu(catalog);
    const char **names = NULL;
    size_t count = kernel_event_names(catalog->arena, &names);
    list_names(listing, "The kernel's generic events", names, count);
    list_presets(listing);
    count = pmu_event_names(catalog, &names);
    sort_names(names, count);
    list_names(listing, "Events in sysfs", names, count);
    count = native_event_names(catalog, &names);
    list_names(listing, arena_printf(catalog->arena, "Native events of %s", cpu.description), names,
               count);
    if (!catalog->cpu_model)
        list_tracepoints(listing);
    for (size_t i = 0; i < listing->reason_count; i++) {
        fputs(i == 0 ? "\n" : "", stdout);
        terminal_paragraph(&listing->terminal, STYLE_PLAIN,
                           arena_printf(catalog->arena, "[%zu] ", i + 1), listing->reasons[i]);
    }
    if (cpu.limitation)
        terminal_paragraph(&listing->terminal, STYLE_PLAIN, "Note: ", cpu.limitation);
}

static void list_models(struct listing *listing)
{
    struct catalog *catalog = &listing->catalog;
    const struct known_cpus *cpus = known_cpus(catalog);
    for (const struct known_cpu *cpu = cpus->each; cpu < cpus->each + cpus->count; cpu++) {
        if (matches(listing, cpu->names, cpu->description) || matches(listing, cpu->name, NULL))
            print_line(listing, cpu->name, "presets", cpu->description);
    }
    const struct libpfm *libpfm = libpfm_open(catalog);
    for (size_t i = 0; i < libpfm->model_count; i++) {
        const struct libpfm_model *model = &libpfm->models[i];
        if (model->is_cpu && !known_cpu_named(catalog, model->name) &&
            matches(listing, model->name, model->description))
            print_line(listing, model->name, "libpfm4", model->description);
    }
}

int command_list(int argc, char *argv[])
{
    static const struct option options[] = {
        {"cpu", required_argument, NULL, OPTION_CPU},
        {"cpus", no_argument, NULL, OPTION_CPUS},
        {"functions", required_argument, NULL, OPTION_FUNCTIONS},
        {"help", no_argument, NULL, 'h'},
        {0}};
    static struct arena arena;
    struct listing listing = {
        .catalog = {.arena = &arena, .may_load_libraries = true, .describes = true},
        .terminal = terminal_for(stdout, 0, COLOUR_AUTO)};
    void (*list)(struct listing * listing) = list_events;
    const char *binary = NULL;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == OPTION_CPU) {
            listing.catalog.cpu_model = optarg;
        } else if (option == OPTION_CPUS) {
            list = list_models;
        } else if (option == OPTION_FUNCTIONS) {
            binary = optarg;
        } else if (option == 'h') {
            fputs(help, stdout);
            return 0;
        } else {
            command_refuse_option(option, argv);
            return EXIT_USAGE;
        }
    }
    if (argc - optind > 1) {
        SAY("list takes one pattern; put a glob in quotes");
        return EXIT_USAGE;
    }
    if (binary)
        return list_functions(binary, argv[optind]);
    if (!status_choose_cpu(&listing.catalog, environment_get(environ, "REGIONSTAT_EVENT_TABLE")))
        return EXIT_USAGE;
    listing.pattern = argv[optind];
    list(&listing);
    if (listing.line_count == 0)
        SAY("nothing matches '", listing.pattern, "'");
    return status_finish(&listing.catalog, &listing.terminal, listing.line_count == 0);
}
