/*
 * intruder NAME SECRET: offers the recorder of that name a store, and asks it to finish. Exits with
 * 0 if it is answered, and with 1 if it is turned away.
 */
#include <fcntl.h>
#include <poll.h>

#include "known_work.h"
#include "recorder/protocol.h"

int main(int argc, char *argv[])
{
    REQUIRE(argc == 3);
    int fds[] = {memfd_create("store", MFD_ALLOW_SEALING)};
    REQUIRE(ftruncate(fds[0], STORE_FIRST_SEGMENT) == 0);
    REQUIRE(fcntl(fds[0], F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    struct store_header *header =
        mmap(NULL, STORE_FIRST_SEGMENT, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
    header->ending.kind = ENDING_EXIT;
    int socket = recorder_connect(argv[1], &(struct ucred){0});
    REQUIRE(socket >= 0);
    struct message message = {.kind = MESSAGE_JOIN, .secret = strtoull(argv[2], NULL, 10)};
    recorder_send(socket, &message, fds, 1, 0);
    message.kind = MESSAGE_FINISH;
    message.request = 1;
    recorder_send(socket, &message, NULL, 0, 0);
    while (!LOAD(header->replies[1].request)) {
        if (poll(&(struct pollfd){.fd = socket}, 1, 10) > 0)
            return 1;
    }
    return 0;
}
