#include "base/say.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/signal_shield.h"

static struct {
    bool remembered;
    bool open;
    dev_t device;
    ino_t inode;
} original;

void say_remember_stderr(void)
{
    struct stat status = {0};
    original.open = file_status(STDERR_FILENO, &status) == 0;
    original.device = status.st_dev;
    original.inode = status.st_ino;
    original.remembered = true;
}

static bool stderr_is_original(void)
{
    struct stat status;
    return !original.remembered ||
           (original.open && file_status(STDERR_FILENO, &status) == 0 &&
            status.st_dev == original.device && status.st_ino == original.inode);
}

void say(const char *const strings[])
{
    int saved_errno = errno;
    if (stderr_is_original()) {
        struct signal_shield shield = signal_shield_raise();
        char buffer[768];
        struct text line = text_to_file(buffer, sizeof(buffer), STDERR_FILENO);
        text_add(&line, "regionstat: ");
        for (; *strings; strings++)
            text_add_printable(&line, *strings, "");
        text_add_char(&line, '\n');
        text_flush(&line);
        signal_shield_lower(&shield);
    }
    errno = saved_errno;
}
