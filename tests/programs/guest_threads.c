/* Threads of every kind, started and ended in every way. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <regionstat.h>
#include <semaphore.h>
#include <signal.h>
#include <threads.h>

#include "known_work.h"

static void marked_work(const char *name)
{
    REGION_BEGIN(name);
    touch_pages(100);
    REGION_END(name);
}

static void *join(void *(*routine)(void *), const pthread_attr_t *attributes)
{
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, attributes, routine, NULL) == 0);
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

static int c11_routine(void *argument)
{
    marked_work(argument);
    return -7;
}

static void c11(void)
{
    thrd_t thread;
    int result;
    REQUIRE(thrd_create(&thread, c11_routine, "c11") == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == -7);
}

static sem_t done;

static void on_timer(union sigval value)
{
    (void)value;
    errno = 1234;
    REGION_BEGIN("timer");
    REQUIRE(errno == 1234);
    touch_pages(100);
    REGION_END("timer");
    sem_post(&done);
}

/* libc starts this thread without going through pthread_create(). */
static void from_libc(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer};
    timer_t timer;
    sem_init(&done, 0, 0);
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    sem_wait(&done);
}

static void *returns_inside(void *unused)
{
    (void)unused;
    REGION_BEGIN("returns");
    return (void *)1;
}

static void *exits_inside(void *unused)
{
    (void)unused;
    REGION_BEGIN("exits");
    pthread_exit((void *)2);
}

static int passed_the_markers;

static void *cancelled_inside(void *unused)
{
    (void)unused;
    pthread_cancel(pthread_self());
    REGION_END("stray, so that the shim prints");
    for (int i = 0; i < 1000; i++) {
        REGION_BEGIN("no cancellation point");
        REGION_END("no cancellation point");
    }
    REGION_BEGIN("cancelled");
    passed_the_markers = 1;
    pthread_testcancel();
    return NULL;
}

static void endings(void)
{
    REQUIRE(join(returns_inside, NULL) == (void *)1);
    REQUIRE(join(exits_inside, NULL) == (void *)2);
    REQUIRE(join(cancelled_inside, NULL) == PTHREAD_CANCELED && passed_the_markers);
}

static void *exits_on_small_stack(void *unused)
{
    (void)unused;
    volatile char used[4096] = {0};
    marked_work("small");
    REGION_END("stray");
    exit(used[0]);
}

static void small_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN) == 0);
    join(exits_on_small_stack, &attributes);
}

static void destroy_value(void *name)
{
    marked_work(name);
}

static void *sets_value(void *unused)
{
    pthread_key_t key;
    pthread_key_create(&key, destroy_value);
    pthread_setspecific(key, "destructor");
    return unused;
}

static void tls_destructor(void)
{
    join(sets_value, NULL);
}

static void at_exit(void)
{
    marked_work("atexit");
}

static void main_leaves_first(void)
{
    REQUIRE(atexit(at_exit) == 0);
    marked_work("main");
    pthread_exit(NULL);
}

static long count_descriptors(void)
{
    long count = 0;
    for (int fd = 0; fd < 4096; fd++)
        count += lseek(fd, 0, SEEK_CUR) >= 0 || errno != EBADF;
    return count;
}

static void *one_pair(void *unused)
{
    REGION_BEGIN("pair");
    REGION_END("pair");
    return unused;
}

/* More than the usual pid_max of 32,768, so that thread ids are reused. */
static void in_turn(void)
{
    long before = count_descriptors();
    for (int i = 0; i < 40000; i++)
        join(one_pair, NULL);
    REQUIRE(count_descriptors() == before);
}

static pthread_barrier_t barrier;

static void *marks_often_and_waits(void *unused)
{
    warm_up();
    for (int i = 0; i < 30; i++)
        one_pair(NULL);
    pthread_barrier_wait(&barrier);
    marked_work("alive");
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static unsigned number_from(const char *variable)
{
    const char *value = getenv(variable);
    REQUIRE(value);
    return (unsigned)strtoul(value, NULL, 10);
}

/* With THREADS alive, opens FILES. */
static void alive(void)
{
    unsigned count = number_from("THREADS");
    pthread_t *threads = calloc(count, sizeof(*threads));
    pthread_barrier_init(&barrier, NULL, count + 1);
    for (unsigned i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, marks_often_and_waits, NULL) == 0);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    int first = dup(STDIN_FILENO);
    for (unsigned i = 1; i < number_from("FILES"); i++)
        REQUIRE(dup(STDIN_FILENO) >= 0);
    printf("%d\n", first);
    pthread_barrier_wait(&barrier);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

int main(int argc, char *argv[])
{
    REQUIRE(errno == 0 && argc == 2);
    warm_up();
    static const struct test_case cases[] = {
        {"c11", c11},
        {"from_libc", from_libc},
        {"endings", endings},
        {"small_stack", small_stack},
        {"tls_destructor", tls_destructor},
        {"main_leaves_first", main_leaves_first},
        {"in_turn", in_turn},
        {"alive", alive},
        {0},
    };
    return run_case(cases, argv[1]);
}
