/*
 * Whether a jump can stand at a function's entry. The instructions under it must be able to run
 * elsewhere, and nothing may branch to any but the first.
 */
#include <string.h>
#include <sys/param.h>

#include "functions/inspect/branch_search.h"
#include "functions/inspect/frames.h"
#include "functions/inspect/loops.h"
#include "functions/inspect/machine.h"
#include "functions/inspect/selection.h"

enum {
    LARGEST_COPY = 2048,
    SHORT_REACH = 130,
    /* x86 decoding that starts at any byte is in step within a few instructions. */
    RESYNCHRONISING = 96,
    LONGEST_TABLE = 4096,
    FUNCTION_ALIGNMENT = 16,
};

static const char entered_midway[] = "other code jumps into its first bytes";

enum loop { NO_LOOP, LOOP_AT_ENTRY, LOOP_MIDWAY };

struct examination {
    const struct binary *binary;
    struct function_list *selection;
    enum loop *loops; /* for each function: where it branches to its own first bytes */
};

static bool decode_at(const struct binary *binary, uint64_t address,
                      struct instruction *instruction)
{
    size_t available;
    const uint8_t *code = binary_bytes(binary, address, PF_X, &available);
    return code && machine_decode(code, available, address, instruction);
}

void function_refuse(struct function *function, const char *refusal)
{
    function->moved = 0;
    if (!function->refusal)
        function->refusal = refusal;
}

static const char *measure_entry(const struct binary *binary, struct function *function)
{
    if (frames_show_fragment(binary, function->address))
        return "it is a piece of another function";
    uint32_t length = 0;
    for (bool ended = false; length < MACHINE_JUMP_SIZE;) {
        struct instruction instruction;
        if (!decode_at(binary, function->address + length, &instruction))
            return "its first bytes are not instructions";
        bool is_past_end = function->size ? length >= function->size : ended;
        bool is_padding = instruction.flow == FLOW_PADDING &&
                          (function->address + length) % FUNCTION_ALIGNMENT != 0;
        if (is_past_end && !is_padding)
            return "it is shorter than a jump";
        function->boundaries |= length ? 1U << length : 0;
        length += instruction.length;
        if (instruction.immovable || (instruction.flow == FLOW_CALL && length < MACHINE_JUMP_SIZE))
            return "its first instructions cannot run elsewhere";
        ended |= instruction.flow == FLOW_RETURN || instruction.flow == FLOW_JUMP ||
                 instruction.flow == FLOW_INDIRECT_JUMP;
        if (!is_past_end)
            function->moved = length;
    }
    return NULL;
}

#if defined(__x86_64__)

static bool is_hurt_by(const struct function *function, uint64_t address)
{
    uint64_t offset = address - function->address;
    return offset < MACHINE_JUMP_SIZE && function->boundaries >> offset & 1;
}

/* The function whose jump would cover an instruction at `address`, other than its first. */
static struct function *function_hurt_by(const struct function_list *selection, uint64_t address)
{
    size_t low = 0;
    for (size_t count = selection->count; count > 1; count -= count / 2)
        low += selection->functions[low + count / 2].address < address ? count / 2 : 0;
    return is_hurt_by(&selection->functions[low], address) ? &selection->functions[low] : NULL;
}

/* Bytes that read as a branch to `target` stand at `from`: they may be part of anything. */
static void consider_branch(struct examination *examination, struct function *function,
                            uint64_t from, uint64_t target)
{
    uint64_t offset = from - function->address;
    bool is_own = offset < function->size;
    if (!function->moved || offset < function->moved || (!is_own && target == function->address))
        return;
    uint64_t at = from - RESYNCHRONISING;
    if (offset < RESYNCHRONISING)
        at = function->address;
    struct instruction instruction = {0};
    while (at <= from)
        at += decode_at(examination->binary, at, &instruction) ? instruction.length : 1;
    if (instruction.target != target || instruction.flow == FLOW_CALL)
        return;
    enum loop *loop = &examination->loops[function - examination->selection->functions];
    if (is_own)
        *loop = MAX(*loop, target == function->address ? LOOP_AT_ENTRY : LOOP_MIDWAY);
    else
        function_refuse(function, entered_midway);
}

static void find_short_branches(struct examination *examination, struct function *function)
{
    size_t available;
    uint64_t start = function->address - (function->boundaries ? SHORT_REACH : 0);
    const uint8_t *code;
    while (!(code = binary_bytes(examination->binary, start, PF_X, &available)))
        start++;
    size_t length = MIN(available, function->address + SHORT_REACH + MACHINE_JUMP_SIZE - start);
    for (size_t i = 0; i + 1 < length; i++) {
        uint64_t target = start + i + 2 + (uint64_t)(int8_t)code[i + 1];
        uint64_t offset = target - function->address;
        if (offset < MACHINE_JUMP_SIZE && (function->boundaries | 1) >> offset & 1 &&
            ((code[i] & 0xf0) == 0x70 || code[i] == 0xeb || (code[i] & 0xfc) == 0xe0))
            consider_branch(examination, function, start + i, target);
    }
}

static void consider_long_branch(void *context, uint64_t from, uint64_t target)
{
    struct examination *examination = context;
    struct function *function = function_hurt_by(examination->selection, target);
    if (function)
        consider_branch(examination, function, from, target);
}

/* Its own jumps to its entry, by a 32-bit offset. */
static void find_long_loops(struct examination *examination, struct function *function)
{
    size_t size;
    const uint8_t *code = binary_bytes(examination->binary, function->address, PF_X, &size);
    size = MIN(size, function->size);
    for (size_t at = 2, end; (end = at + sizeof(int32_t)) <= size; at++) {
        if (machine_int32_at(code + at) == -(int64_t)end)
            consider_branch(examination, function, function->address + at - 1, function->address);
    }
}

/* Hand-written code jumps from one function into another, so all of the code is searched. */
static void find_long_branches(struct arena *arena, struct examination *examination)
{
    const struct function_list *selection = examination->selection;
    uint64_t *entries = arena_alloc(arena, selection->count * sizeof(*entries));
    size_t count = 0;
    for (size_t i = 0; i < selection->count; i++) {
        if (selection->functions[i].moved && selection->functions[i].boundaries)
            entries[count++] = selection->functions[i].address;
    }
    const struct branch_search search = {entries, count, consider_long_branch, examination};
    const struct elf_file *file = &examination->binary->file;
    for (size_t i = 0; i < file->segment_count; i++) {
        size_t size;
        uint64_t address = file->segments[i].p_vaddr;
        const uint8_t *code = binary_bytes(examination->binary, address, PF_X, &size);
        if (code && file->segments[i].p_type == PT_LOAD)
            branch_search_run(&search, code, size, address);
    }
}

/* A switch's table has offsets from its own start or, in code that cannot move, addresses. */
static bool table_leads_in(const struct binary *binary, const struct function *function,
                           uint64_t table, size_t entry_size)
{
    size_t size;
    size_t unused;
    const uint8_t *entries = binary_bytes(binary, table, PF_R, &size);
    size = MIN(size, LONGEST_TABLE * entry_size);
    for (size_t at = 0; at + entry_size <= size; at += entry_size) {
        uint64_t target =
            (entry_size == sizeof(int32_t) ? table : 0) + (uint64_t)machine_int32_at(entries + at);
        if (is_hurt_by(function, target))
            return true;
        if (target - function->address >= function->size &&
            !binary_bytes(binary, target, PF_X, &unused))
            break;
    }
    return false;
}

/* Whatever reads as `lea X(%rip)` or `X(,%reg,8)` is taken to name a label or a table. */
static void find_computed_jumps(const struct binary *binary, struct function *function)
{
    size_t size;
    const uint8_t *code = binary_bytes(binary, function->address, PF_X, &size);
    size = MIN(size, function->size);
    for (size_t i = 0; i + 6 <= size; i++) {
        bool leads_in = false;
        if (code[i] == 0x8d && (code[i + 1] & 0xc7) == 0x05) {
            uint64_t operand = function->address + i + 6 + (uint64_t)machine_int32_at(code + i + 2);
            leads_in = is_hurt_by(function, operand) ||
                       table_leads_in(binary, function, operand, sizeof(int32_t));
        } else if ((code[i] & 0xc7) == 0x04 && (code[i + 1] & 0xc7) == 0xc5) {
            leads_in = table_leads_in(binary, function, (uint64_t)machine_int32_at(code + i + 2),
                                      sizeof(uint64_t));
        }
        if (leads_in)
            function_refuse(function, entered_midway);
    }
}

static void find_stored_labels(const struct examination *examination)
{
    const struct binary *binary = examination->binary;
    for (size_t i = 0; i < binary->relocation_count; i++) {
        const struct relocation_table *table = &binary->relocations[i];
        for (const Elf64_Rela *entry = table->entries; entry < table->entries + table->count;
             entry++) {
            struct function *function =
                ELF64_R_TYPE(entry->r_info) == MACHINE_RELATIVE
                    ? function_hurt_by(examination->selection, (uint64_t)entry->r_addend)
                    : NULL;
            if (function)
                function_refuse(function, entered_midway);
        }
    }
}

static void find_branches(struct arena *arena, struct examination *examination)
{
    const struct binary *binary = examination->binary;
    bool any_covered = false;
    for (size_t i = 0; i < examination->selection->count; i++) {
        struct function *function = &examination->selection->functions[i];
        if (function->moved)
            find_short_branches(examination, function);
        if (function->moved && function->name)
            find_long_loops(examination, function);
        if (function->moved && function->boundaries) {
            find_computed_jumps(binary, function);
            any_covered = true;
        }
    }
    if (!any_covered)
        return;
    find_stored_labels(examination);
    find_long_branches(arena, examination);
}

#else

static void find_short_branches(struct examination *examination, struct function *function)
{
    (void)examination;
    (void)function;
}

/* The jump covers one instruction, so only a loop that starts with it matters. */
static void find_branches(struct arena *arena, struct examination *examination)
{
    (void)arena;
    for (size_t i = 0; i < examination->selection->count; i++) {
        if (loops_at_entry(examination->binary, &examination->selection->functions[i]))
            examination->loops[i] = LOOP_AT_ENTRY;
    }
}

#endif

/* A function that leads nowhere else can run from a copy, loop and all. */
static bool can_be_copied(const struct binary *binary, const struct function *function)
{
    if (function->size > LARGEST_COPY)
        return false;
    struct instruction instruction = {0};
    bool starts[LARGEST_COPY] = {0};
    for (int pass = 0; pass < 2; pass++) {
        uint64_t at = 0;
        for (; at < function->size; at += instruction.length) {
            if (!decode_at(binary, function->address + at, &instruction) || instruction.immovable ||
                instruction.flow == FLOW_CALL || instruction.flow == FLOW_INDIRECT_JUMP)
                return false;
            starts[at] = true;
            uint64_t offset = instruction.target - function->address;
            if (pass == 1 && instruction.target && (offset >= function->size || !starts[offset]))
                return false;
        }
        if (at != function->size)
            return false;
    }
    return instruction.flow == FLOW_RETURN || instruction.flow == FLOW_JUMP;
}

bool entry_is_plainly_unfit(const struct binary *binary, uint64_t address, uint64_t size)
{
    struct function function = {.address = address, .size = size};
    if (binary->refusal || measure_entry(binary, &function))
        return true;
    enum loop loop = NO_LOOP;
    struct examination examination = {binary, &(struct function_list){&function, 1}, &loop};
    find_short_branches(&examination, &function);
    return function.refusal || (loop == LOOP_MIDWAY && !can_be_copied(binary, &function));
}

void entries_examine(struct arena *arena, const struct binary *binary,
                     struct function_list *selection)
{
    for (size_t i = 0; i < selection->count; i++) {
        struct function *function = &selection->functions[i];
        const char *refusal = binary->refusal ? binary->refusal : measure_entry(binary, function);
        if (!refusal && i + 1 < selection->count &&
            function[1].address - function->address < MACHINE_JUMP_SIZE)
            refusal = "another function starts within its first bytes";
        if (refusal)
            function_refuse(function, refusal);
    }
    struct examination examination = {binary, selection,
                                      arena_alloc(arena, selection->count * sizeof(enum loop))};
    find_branches(arena, &examination);
    for (size_t i = 0; i < selection->count; i++) {
        struct function *function = &selection->functions[i];
        if (!function->moved || !examination.loops[i])
            continue;
        if (can_be_copied(binary, function))
            function->moved = (uint32_t)function->size;
        else if (examination.loops[i] == LOOP_MIDWAY)
            function_refuse(function, "a loop starts within its first bytes");
        else
            function->traits |= loops_at_entry(binary, function);
    }
    for (size_t i = 0; i < selection->count; i++) {
        struct function *function = &selection->functions[i];
        if (function->old_export && function->name && !function_is_indirect(function) &&
            !function->hook && function->refusal == entered_midway)
            function->refusal = NULL;
        else
            function->old_export = NULL;
    }
}
