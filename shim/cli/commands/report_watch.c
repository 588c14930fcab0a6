#include "cli/commands/report_watch.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/say.h"
#include "cli/profile/completeness.h"
#include "cli/profile/series_findings.h"
#include "cli/profile/spell.h"
#include "cli/profile/turns.h"
#include "cli/render/formats.h"
#include "cli/render/screen.h"
#include "cli/render/series.h"

#define GAP_BETWEEN_REPEATS_NS (NS_PER_SECOND / 4)

/* One reading of the results, all in an arena of its own. */
struct refresh {
    struct request request;
    struct profile *profile; /* NULL while there is no row */
    struct findings findings;
    const char *message; /* in place of the table */
    bool is_mistaken;    /* the message is about the options */
    bool run_has_ended;
};

static void refresh_load(struct refresh *refresh, const struct request *request,
                         const char *const paths[], size_t count)
{
    *refresh = (struct refresh){.request = *request};
    refresh->request.arena = (struct arena){0};
    refresh->request.merge.show_progress = false;
    const char *error = NULL;
    struct profile *profile = request_merge(&refresh->request, paths, count, &error);
    refresh->run_has_ended =
        profile && profile->result_count > 0 && !completeness_may_grow(profile);
    if (!profile || profile->tree_count == 0) {
        const char *lack = profile ? request_lacks_intervals(profile) : NULL;
        refresh->message = arena_printf(&refresh->request.arena, "Waiting for a result in %s%s%s",
                                        paths[0], lack ? ": " : "", lack ? lack : "");
        return;
    }
    refresh->profile = profile;
    findings_about_results(profile, &refresh->findings);
    findings_about_values(profile, &refresh->findings);
    findings_about_turns(profile, &refresh->request.view, &refresh->findings);
    findings_about_window(profile, &refresh->findings);
}

/* The table with the `top` largest regions of each tree, or NULL with the refresh's message set. */
static const char *refresh_table(struct refresh *refresh, size_t top, size_t *lines)
{
    struct request *request = &refresh->request;
    struct view_options options = request->view;
    options.top = top;
    struct view view;
    refresh->message = view_build(&view, refresh->profile, &options);
    refresh->is_mistaken = refresh->message != NULL;
    if (!refresh->message && view.tree_count == 0)
        refresh->message = "Waiting for a region that passes the filters";
    if (refresh->message)
        return NULL;
    view.findings = refresh->findings;
    if (view.series)
        findings_about_trends(&view, &view.findings);
    for (size_t i = 0; i < view.tree_count; i++)
        view.trees[i].past_top = 0; /* the status line says so */

    char *text = NULL;
    size_t size = 0;
    struct terminal terminal = terminal_for(stdout, request->width, request->colour);
    terminal.stream = open_memstream(&text, &size);
    if (terminal.stream) {
        (view.series ? series_print_table : print_table)(&view, &terminal);
        (void)fclose(terminal.stream);
    }
    const char *table = arena_strdup(&request->arena, text ? text : "");
    free(text);
    *lines = 0;
    for (const char *end = table; (end = strchr(end, '\n')); end++)
        ++*lines;
    return table;
}

static size_t most_regions(const struct profile *profile)
{
    size_t most = 0;
    for (size_t i = 0; i < profile->tree_count; i++)
        most = MAX(most, profile->trees[i]->node_count - 1);
    return most;
}

/* The smallest regions give way, so that the other tables and the notes stay in sight. */
static void refresh_draw(struct refresh *refresh, const struct screen *screen, double seconds)
{
    struct arena *arena = &refresh->request.arena;
    size_t regions = refresh->profile ? most_regions(refresh->profile) : 0;
    size_t wanted = refresh->request.view.top ? MIN(refresh->request.view.top, regions) : regions;
    size_t top = MAX(MIN(wanted, screen->height), 1);
    size_t lines = 0;
    const char *table = refresh->profile ? refresh_table(refresh, top, &lines) : NULL;
    while (table && lines >= screen->height && top > 1) {
        top -= MAX((lines - screen->height) * top / lines, 1);
        table = refresh_table(refresh, top, &lines);
    }
    const char *hidden = !table                    ? ""
                         : lines >= screen->height ? "; more than fits the window"
                         : top < wanted            ? "; smaller regions do not fit the window"
                                                   : "";
    screen_draw(screen, table ? table : spell_printable(arena, refresh->message),
                arena_printf(arena, "every %g s; q quits%s", seconds, hidden));
}

enum watch_ending report_watch(const struct request *request, const char *const paths[],
                               size_t count, double seconds)
{
    struct screen screen;
    int error = screen_open(&screen);
    if (error) {
        SAY("cannot watch: ", text_of_errno(error));
        return WATCH_FAILED;
    }
    struct refresh refresh = {0};
    enum screen_event event = SCREEN_TIME_IS_UP;
    bool was_running = false;
    while (event != SCREEN_QUIT) {
        arena_release(&refresh.request.arena);
        refresh_load(&refresh, request, paths, count);
        /* Between two repeats, nothing runs for a moment. */
        if (refresh.run_has_ended && was_running) {
            was_running = false;
            event = screen_wait(&screen, clock_ns(CLOCK_MONOTONIC) + GAP_BETWEEN_REPEATS_NS);
            continue;
        }
        if (refresh.run_has_ended)
            break;
        was_running = true;
        refresh_draw(&refresh, &screen, seconds);
        if (refresh.is_mistaken)
            break;
        event =
            screen_wait(&screen, clock_ns(CLOCK_MONOTONIC) + (int64_t)(seconds * NS_PER_SECOND));
    }
    screen_close(&screen);
    if (refresh.is_mistaken)
        SAY(refresh.message);
    arena_release(&refresh.request.arena);
    return refresh.is_mistaken     ? WATCH_FAILED
           : refresh.run_has_ended ? WATCH_RUN_ENDED
                                   : WATCH_QUIT;
}
