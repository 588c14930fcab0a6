#include "results/directory.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "results/run.h"

static int make_one(const char *path, mode_t mode)
{
    return mkdir(path, mode) == 0 || errno == EEXIST ? 0 : -errno;
}

int directory_make(char *path)
{
    int error = make_one(path, 0777);
    if (error != -ENOENT)
        return error;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        error = make_one(path, 0777);
        *slash = '/';
        if (error)
            return error;
    }
    return make_one(path, 0777);
}

int directory_make_stand_in(struct text *path, const char *temporary, const char *run_name)
{
    TEXT_ADD(path, temporary && temporary[0] == '/' ? temporary : "/tmp", "/regionstat-");
    text_add_unsigned(path, geteuid());
    int error = make_one(text_string(path), 0700);
    if (error)
        return error;
    /* Anyone could have made it first. */
    struct stat status;
    if (lstat(path->data, &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return -EACCES;
    text_add_char(path, '/');
    run_add_file_name(path, run_name);
    return make_one(text_string(path), 0777);
}
