#include "functions/openmp/team.h"

#include <limits.h>
#include <sys/param.h>

#include "base/clock.h"
#include "functions/calls.h"
#include "runtime/marker.h"
#include "runtime/thread.h"

enum { MOST_ALONE = 6 };

/* A thread is a worker in one team at most, and the starter of any within that. */
static THREAD_LOCAL struct {
    struct member as_worker;
    struct member *innermost;
    /* The constructs that it runs without a team. Recursion repeats the last. */
    struct {
        const struct construct *construct;
        size_t repeats;
    } alone[MOST_ALONE];
    size_t alone_count;
    size_t alone_unseen; /* within those, past the limit */
} self;

static bool has_unseen_teams;

void teams_expect_unseen(void)
{
    STORE(has_unseen_teams, true);
}

/* NULL in a thread that is not measured. */
static struct region *current_row(void)
{
    return marker_is_ready(thread_self->marker_state) ? thread_self->tree.current : NULL;
}

static size_t open_depth(void)
{
    const struct region *row = current_row();
    return row ? row->depth : 0;
}

static bool is_open(uint64_t name_hash)
{
    return current_row() && name_is_open(name_find_by_hash(&thread_self->tree.names, name_hash));
}

/* Returns NULL if the begin got no row of its own. */
static struct region *begin_row(const char *name)
{
    const struct region *outer = current_row();
    region_begin(name);
    struct region *row = current_row();
    return row && row != outer && row->parent ? row : NULL;
}

/* The same, but it adds no call, not even to a row of that name that is open. */
static struct region *resume_row(const char *text)
{
    struct region *row = begin_row(text);
    if (row) {
        region_take_back_call(row);
    } else if (current_row()) {
        struct name_key key = name_key_of(text);
        const struct name *name = name_find(&thread_self->tree.names, &key);
        if (name_is_open(name))
            region_take_back_call(name->region);
    }
    return row;
}

static void give_role(struct region *row, enum team_role role)
{
    if (row && !region_has_role(row, role))
        STORE(row->name->team_roles, (uint8_t)(row->name->team_roles | role));
}

static void end_construct(const struct construct *construct)
{
    /* A marker that spans constructs may have ended it. */
    if (!is_open(construct->hash) && current_row() && !current_row()->shadowed)
        return;
    region_end(construct->name);
}

const struct construct *team_current_construct(void)
{
    const struct member *member = self.innermost;
    return member && member->state == MEMBER_WORKS ? member->team->construct : NULL;
}

size_t team_path_size(void)
{
    return (open_depth() + 1) * sizeof(struct path_step);
}

void team_open(struct team *team, struct path_step path[])
{
    team->starter = &self;
    team->outer = self.innermost;
    team->depth = open_depth();
    team->path = path;
    const struct region *row = current_row();
    for (size_t i = team->depth; i > 0; row = row->parent)
        path[--i] =
            (struct path_step){row->name, row->entries, row->spanning_entry == row->entries};

    struct runtime *runtime = team->runtime;
    bool ignored = calls_ignore(true);
    team->can_cancel = !runtime->can_cancel || runtime->can_cancel();
    team->largest_spinning = LOAD(has_unseen_teams) || !runtime->team_size
                                 ? INT_MAX
                                 : runtime_largest_spinning_team(runtime);
    calls_ignore(ignored);
}

void team_close(struct team *team)
{
    if (team->first.state == MEMBER_WAITS_IN_ROW)
        region_end(team->construct->wait_name);
    self.innermost = team->outer;
}

static bool is_in_path(const struct team *team, const struct name *name)
{
    for (size_t i = 0; i < team->depth; i++) {
        if (team->path[i].name->link.hash == name->link.hash)
            return true;
    }
    return false;
}

static void give_back(struct name *name)
{
    STORE(name->team_roles, (uint8_t)(name->team_roles & ~NAME_IS_BORROWED));
    region_end(name_text(name));
}

/*
 * A worker is in the starter's regions without having called them. It still is in some, if a marker
 * of its own spans constructs. Then the starter's markers of that kind are the starter's alone.
 */
static void borrow_path(const struct team *team)
{
    for (struct region *row = current_row(); row && row->parent; row = row->parent) {
        if (region_has_role(row, NAME_IS_BORROWED) && !is_in_path(team, row->name))
            give_back(row->name);
    }
    const struct region *held = current_row();
    bool holds_rows = held && held->parent;
    for (size_t i = 0; i < team->depth; i++) {
        const struct name *name = team->path[i].name;
        if (holds_rows && (team->path[i].spans || is_open(name->link.hash)))
            continue;
        give_role(resume_row(name_text(name)), NAME_IS_BORROWED);
    }
}

static void give_back_path(void)
{
    for (const struct region *row; (row = current_row()) && region_has_role(row, NAME_IS_BORROWED);)
        give_back(row->name);
}

struct member *team_join(struct team *team)
{
    bool is_starter = team->starter == &self;
    struct member *member = is_starter ? &team->first : &self.as_worker;
    *member = (struct member){.team = team,
                              .is_in_runtime_row = is_starter && open_depth() > team->depth};
    self.innermost = member;
    if (!is_starter)
        borrow_path(team);
    if (team->construct)
        give_role(begin_row(team->construct->name), NAME_IS_CONSTRUCT);
    return member;
}

static void add_wait(struct member *member, int64_t ticks)
{
    for (struct region *row = member->wait_row; row && row->depth > member->open_depth;
         row = row->parent)
        __atomic_add_fetch(&row->waited_ticks, ticks, __ATOMIC_RELAXED);
}

static int team_size(const struct team *team)
{
    bool ignored = calls_ignore(true);
    int size = team->runtime->team_size ? team->runtime->team_size() : INT_MAX;
    calls_ignore(ignored);
    return size;
}

/* The team cannot end while this thread is here, so the others' rows stay where they are. */
static void become_idle(const struct member *idle)
{
    struct team *team = idle->team;
    if (!idle->sleepers ||
        __atomic_add_fetch(&team->idle_count, 1, __ATOMIC_ACQ_REL) != idle->sleepers)
        return;
    int64_t now = clock_ticks();
    for (struct member *member = LOAD_ACQUIRE(team->waiting); member; member = member->next) {
        int64_t since = LOAD_ACQUIRE(member->waiting_since);
        if (since && since < now &&
            __sync_bool_compare_and_swap(&member->waiting_since, since, now))
            add_wait(member, now - since);
    }
}

/* Its wait's row gets the call now, and the time when that is known. */
static void wait_outside(struct member *member)
{
    struct team *team = member->team;
    member->wait_row = begin_row(team->construct->wait_name);
    if (member->wait_row)
        region_note(member->wait_row, NOTE_TEAM);
    region_end(team->construct->wait_name);
    give_back_path();
    member->open_depth = open_depth();
    member->waiting_since = clock_ticks();
    member->next = LOAD(team->waiting);
    while (!__atomic_compare_exchange_n(&team->waiting, &member->next, member, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
}

static void wait_at_barrier(const struct team *team, const int32_t *kmp_thread)
{
    if (kmp_thread)
        team->runtime->kmp_barrier(team->data, *kmp_thread);
    else
        team->runtime->gomp_barrier();
}

static bool was_open_before(const struct team *team, const struct region *row)
{
    const struct path_step *step = row->depth <= team->depth ? &team->path[row->depth - 1] : NULL;
    return step && step->name == row->name && step->entry == row->entries;
}

/* In the starter, at the end of its part. */
static void note_spanning_calls(const struct team *team)
{
    for (struct region *row = current_row(); row && row->parent && !was_open_before(team, row);
         row = row->parent)
        row->spanning_entry = row->entries;
}

static void leave(const struct member *worker)
{
    give_back_path();
    if (worker->state == MEMBER_WORKS)
        self.innermost = NULL;
}

/*
 * A worker does not come back from the runtime's closing barrier. One that will sleep there has
 * nothing to count but time. Those that will spin meet at one more barrier, just before it, which
 * costs spinning threads next to nothing; but after a cancel, not all would be counted there.
 */
void team_finish(struct member *member, const int32_t *kmp_thread)
{
    struct team *team = member->team;
    const struct runtime *runtime = team->runtime;
    bool is_starter = member == &team->first;
    if (!team->construct) {
        if (!is_starter)
            leave(member);
        return;
    }
    end_construct(team->construct);
    if (is_starter)
        note_spanning_calls(team);
    int size = team_size(team);
    bool sleeps = size > team->largest_spinning;
    bool has_barrier = !sleeps && size > 1 && !team->can_cancel &&
                       (kmp_thread ? runtime->kmp_barrier != NULL : runtime->gomp_barrier != NULL);
    member->sleepers = sleeps ? size : 0;
    if (is_starter || has_barrier) {
        member->wait_row = begin_row(team->construct->wait_name);
        member->state = MEMBER_WAITS_IN_ROW;
        if (has_barrier)
            wait_at_barrier(team, kmp_thread);
        if (!is_starter || member->is_in_runtime_row) {
            member->state = MEMBER_WORKS;
            region_end(team->construct->wait_name);
        }
    } else {
        if (sleeps)
            wait_outside(member);
        if (!LOAD(has_unseen_teams))
            member->state = MEMBER_WAITS_OUTSIDE;
    }
    if (!is_starter)
        leave(member);
    become_idle(member);
}

/*
 * A task is the construct's work wherever it runs. Compilers differ in that: GCC leaves out a
 * barrier that the closing one follows, and Clang does not.
 */
static bool interrupt_wait(struct member *member)
{
    struct team *team = member->team;
    if (member->state == MEMBER_WAITS_IN_ROW) {
        if (!member->wait_row || current_row() != member->wait_row || member->wait_row->shadowed)
            return false;
        region_end(team->construct->wait_name);
    } else {
        int64_t since = __atomic_exchange_n(&member->waiting_since, 0, __ATOMIC_ACQ_REL);
        if (since)
            add_wait(member, MAX(clock_ticks() - since, 0));
        borrow_path(team);
    }
    if (member->sleepers)
        __atomic_sub_fetch(&team->idle_count, 1, __ATOMIC_RELAXED);
    resume_row(team->construct->name);
    return true;
}

struct member *team_begin_task(bool is_call)
{
    struct member *member = self.innermost;
    bool interrupts = member && member->state != MEMBER_WORKS && interrupt_wait(member);
    if (interrupts)
        self.innermost = NULL; /* for the tasks within this one */
    if (is_call)
        region_begin(TASK_REGION);
    else
        resume_row(TASK_REGION);
    return interrupts ? member : NULL;
}

void team_end_task(struct member *interrupted)
{
    region_end(TASK_REGION);
    if (!interrupted)
        return;
    struct team *team = interrupted->team;
    self.innermost = interrupted;
    end_construct(team->construct);
    if (interrupted->state == MEMBER_WAITS_IN_ROW) {
        interrupted->wait_row = resume_row(team->construct->wait_name);
    } else {
        give_back_path();
        STORE_RELEASE(interrupted->waiting_since, clock_ticks());
    }
    become_idle(interrupted);
}

void team_begin_alone(const struct construct *construct)
{
    bool is_repeat = self.alone_count && self.alone[self.alone_count - 1].construct == construct;
    if (self.alone_unseen || (!is_repeat && self.alone_count == MOST_ALONE)) {
        self.alone_unseen++;
        if (current_row())
            region_note(current_row(), NOTE_LIMIT);
        return;
    }
    if (!is_repeat)
        self.alone[self.alone_count++].construct = construct;
    self.alone[self.alone_count - 1].repeats++;
    if (construct->name)
        give_role(begin_row(construct->name), NAME_IS_CONSTRUCT);
}

void team_end_alone(void)
{
    if (self.alone_unseen || self.alone_count == 0) {
        self.alone_unseen -= self.alone_unseen > 0;
        return;
    }
    const struct construct *construct = self.alone[self.alone_count - 1].construct;
    self.alone_count -= --self.alone[self.alone_count - 1].repeats == 0;
    if (!construct->name)
        return;
    end_construct(construct);
    region_begin(construct->wait_name);
    region_end(construct->wait_name);
}
