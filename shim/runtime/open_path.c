#include "runtime/open_path.h"

struct step {
    struct step *inner;
    char name[];
};

static THREAD_LOCAL struct {
    struct arena arena;
    struct step *outermost;
    bool complete;
} saved;

void open_path_save(const struct thread *thread)
{
    saved.complete = thread->tree.shadow_count == 0 && !thread->tree.forgives_strays;
    for (const struct region *region = thread->tree.current; region->parent;
         region = region->parent) {
        size_t size = strlen(name_text(region->name)) + 1;
        struct step *step = arena_try_alloc(&saved.arena, sizeof(*step) + size);
        if (!step) {
            open_path_forget();
            return;
        }
        memcpy(step->name, name_text(region->name), size);
        step->inner = saved.outermost;
        saved.outermost = step;
    }
}

void open_path_resume(struct thread *thread, bool had_tree)
{
    struct tree *tree = &thread->tree;
    tree->forgives_strays = had_tree && !saved.complete;
    for (const struct step *step = saved.outermost; step; step = step->inner) {
        struct tree_step found = tree_find(tree, step->name);
        tree_begin(tree, &found, thread->record->paused_at - thread->paused_ticks);
        region_note(tree->current, NOTE_INHERITED);
    }
    open_path_forget();
}

void open_path_forget(void)
{
    arena_release(&saved.arena);
    saved.outermost = NULL;
    saved.complete = false;
}
