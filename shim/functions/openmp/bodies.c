#include "functions/openmp/bodies.h"

#include "functions/inspect/machine.h"

bool is_outlined(const char *symbol)
{
    return strstr(symbol, "._omp_fn.") || strstr(symbol, ".omp_outlined") ||
           strstr(symbol, ".omp_task_entry");
}

struct bodies bodies_of(struct arena *arena, const struct binary *binary, uintptr_t bias)
{
    struct bodies bodies = {arena, binary, .has_absolute_addresses = bias == 0};
    const struct symbol_table *table = &binary->full;
    for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->count;
         symbol++) {
        const char *name = symbol_name(table, symbol);
        if (!symbol_is_function(symbol) || !is_outlined(name) || strstr(name, ".cold"))
            continue;
        /* They come nearly in order. */
        (void)ARENA_PUSH(arena, bodies.symbols, bodies.count);
        size_t at = bodies.count - 1;
        for (; at > 0 && bodies.symbols[at - 1]->st_value > symbol->st_value; at--)
            bodies.symbols[at] = bodies.symbols[at - 1];
        bodies.symbols[at] = symbol;
    }
    return bodies;
}

static const Elf64_Sym *symbol_of_body(const struct bodies *bodies, uint64_t address)
{
    size_t low = 0;
    for (size_t high = bodies->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (bodies->symbols[middle]->st_value < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < bodies->count && bodies->symbols[low]->st_value == address ? bodies->symbols[low]
                                                                            : NULL;
}

/* In a stripped file, any code without a name may be one. */
static bool is_body(const struct bodies *bodies, uint64_t address)
{
    const struct identity *identity = &bodies->binary->identity;
    const char *name;
    if (address - identity->text_address >= identity->text_size)
        return false;
    return bodies->count > 0 ? symbol_of_body(bodies, address) != NULL
                             : !binary_function_at(bodies->binary, address, &name);
}

struct walk {
    const struct bodies *bodies;
    uint64_t at;
    const uint8_t *code;
    struct instruction instruction;
    uint64_t pages[32]; /* arm64: what ADRP last put in each register */
};

static bool step(struct walk *walk, uint64_t end)
{
    size_t available;
    walk->at += walk->instruction.length;
    walk->code = binary_bytes(walk->bodies->binary, walk->at, PF_X, &available);
    return walk->at < end && walk->code &&
           machine_decode(walk->code, available, walk->at, &walk->instruction);
}

/* The address that the instruction may put in a register, or 0. */
static uint64_t address_taken(struct walk *walk)
{
#if defined(__x86_64__)
    enum { MOVABS_LENGTH = 10 };
    const struct instruction *instruction = &walk->instruction;
    if (instruction->flow != FLOW_NEXT || instruction->length <= sizeof(int32_t))
        return 0;
    const uint8_t *end = walk->code + instruction->length;
    uint64_t last = (uint64_t)machine_int32_at(end - sizeof(int32_t));
    if (instruction->displacement_at)
        return walk->at + instruction->length + last;
    if (instruction->length == MOVABS_LENGTH && last == 0)
        last = (uint64_t)machine_int32_at(end - sizeof(int64_t));
    return walk->bodies->has_absolute_addresses ? last : 0;
#else
    uint32_t word = (uint32_t)machine_int32_at(walk->code);
    int64_t offset = (int32_t)(word << 8 & 0xffffe000) / (1 << 11) + (int32_t)(word >> 29 & 3);
    if ((word & 0x9f000000) == 0x90000000) /* ADRP */
        walk->pages[word & 31] = (walk->at & ~UINT64_C(0xfff)) + (uint64_t)offset * 0x1000;
    if ((word & 0x9f000000) == 0x10000000) /* ADR */
        return walk->at + (uint64_t)offset;
    bool is_add = (word & 0xffc00000) == 0x91000000;
    return is_add ? walk->pages[word >> 5 & 31] + (word >> 10 & 0xfff) : 0;
#endif
}

static bool has_use(const struct body_uses *uses, uint64_t body)
{
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].body == body)
            return true;
    }
    return false;
}

static void add_uses(const struct bodies *bodies, const Elf64_Sym *function, struct body_uses *uses)
{
    size_t handed_on = uses->count;
    struct walk walk = {bodies, .at = function->st_value};
    while (step(&walk, function->st_value + function->st_size)) {
        const struct instruction *instruction = &walk.instruction;
        uint64_t address = address_taken(&walk);
        /* Clang calls a body itself where an if clause is false. */
        if (instruction->flow == FLOW_CALL && bodies->count > 0)
            address = instruction->target;
        if (is_body(bodies, address) && !has_use(uses, address))
            *ARENA_PUSH(bodies->arena, uses->items, uses->count) = (struct body_use){address, 0};
        bool leaves = instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_JUMP ||
                      (instruction->flow == FLOW_JUMP &&
                       instruction->target - function->st_value >= function->st_size);
        for (; leaves && handed_on < uses->count; handed_on++)
            uses->items[handed_on].handed_on_at = walk.at + instruction->length - 1;
    }
}

/* With those of the constructs within them. */
struct body_uses bodies_used_by(const struct bodies *bodies, const Elf64_Sym *function)
{
    struct body_uses uses = {0};
    add_uses(bodies, function, &uses);
    for (size_t i = 0; i < uses.count && bodies->count > 0; i++)
        add_uses(bodies, symbol_of_body(bodies, uses.items[i].body), &uses);
    return uses;
}

uint64_t body_called_after(const struct bodies *bodies, uint64_t address)
{
    enum { FARTHEST = 512 };
    struct walk walk = {bodies, .at = address};
    while (step(&walk, address + FARTHEST) &&
           (walk.instruction.flow == FLOW_NEXT || walk.instruction.flow == FLOW_PADDING))
        continue;
    bool is_call = walk.instruction.flow == FLOW_CALL;
    return is_call && symbol_of_body(bodies, walk.instruction.target) ? walk.instruction.target : 0;
}

static bool is_plain_function(const struct bodies *bodies, const Elf64_Sym *symbol)
{
    const char *name = symbol_name(binary_symbols(bodies->binary), symbol);
    return symbol_is_function(symbol) && *name != '.' && !is_outlined(name);
}

/*
 * Clang's bodies follow their function in the order of the source, which is how GCC numbers its
 * own. Any that stand before it came with an inlined function, and are numbered last.
 */
static struct body_owner try_owner(const struct bodies *bodies, uint64_t body,
                                   const Elf64_Sym *function)
{
    struct body_owner owner = {0};
    if (!function || !is_plain_function(bodies, function))
        return owner;
    struct body_uses uses = bodies_used_by(bodies, function);
    for (size_t i = 0; i < uses.count; i++) {
        owner.function = uses.items[i].body == body ? function : owner.function;
        bool is_earlier = uses.items[i].body - function->st_value < body - function->st_value;
        owner.place += bodies->count > 0 ? is_earlier : !owner.function;
    }
    return owner;
}

/* They follow their function, even if that was also inlined elsewhere. */
static const Elf64_Sym *function_before(const struct bodies *bodies, uint64_t body)
{
    const struct symbol_table *table = &bodies->binary->full;
    const Elf64_Sym *nearest = NULL;
    for (const Elf64_Sym *symbol = table->symbols; symbol < table->symbols + table->count;
         symbol++) {
        if (symbol->st_value < body && (!nearest || symbol->st_value > nearest->st_value) &&
            is_plain_function(bodies, symbol))
            nearest = symbol;
    }
    return nearest;
}

struct body_owner body_find_owner(const struct bodies *bodies, uint64_t body,
                                  const Elf64_Sym *caller)
{
    struct body_owner owner = try_owner(bodies, body, function_before(bodies, body));
    if (!owner.function)
        owner = try_owner(bodies, body, caller);
    /* The owner has jumped to the runtime, or this construct is within another. */
    const struct symbol_table *table = binary_symbols(bodies->binary);
    for (size_t i = 0; !owner.function && i < table->count; i++)
        owner = try_owner(bodies, body, &table->symbols[i]);
    return owner;
}
