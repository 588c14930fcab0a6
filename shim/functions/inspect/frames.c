#include "functions/inspect/frames.h"

#include <string.h>

#include "functions/inspect/machine.h"

enum { DEFINE_CFA = 0x0c, DEFINE_CFA_REGISTER = 0x0d, DEFINE_CFA_OFFSET = 0x0e };

/* .eh_frame_hdr, in the one encoding that linkers give it. */
struct index_header {
    uint8_t version_and_encodings[4];
    int32_t frames;
    uint32_t count;
};

/* Both are relative to the header. */
struct index_entry {
    int32_t start;
    int32_t description;
};

/* The address of the last description (FDE) whose code starts at `address` or before, or 0. */
static uint64_t find_description(const struct binary *binary, const Elf64_Phdr *index,
                                 uint64_t address, uint64_t *start)
{
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b};
    struct index_header header;
    struct index_entry entry;
    size_t size;
    const uint8_t *bytes = binary_bytes(binary, index->p_vaddr, PF_R, &size);
    if (size < sizeof(header) || memcmp(bytes, usual, sizeof(usual)) != 0)
        return 0;
    memcpy(&header, bytes, sizeof(header));
    if (header.count > (size - sizeof(header)) / sizeof(entry))
        return 0;
    uint64_t description = 0;
    for (size_t low = 0, high = header.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(&entry, bytes + sizeof(header) + middle * sizeof(entry), sizeof(entry));
        if (index->p_vaddr + (uint64_t)entry.start > address) {
            high = middle;
            continue;
        }
        low = middle + 1;
        *start = index->p_vaddr + (uint64_t)entry.start;
        description = index->p_vaddr + (uint64_t)entry.description;
    }
    return description;
}

/* The same as bytes, or NULL. */
static const uint8_t *description_up_to(const struct binary *binary, uint64_t address,
                                        uint64_t *start, size_t *size)
{
    for (size_t i = 0; i < binary->file.segment_count; i++) {
        uint64_t description =
            binary->file.segments[i].p_type == PT_GNU_EH_FRAME
                ? find_description(binary, &binary->file.segments[i], address, start)
                : 0;
        if (description)
            return binary_bytes(binary, description, PF_R, size);
    }
    return NULL;
}

/* Of the last function that starts at `address` or before; or 0. */
static uint32_t code_size_up_to(const struct binary *binary, uint64_t address, uint64_t *start)
{
    enum { CODE_SIZE_AT = 12 };
    uint32_t code_size;
    size_t size;
    const uint8_t *description = description_up_to(binary, address, start, &size);
    if (!description || size < CODE_SIZE_AT + sizeof(code_size))
        return 0;
    memcpy(&code_size, description + CODE_SIZE_AT, sizeof(code_size));
    return code_size;
}

bool frames_find_start(const struct binary *binary, uint64_t address, uint64_t *start)
{
    uint32_t code_size = code_size_up_to(binary, address, start);
    return code_size > 0 && address - *start < code_size;
}

uint32_t frames_function_size(const struct binary *binary, uint64_t address)
{
    uint64_t start = 0;
    uint32_t code_size = code_size_up_to(binary, address, &start);
    return start == address ? code_size : 0;
}

/* A fragment's first rule moves the CFA, before any instruction has run. */
static bool starts_with_frame(const uint8_t *description, size_t size)
{
    enum { AUGMENTATION_AT = 16, LONGEST_RULE = 3 };
    uint32_t length;
    if (size <= AUGMENTATION_AT)
        return false;
    memcpy(&length, description, sizeof(length));
    size_t first = AUGMENTATION_AT + 1 + description[AUGMENTATION_AT];
    if (first + LONGEST_RULE > size || first + 1 >= sizeof(length) + length)
        return false;
    const uint8_t *rule = description + first;
    if (rule[0] == DEFINE_CFA_OFFSET)
        return rule[1] > MACHINE_ENTRY_CFA;
    if (rule[0] == DEFINE_CFA && rule[2] > MACHINE_ENTRY_CFA)
        return true;
    return (rule[0] == DEFINE_CFA || rule[0] == DEFINE_CFA_REGISTER) &&
           rule[1] == MACHINE_DWARF_FRAME_POINTER;
}

bool frames_show_fragment(const struct binary *binary, uint64_t address)
{
    uint64_t start;
    size_t size;
    const uint8_t *description = description_up_to(binary, address, &start, &size);
    return description && start == address && starts_with_frame(description, size);
}
