#include "counters/group.h"

#include <stddef.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/sandbox.h"
#include "base/system_call.h"
#include "counters/pmu_register.h"

void (*group_opened)(const struct group *group);

static const struct perf_event_mmap_page no_page;

int group_open_events(const struct schedule_group *spec, bool pinned, int fds[])
{
    /* A lone event is cheaper to read without the group format. */
    bool lone = spec->size == 1;
    struct perf_event_attr settings = {
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                       (lone ? 0 : PERF_FORMAT_GROUP),
        .config1 = (uint64_t)spec->hardware * PMU_USER_ACCESS_CONFIG1,
    };
    for (size_t i = 0; i < spec->size; i++) {
        settings.disabled = i == 0 && !lone;
        settings.pinned = i == 0 && pinned;
        settings.context_switch = spec->members[i].records_switches;
        int fd = perf_open(&spec->members[i].encoding, &settings, i == 0 ? -1 : fds[0]);
        if (fd < 0) {
            while (i > 0)
                file_close(fds[--i]);
            return fd;
        }
        fds[i] = fd;
    }
    if (spec->size > 1)
        perf_control(fds[0], PERF_EVENT_IOC_ENABLE, 0);
    return 0;
}

bool group_read_events(int leader_fd, size_t size, struct group_reading *reading)
{
    size_t length = offsetof(struct group_reading, values) + (size > 1) * size * sizeof(uint64_t);
    if (system_call(SYS_read, leader_fd, reading, length) != (long)length)
        return false;
    if (size == 1)
        reading->values[0] = reading->size;
    return true;
}

bool group_open(struct group *group, const uint64_t counted[])
{
    const struct schedule_group *spec = group->spec;
    int fds[MAX_GROUP_SIZE];
    if (group_open_events(spec, spec->is_pinned, fds) < 0)
        return false;
    for (size_t own = GROUP_RUNNING_NS; spec->hardware && own <= GROUP_MISSED_NS; own++)
        STORE(group->bases[spec->first_slot + own], counted[spec->first_slot + own]);
    bool adopted = true;
    for (size_t i = 0; i < spec->size; i++) {
        size_t slot = spec->members[i].slot;
        STORE(group->bases[slot], counted[slot]);
        adopted &= descriptor_adopt(&group->members[i].descriptor, fds[i]);
    }
    if (!adopted) {
        group_close(group);
        return false;
    }
    STORE(group->shared_leader->fd, group->members[0].descriptor.fd);
    STORE_RELEASE(group->shared_leader->id, group->members[0].descriptor.id);
    if (LOAD(group_opened))
        LOAD(group_opened)(group);
    return true;
}

bool group_is_open(const struct group *group)
{
    return LOAD(group->members[0].descriptor.id) != 0;
}

bool group_read_leader(const struct descriptor *leader, const struct layout_group *layout,
                       struct tally tally, struct group_reading *reading)
{
    if (descriptor_is_ours(leader) && group_read_events(leader->fd, layout->size, reading))
        return true;
    tally_add(tally, sandbox_is_entered() ? SLOT_GROUPS_FORBIDDEN : layout->first_slot + GROUP_LOST,
              1);
    return false;
}

bool group_read(const struct group *group, struct tally tally, struct group_reading *reading)
{
    return group_read_leader(&group->members[0].descriptor, group->layout, tally, reading);
}

bool group_was_closed(const struct group *group)
{
    return group_is_open(group) && !sandbox_is_entered();
}

void group_take_counts(const struct layout_group *layout, const uint64_t bases[],
                       struct tally tally, const struct group_reading *reading)
{
    for (size_t i = 0; i < layout->size; i++)
        tally_advance(tally, layout->slots[i], bases[layout->slots[i]] + reading->values[i]);
}

void group_take_times(const struct layout_group *layout, const uint64_t bases[], struct tally tally,
                      const struct group_reading *reading)
{
    size_t running = layout->first_slot + GROUP_RUNNING_NS;
    size_t missed = layout->first_slot + GROUP_MISSED_NS;
    tally_advance(tally, running, bases[running] + reading->running_ns);
    tally_advance(tally, missed, bases[missed] + reading->enabled_ns - reading->running_ns);
}

void group_enable(const struct group *group, bool enable)
{
    const struct descriptor *leader = &group->members[0].descriptor;
    if (!descriptor_is_ours(leader))
        return;
    /* Members follow their leader, unless they were disabled one by one. */
    if (enable)
        perf_control(leader->fd, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP);
    else
        perf_control(leader->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void group_unmap(struct group *group)
{
    group->is_mapped = false;
    group->leader_page = &no_page;
    group->lock = STALE_LOCK;
    for (size_t i = 0; i < group->spec->size; i++) {
        struct group_member *member = &group->members[i];
        const struct perf_event_mmap_page *page = member->page;
        STORE(member->page, &no_page);
        if (page && page != &no_page)
            perf_unmap(page, 1);
    }
}

bool group_map_member(struct group *group, size_t seat)
{
    struct group_member *member = &group->members[seat];
    const struct perf_event_mmap_page *page =
        descriptor_is_ours(&member->descriptor) ? perf_map(member->descriptor.fd, 1) : NULL;
    if (!page)
        return false;
    member->page = page;
    group->width.sign_bit = UINT64_C(1) << (page->pmc_width - 1U) % 64;
    group->width.mask = 2 * group->width.sign_bit - 1;
    member->base = group->bases[group->leader_slot + seat] - group->width.sign_bit;
    return page->cap_user_rdpmc && page->pmc_width == group->members[0].page->pmc_width;
}

bool group_map(struct group *group)
{
    for (size_t i = 0; i < group->spec->size; i++) {
        if (!group_map_member(group, i)) {
            group_unmap(group);
            return false;
        }
    }
    for (size_t i = 1; i < group->spec->size; i++)
        descriptor_close(&group->members[i].descriptor);
    /* A page that is mapped after a read() has an offset that is wrong until the event restarts. */
    group_enable(group, false);
    group_enable(group, true);
    group->leader_page = group->members[0].page;
    group->is_mapped = true;
    return true;
}

void group_close(struct group *group)
{
    /* The leader first: a reader in another thread must not see a group that lost members. */
    STORE(group->shared_leader->id, 0);
    for (size_t i = 0; i < group->spec->size; i++)
        descriptor_close(&group->members[i].descriptor);
    group_unmap(group);
}
