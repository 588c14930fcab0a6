#include "results/ini_writer.h"

#include <stdlib.h>

#include "base/clock.h"
#include "results/cell.h"
#include "results/format.h"
#include "results/timestamp.h"

static void add_time(struct text *out, const char *key, int64_t ns)
{
    TEXT_ADD(out, key, " = ");
    timestamp_add(out, ns);
    text_add_char(out, '\n');
}

static void add_numbered_section(struct text *out, const char *name, size_t number)
{
    TEXT_ADD(out, "\n[", name, ".");
    text_add_unsigned(out, number);
    text_add(out, "]\n");
}

static void add_result(struct text *out, const struct subject *subject,
                       const struct result_state *state)
{
    const struct run *run = &subject->run;
    text_add(out, "[result]\n");
    cell_add_ini_number(out, "format", RESULT_FORMAT_VERSION);
    cell_add_ini_text(out, "version", REGIONSTAT_VERSION);
    cell_add_ini_text(out, "state", state->state);
    cell_add_ini_text(out, "ended", state->ended);
    cell_add_ini_number(out, "rows", state->row_count);
    cell_add_ini_text(out, "run", run->name);
    cell_add_ini_text(out, "parent_run", run->parent);
    cell_add_ini_text(out, "invocation", run->invocation);
    cell_add_ini_text(out, "repeat_of", run->repeat_of);
    cell_add_ini_text(out, "repeat", run->repeat);
    if (subject->schedule->pass != ALL_PASSES)
        cell_add_ini_number(out, "pass", (int64_t)subject->schedule->pass);
    add_time(out, "start", subject->start_ns);
    if (state->row_count >= 0)
        add_time(out, "end", clock_ns(CLOCK_REALTIME));
}

static void add_process(struct text *out, const struct subject *subject)
{
    text_add(out, "\n[process]\n");
    cell_add_ini_text(out, "program", subject->program);
    cell_add_ini_text(out, "command", subject->command);
    cell_add_ini_text(out, "host", subject->host);
    cell_add_ini_number(out, "pid", subject->pid);
    cell_add_ini_number(out, "parent_pid", subject->parent_pid);
    cell_add_ini_text(out, "cpu", subject->cpu);
    cell_add_ini_text(out, "affinity", subject->affinity);
    cell_add_ini_text(out, "kernel", subject->kernel);

    const struct launch *launch = &subject->run.launch;
    if (!launch->job_id && launch->rank < 0)
        return;
    text_add(out, "\n[job]\n");
    cell_add_ini_text(out, "id", launch->job_id);
    cell_add_ini_number(out, "rank", launch->rank);
    cell_add_ini_number(out, "ranks", launch->ranks);
}

static void add_encoding(struct text *out, const struct plan *plan, const struct plan_event *event)
{
    if (event->term_count == 0)
        return;
    text_add(out, "encoding = ");
    for (size_t i = 0; i < event->term_count; i++) {
        const struct plan_term *term = &event->terms[i];
        bool derived = event->term_count > 1 || term->factor != 1;
        text_add(out, term->factor < 0 ? (i > 0 ? " - " : "-") : (i > 0 ? " + " : ""));
        if (abs(term->factor) != 1) {
            text_add_unsigned(out, (uint64_t)abs(term->factor));
            text_add(out, " * ");
        }
        text_add(out, derived ? "(" : "");
        raw_event_format(out, &plan->raw_events[term->raw_event]);
        text_add(out, derived ? ")" : "");
    }
    text_add_char(out, '\n');
}

static void add_event(struct text *out, const struct schedule *schedule,
                      const struct plan_event *event)
{
    const char *reason = schedule_event_refusal(schedule, event);
    const char *source = event->hardware ? "hardware" : "software";
    enum event_source first = event->term_count
                                  ? schedule->plan->raw_events[event->terms[0].raw_event].source
                                  : SOURCE_POLLED;
    if (first == SOURCE_TASK_CLOCK && !event->hardware) {
        source = "clock";
    } else if (first == SOURCE_USER_FAULTS && !reason && schedule->perf_refusal) {
        source = "rusage";
        reason = schedule->perf_refusal;
    }
    cell_add_ini_text(out, "name", event->name);
    cell_add_ini_text(out, "source", source);
    add_encoding(out, schedule->plan, event);
    cell_add_ini_text(out, "reason", reason);
    cell_add_ini_text(out, "caveat", event->caveat);
}

void ini_write(struct text *out, const struct subject *subject, const struct result_state *state)
{
    const struct schedule *schedule = subject->schedule;
    const struct plan *plan = schedule->plan;
    add_result(out, subject, state);
    add_process(out, subject);
    for (size_t i = 0, number = 0; i < plan->event_count; i++) {
        if (!schedule_has_column(schedule, &plan->events[i]))
            continue;
        add_numbered_section(out, "event", number++);
        add_event(out, schedule, &plan->events[i]);
    }
    for (size_t i = 0; i < plan->metric_count; i++) {
        add_numbered_section(out, "metric", i);
        cell_add_ini_text(out, "name", plan->metrics[i].name);
        cell_add_ini_text(out, "formula", plan->metrics[i].text);
        cell_add_ini_text(out, "ratio", plan->metrics[i].is_ratio ? "yes" : NULL);
    }
    size_t omitted = 0;
    for (const struct omission *omission = LOAD_ACQUIRE(subject->omissions); omission;
         omission = LOAD_ACQUIRE(omission->next)) {
        add_numbered_section(out, "omitted", omitted++);
        cell_add_ini_text(out, "name", omission->name);
        cell_add_ini_text(out, "reason", omission->reason);
    }
    if (state->more)
        text_add(out, state->more);
}
