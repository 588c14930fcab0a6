#include "recorder/server/sockets/neighbours.h"

#include <errno.h>
#include <libgen.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "recorder/protocol.h"
#include "recorder/server/recorder.h"
#include "recorder/server/sockets/topology.h"

/* Each recorder takes the first free seat: an abstract name, which the kernel frees at its end. */
enum { SEATS = 256, MESSAGES_AT_ONCE = 4096 };

struct load {
    uint32_t seat;
    int64_t from_ns;
    int64_t until_ns;
    float by_cpu[]; /* weight for each nanosecond */
};

struct seat {
    bool is_taken;     /* or may be, until a message to it has failed */
    struct load *load; /* whose from_ns moves on as it is added */
};

static struct {
    int fd;
    const char *name; /* less the seat's number */
    struct seat seats[SEATS];
    struct load *own;
    struct load *received;
    size_t load_size;
} * table;

static socklen_t address_of(struct sockaddr_un *address, size_t seat)
{
    char buffer[RECORDER_NAME_SIZE];
    struct text name = TEXT_IN(buffer);
    text_add(&name, table->name);
    text_add_unsigned(&name, seat);
    return recorder_address(address, text_string(&name));
}

static int take_seat(void)
{
    struct arena *arena = &recorder.lasting;
    struct stat output;
    if (stat(dirname(arena_strdup(arena, recorder.place.directory)), &output) != 0)
        return -1;
    table->name = arena_printf(arena, "regionstat-load/%ju.%ju/%u/", (uintmax_t)output.st_dev,
                               (uintmax_t)output.st_ino, geteuid());
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));
    for (table->own->seat = 0; fd >= 0 && table->own->seat < SEATS; table->own->seat++) {
        struct sockaddr_un address;
        socklen_t size = address_of(&address, table->own->seat);
        if (bind(fd, (struct sockaddr *)&address, size) == 0)
            return fd;
    }
    close(fd);
    return -1;
}

static bool is_seated(void)
{
    struct arena *arena = &recorder.lasting;
    if (table)
        return table->fd >= 0;
    table = arena_alloc(arena, sizeof(*table));
    table->load_size = sizeof(struct load) + topology_cpu_count() * sizeof(float);
    table->own = arena_alloc(arena, table->load_size);
    table->received = arena_alloc(arena, table->load_size);
    table->fd = take_seat();
    for (size_t seat = 0; seat < SEATS; seat++)
        table->seats[seat].is_taken = seat != table->own->seat;
    return table->fd >= 0;
}

/* Returns -1 if there is no message, and otherwise whether it is a neighbour's load. */
static int receive(void)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(struct ucred))];
    } control = {.bytes = {0}};
    struct iovec body = {table->received, table->load_size};
    struct msghdr whole = {.msg_iov = &body,
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = sizeof(control)};
    ssize_t length = recvmsg(table->fd, &whole, 0);
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
    if (length < 0)
        return -1;
    return control.header.cmsg_type == SCM_CREDENTIALS && sender.uid == geteuid() &&
           (size_t)length == table->load_size && table->received->seat < SEATS;
}

static double add_load(struct load *load, int64_t to_ns, double weight_by_cpu[])
{
    double span_ns = (double)(MIN(to_ns, load->until_ns) - load->from_ns);
    double sum = 0;
    for (size_t cpu = 0; span_ns > 0 && cpu < topology_cpu_count(); cpu++) {
        weight_by_cpu[cpu] += load->by_cpu[cpu] * span_ns;
        sum += load->by_cpu[cpu] * span_ns;
    }
    load->from_ns = MAX(load->from_ns, to_ns);
    return sum;
}

double neighbours_add_weights(double weight_by_cpu[], int64_t now_ns)
{
    double sum = 0;
    if (!is_seated())
        return 0;
    for (int count = 0, is_load; count < MESSAGES_AT_ONCE && (is_load = receive()) >= 0; count++) {
        if (!is_load)
            continue;
        struct seat *seat = &table->seats[table->received->seat];
        seat->is_taken = true;
        if (!seat->load)
            seat->load = arena_alloc(&recorder.lasting, table->load_size);
        sum += add_load(seat->load, table->received->from_ns, weight_by_cpu);
        memcpy(seat->load, table->received, table->load_size);
    }
    for (size_t seat = 0; seat < SEATS; seat++) {
        if (table->seats[seat].load)
            sum += add_load(table->seats[seat].load, now_ns, weight_by_cpu);
    }
    return sum;
}

void neighbours_tell(const double weight_by_cpu[], int64_t slice_ns, int64_t lasting_ns)
{
    if (!is_seated())
        return;
    struct load *load = table->own;
    load->from_ns = clock_ns(CLOCK_MONOTONIC);
    load->until_ns = load->from_ns + lasting_ns;
    /* A process's first slice also holds the time that it ran before. */
    for (size_t cpu = 0; cpu < topology_cpu_count(); cpu++)
        load->by_cpu[cpu] = (float)(weight_by_cpu[cpu] / (double)MAX(slice_ns, 1));
    for (size_t seat = 0; seat < SEATS; seat++) {
        struct sockaddr_un address;
        if (!table->seats[seat].is_taken)
            continue;
        socklen_t size = address_of(&address, seat);
        table->seats[seat].is_taken =
            sendto(table->fd, load, table->load_size, 0, (struct sockaddr *)&address, size) >= 0 ||
            errno == EAGAIN;
    }
}
