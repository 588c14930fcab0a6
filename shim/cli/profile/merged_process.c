#include "cli/profile/merged_process.h"

const char *process_label(const struct merged_process *process, const char *column)
{
    for (size_t i = 0; i < process->label_count; i++) {
        if (strcasecmp(process->labels[i].column, column) == 0)
            return process->labels[i].value;
    }
    return "";
}
