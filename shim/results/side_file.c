#include "results/side_file.h"

#include <string.h>

#include "results/directory.h"

static const char folders[SIDE_KINDS][sizeof("samples")] = {
    [SIDE_SERIES] = "series", [SIDE_SAMPLES] = "samples"};

const char *side_folder(enum side_kind kind)
{
    return folders[kind];
}

bool side_is_folder(const char *name)
{
    return !strchr(name, ' ') && side_list_parse(name) != 0;
}

int side_name_draft(struct draft *draft, enum side_kind kind, const char *directory,
                    const char *stem, uint32_t number)
{
    /* The draft's buffer is free until it is opened. */
    struct text folder = text_in(draft->buffer, PATH_MAX);
    TEXT_ADD(&folder, directory, "/", folders[kind]);
    draft_name(draft, text_string(&folder), stem, number, ".csv");
    return directory_make(folder.data);
}

const char *side_list_spell(char buffer[SIDE_LIST_SIZE], unsigned kinds)
{
    struct text list = text_in(buffer, SIDE_LIST_SIZE);
    for (enum side_kind kind = 0; kind < SIDE_KINDS; kind++) {
        if (kinds >> kind & 1)
            TEXT_ADD(&list, list.length > 0 ? " " : "", folders[kind]);
    }
    return kinds ? text_string(&list) : NULL;
}

unsigned side_list_parse(const char *list)
{
    unsigned kinds = 0;
    for (size_t length; list && *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        for (enum side_kind kind = 0; kind < SIDE_KINDS; kind++) {
            if (strlen(folders[kind]) == length && memcmp(folders[kind], list, length) == 0)
                kinds |= 1U << kind;
        }
    }
    return kinds;
}
