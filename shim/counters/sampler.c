#include "counters/sampler.h"

#include <errno.h>

#include "base/file.h"
#include "base/system_call.h"
#include "base/text.h"
#include "counters/perf_event.h"
#include "counters/probe.h"
#include "counters/sample_log.h"

/* Newer than some systems' headers. */
enum { FORMAT_LOST = 1 << 4 };

#if defined(__x86_64__)
enum { REGISTER_IP = 8 };
#else
enum { REGISTER_IP = 32 };
#endif

static int open_one(const struct sampler *sampler, const struct event_encoding *encoding)
{
    const struct perf_event_attr settings = {
        .sample_freq = sampler->rate,
        .freq = 1,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                       (sampler->happens_in_kernel ? PERF_SAMPLE_REGS_USER : 0),
        .sample_regs_user = sampler->happens_in_kernel ? UINT64_C(1) << REGISTER_IP : 0,
        .read_format = sampler->counts_lost ? FORMAT_LOST : 0,
        /* Taking turns with the counters would leave out whole stretches of the program. */
        .pinned = sampler->is_hardware,
        .mmap = 1,
        .mmap2 = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = SAMPLE_CLOCK,
    };
    int fd = perf_open(encoding, &settings, -1);
    /* A pinned event that has found no counter reads as empty, and never runs. */
    uint64_t values[2];
    if (fd < 0 || !sampler->is_hardware || system_call(SYS_read, fd, values, sizeof(values)) != 0)
        return fd;
    file_close(fd);
    return -EBUSY;
}

int sampler_open(const struct sampler *sampler, int fds[MAX_CORE_TYPES])
{
    for (size_t i = 0; i < sampler->encoding_count; i++) {
        int fd = fds[i] = open_one(sampler, &sampler->encodings[i]);
        while (fd < 0 && i > 0)
            file_close(fds[--i]);
        if (fd < 0)
            return fd;
    }
    return 0;
}

bool sampler_hold_counter(const struct sampler *sampler, int fds[MAX_CORE_TYPES])
{
    return sampler->is_hardware && sampler_open(sampler, fds) == 0;
}

void sampler_close(const struct sampler *sampler, const int fds[MAX_CORE_TYPES])
{
    for (size_t i = 0; i < sampler->encoding_count; i++)
        file_close(fds[i]);
}

/* Returns 0 or an errno. */
static int try_sampler(struct sampler *sampler)
{
    int fds[MAX_CORE_TYPES];
    sampler->counts_lost = true;
    int error = -sampler_open(sampler, fds);
    if (error == EINVAL) {
        sampler->counts_lost = false;
        error = -sampler_open(sampler, fds);
    }
    if (!error)
        sampler_close(sampler, fds);
    return error;
}

static void set_kernel_mode(struct sampler *sampler, bool is_sampled)
{
    for (size_t i = 0; i < sampler->encoding_count; i++) {
        sampler->encodings[i].exclude_kernel = !is_sampled;
        sampler->encodings[i].exclude_hv = true;
    }
}

bool sampler_give_up_kernel(struct sampler *sampler, int error)
{
    if (!sampler->is_kernel_optional || (error != EACCES && error != EPERM))
        return false;
    sampler->is_kernel_optional = false;
    set_kernel_mode(sampler, false);
    return true;
}

static const char *explain(struct arena *arena, const struct sampler *sampler,
                           const struct raw_event *event, int error)
{
    if (error == EBUSY)
        return SAMPLER_IS_CROWDED_OUT;
    const char *refusal = error == EACCES && sampler->happens_in_kernel
                              ? probe_kernel_mode_refusal(arena)
                              : probe_refusal(arena, event);
    long highest_rate = probe_highest_sample_rate();
    if (refusal)
        return refusal;
    if (highest_rate > 0 && sampler->rate > highest_rate)
        return arena_printf(arena,
                            "kernel.perf_event_max_sample_rate is %ld; lower the rate, or raise "
                            "that as root",
                            highest_rate);
    if (error == EOPNOTSUPP || error == EINVAL)
        return "it can be counted, but raises no interrupt here";
    return arena_printf(arena, "the kernel refuses it (%s)", text_of_errno(error));
}

/* Gives an errno in `error` unless it can be sampled. */
static struct sampler try_choice(const struct sampled_event *choice, uint32_t rate, int *error)
{
    const struct raw_event *event = &choice->raw_event;
    struct sampler sampler = {.name = event->name,
                              .rate = rate,
                              .is_kernel_optional = choice->may_add_kernel,
                              .is_hardware = event->source == SOURCE_HARDWARE,
                              .is_clock = event->source == SOURCE_TASK_CLOCK};
    unsigned lacking = probe_lacking_core_types(event);
    for (size_t i = 0; i < event->encoding_count; i++) {
        if (!(lacking >> event->encodings[i].core_type & 1))
            sampler.encodings[sampler.encoding_count++] = event->encodings[i];
    }
    const struct event_encoding *first = &event->encodings[0];
    sampler.happens_in_kernel =
        !sampler.is_hardware && !sampler.is_clock && !first->exclude_kernel && !first->exclude_hv;
    if (choice->may_add_kernel || sampler.is_clock)
        set_kernel_mode(&sampler, choice->may_add_kernel);
    *error = sampler.encoding_count ? try_sampler(&sampler) : ENOENT;
    if (sampler_give_up_kernel(&sampler, *error))
        *error = try_sampler(&sampler);
    return sampler;
}

struct sampler sampler_choose(struct arena *arena, const struct plan_sampling *sampling,
                              const char *perf_refusal)
{
    if (sampling->choice_count == 0)
        return (struct sampler){0};
    const struct sampled_event *last = &sampling->choices[sampling->choice_count - 1];
    const char *refusal = last->unavailable ? last->unavailable : perf_refusal;
    for (const struct sampled_event *choice = sampling->choices; !refusal; choice++) {
        int error;
        struct sampler sampler = try_choice(choice, sampling->rate, &error);
        if (!error)
            return sampler;
        if (choice == last)
            refusal = explain(arena, &sampler, &choice->raw_event, error);
    }
    return (struct sampler){.name = last->raw_event.name, .refusal = refusal};
}

const char *sampler_modes(const struct sampler *sampler)
{
    const struct event_encoding *encoding = &sampler->encodings[0];
    return encoding->exclude_kernel ? "user" : encoding->exclude_user ? "kernel" : "user kernel";
}
