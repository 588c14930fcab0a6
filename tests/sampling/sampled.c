/* Each function runs in one region alone, so a sample of it anywhere else is a fault. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <regionstat.h>
#include <signal.h>
#include <sys/wait.h>

#include "../programs/known_work.h"
#include "spin.h"

enum { MILLION = 1000000, A_WHILE = 100 * MILLION };

static char **arguments;
/* Keeps the compiler from merging the functions that are alike. */
static volatile int last_to_run;

#define SPINNER(name)                          \
    static OWN_FUNCTION void name(long rounds) \
    {                                          \
        last_to_run = __LINE__;                \
        SPIN(rounds);                          \
    }
SPINNER(in_first)
SPINNER(in_second)
SPINNER(in_none)
SPINNER(Builtins_like_v8s)

static void mark(const char *region, void (*work)(long), long rounds)
{
    REGION_BEGIN(region);
    work(rounds);
    REGION_END(region);
}

/* Regions of about a microsecond. */
static void take_turns(int times)
{
    for (int i = 0; i < times; i++) {
        mark("first", in_first, 3000);
        mark("second", in_second, 1000);
        in_none(500);
    }
}

static void brief(void)
{
    take_turns(60000);
}

/* For an emulator. */
static void few(void)
{
    take_turns(5000);
}

static void nested(void)
{
    REGION_BEGIN("outer");
    in_first(A_WHILE);
    mark("in/ner, \"<b>", in_second, A_WHILE / 2);
    REGION_END("outer");
    in_none(A_WHILE / 4);
}

static void *work_in_thread(void *unused)
{
    mark("first", in_first, A_WHILE / 20);
    return unused;
}

static void run_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void threads(void)
{
    for (int i = 0; i < 40; i++)
        run_thread(work_in_thread, NULL);
}

static void family(void)
{
    if (fork() == 0) {
        mark("second", in_second, A_WHILE);
        _exit(0);
    }
    mark("first", in_first, A_WHILE);
    wait(NULL);
    execl(arguments[0], arguments[0], "nested", NULL);
}

static void *run_plugin(void *library)
{
    void (*run)(long) = (void (*)(long))dlsym(library, "plugin_run");
    REQUIRE(run);
    mark(arguments[0], run, A_WHILE / 20);
    return NULL;
}

/* One thread loads and unloads them in turn, and others run them. */
static void plugins(void)
{
    char **paths = arguments + 2;
    for (int i = 0; i < 20; i++) {
        void *library = dlopen(paths[i % 2], RTLD_NOW);
        REQUIRE(library);
        arguments[0] = i % 2 ? "second" : "first";
        run_thread(run_plugin, library);
        dlclose(library);
    }
}

/* Each argument is a command that makes ./plugin.so anew. */
static void rebuilt(void)
{
    for (int i = 0; arguments[2 + i]; i++) {
        REQUIRE(system(arguments[2 + i]) == 0); // NOLINT(cert-env33-c)
        void *library = dlopen("./plugin.so", RTLD_NOW);
        REQUIRE(library);
        arguments[0] = i % 2 ? "second" : "first";
        run_plugin(library);
        usleep(30000); /* a file's time lags the clock by a tick at most */
        dlclose(library);
    }
}

static void jit(void)
{
#if defined(__x86_64__)
    static const unsigned char count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
    static const uint32_t count_down[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, count_down, sizeof(count_down));
    memcpy(code + 64, count_down, sizeof(count_down));
    __builtin___clear_cache(code, code + 128);
    REQUIRE(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    puts(path);
    FILE *map = fopen(path, "w");
    REQUIRE(map);
    fprintf(map, "%lx 40 replaced\nno entry\n0x%lx 10 JS:*count down, a.js:1\r\n", (long)code,
            (long)code);
    fclose(map);
    mark("first", (void (*)(long))code, A_WHILE);
    mark("second", (void (*)(long))(code + 64), A_WHILE);
}

static void await(const char *file)
{
    while (access(file, F_OK) != 0)
        usleep(1000);
}

static void killed(void)
{
    mark("first", in_first, A_WHILE);
    await("go");
    REGION_BEGIN("second");
    in_second(A_WHILE);
    raise(SIGKILL);
}

static void *sleep_for_good(void *barrier)
{
    pthread_barrier_wait(barrier);
    pause();
    return NULL;
}

static void *fill_ring(void *unused)
{
    mark("first", in_first, A_WHILE / 4);
    close(creat("ready", 0600));
    await("go");
    warm_up();
    int64_t end = now_ns(CLOCK_THREAD_CPUTIME_ID) + 500 * (int64_t)MILLION;
    for (int i = 0; i < 2000 || now_ns(CLOCK_THREAD_CPUTIME_ID) < end; i++) {
        mark("touch", touch_pages, 1);
        mark("second", in_second, 10000);
    }
    close(creat("full", 0600));
    await("drained");
    return unused;
}

/* Beside many threads, a ring is small. */
static void crowded(void)
{
    enum { SLEEPERS = 128 };
    static pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, SLEEPERS + 1);
    pthread_t thread;
    for (int i = 0; i < SLEEPERS; i++)
        REQUIRE(pthread_create(&thread, NULL, sleep_for_good, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    run_thread(fill_ring, NULL);
}

static void read_zeros(long times)
{
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    while (times-- > 0)
        REQUIRE(read(fd, buffer, sizeof(buffer)) > 0);
}

static void kernel(void)
{
    mark("zeros", read_zeros, 4000);
}

static void faults(void)
{
    warm_up();
    in_first(1);
    for (int i = 0; i < 3000; i++) {
        mark("touch", touch_pages, 3);
        for (int j = 0; j < 10; j++)
            mark("first", in_first, 3000);
    }
}

static void markers(void)
{
    for (int i = 0; i < 3 * MILLION; i++) {
        REGION_BEGIN("empty");
        REGION_END("empty");
    }
}

static void dropped(void)
{
    REQUIRE(setgid(65534) == 0 && setuid(65534) == 0);
    mark("first", in_first, A_WHILE);
}

static void calls(void)
{
    pid_t child = fork();
    for (int i = 0; i < MILLION; i++)
        in_first(1);
    if (child > 0)
        wait(NULL);
}

static inline __attribute__((always_inline)) void innermost(long rounds)
{
    SPIN(rounds); /* the hot line */
}

static inline __attribute__((always_inline)) void between(long rounds)
{
    innermost(rounds);
}

static OWN_FUNCTION void with_inlined(long rounds)
{
    between(rounds); /* the calling line */
}

static void inlined(void)
{
    mark("first", with_inlined, A_WHILE);
}

#if defined(__x86_64__)
/* As glibc's mempcpy goes on inside memcpy. */
void jumped_into(long rounds);
__asm__(".pushsection .text\n"
        "    jmp 1f\n"
        ".type jumped_into, @function\n"
        "jumped_into: mov %rdi, %rax\n"
        "1:  nopl (%rax)\n"
        "2:  dec %rax\n"
        "    jg 2b\n"
        "    ret\n"
        ".size jumped_into, . - jumped_into\n"
        ".popsection");
#endif

static void unpatchable(void)
{
    in_first(A_WHILE);
    Builtins_like_v8s(A_WHILE);
#if defined(__x86_64__)
    jumped_into(A_WHILE);
#endif
}

int main(int argc, char *argv[])
{
    static const struct test_case cases[] = {
        {"brief", brief},     {"nested", nested},           {"threads", threads},
        {"family", family},   {"plugins", plugins},         {"rebuilt", rebuilt},
        {"calls", calls},     {"dropped", dropped},         {"few", few},
        {"jit", jit},         {"killed", killed},           {"crowded", crowded},
        {"kernel", kernel},   {"faults", faults},           {"markers", markers},
        {"inlined", inlined}, {"unpatchable", unpatchable}, {0}};
    arguments = argv;
    return run_case(cases, argc > 1 ? argv[1] : NULL);
}
