// ITT's tasks, by the case that the argument names. Built as a library too, with its own ittnotify.
#include <ittnotify.h>
#include <sys/wait.h>

#include <string>
#include <thread>

#include "../functions/touch.h"

static __itt_domain *const early = __itt_domain_create("solver");

static void begin(const std::string &name, __itt_domain *domain = early)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(name.c_str()));
}

static void end(__itt_domain *domain = early)
{
    __itt_task_end(domain);
}

static void steps(int count)
{
    __itt_string_handle *name = __itt_string_handle_create("step");
    for (int step = 0; step < count; step++) {
        __itt_task_begin(early, __itt_null, __itt_null, name);
        touch(100);
        end();
    }
}

#ifdef LIBRARY

__attribute__((visibility("default"))) void steps_in_library()
{
    steps(3);
}

#else

void steps_in_library();

static void kinds()
{
    begin("solve");
    __itt_domain *other = __itt_domain_create("other");
    end(other); // which has no task
    __itt_task_begin_ex(other, nullptr, 0, __itt_null, __itt_null,
                        __itt_string_handle_create("timed"));
    __itt_task_end_ex(other, nullptr, 0);
    __itt_task_begin_fn(other, __itt_null, __itt_null, (void *)kinds);
    end(other);
    other->flags = 0;
    begin("disabled", other);
    __itt_thread_set_name("main");
    __itt_frame_begin_v3(early, nullptr);
    steps(3);
    end(__itt_domain_create("solver")); // another handle of the same domain
    steps(1);
}

static void crossed()
{
    __itt_domain *other = __itt_domain_create("other");
    begin("first");
    begin("second", other);
    end();
    touch(100);
    end(other);
}

static void deep()
{
    begin("outer");
    for (int depth = 0; depth < 10000; depth++)
        begin("recursive");
    begin(std::string(20000, 'x'));
    end();
    for (int depth = 0; depth < 10000; depth++)
        end();
    steps(1);
    end();
}

static void forked()
{
    begin("outer");
    pid_t child = fork();
    end();
    steps(child ? 1 : 2);
    if (child)
        waitpid(child, nullptr, 0);
}

// Each leaves a task open, which is not the next one's.
static void threads()
{
    for (int thread = 0; thread < 50; thread++) {
        std::thread([] {
            end();
            begin("outer");
            steps(1);
        }).join();
    }
}

int main(int, char *argv[])
{
    std::string name = argv[1];
    (name == "kinds"     ? kinds
     : name == "crossed" ? crossed
     : name == "deep"    ? deep
     : name == "forked"  ? forked
     : name == "threads" ? threads
                         : steps_in_library)();
}

#endif
