/* ITT's tasks, for --markers to take over. Each place in the source keeps its first name. */
#include <ittnotify.h>

static __itt_domain *domain;

#define TOOL_START() (domain = __itt_domain_create("bench"))
#define TOOL_BEGIN(name)                                          \
    __extension__({                                               \
        static __itt_string_handle *handle;                       \
        if (!handle)                                              \
            handle = __itt_string_handle_create(name);            \
        __itt_task_begin(domain, __itt_null, __itt_null, handle); \
    })
#define TOOL_END(name) ((void)(name), __itt_task_end(domain))
