// A C++20 coroutine that is called twice, and takes 500 page faults each time between its yields.
#include <coroutine>

#include "touch.h"

struct Steps {
    struct promise_type {
        Steps get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        std::suspend_always final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    std::coroutine_handle<promise_type> handle;
};

struct Source {
    long pages;
    APART Steps produce(int count);
};

Steps Source::produce(int count)
{
    for (int step = 0; step < count; step++) {
        touch(pages);
        co_await std::suspend_always{};
    }
}

int main(int argc, char **)
{
    Source source{50};
    for (int call = 0; call < 2; call++) {
        Steps steps = source.produce(9 + argc);
        while (!steps.handle.done()) {
            steps.handle.resume();
            touch(100);
        }
        steps.handle.destroy();
    }
}
