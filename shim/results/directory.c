#include "results/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/say.h"
#include "base/system_call.h"
#include "results/run.h"

static int make_one(const char *path, mode_t mode)
{
    return system_call(SYS_mkdirat, AT_FDCWD, path, mode) == 0 || errno == EEXIST ? 0 : -errno;
}

static const char *up_to(char buffer[PATH_MAX], const char *path, const char *end)
{
    struct text part = text_in(buffer, PATH_MAX);
    text_add_bytes(&part, path, (size_t)(end - path));
    return text_string(&part);
}

int directory_make(const char *path)
{
    int error = make_one(path, 0777);
    if (error != -ENOENT)
        return error;
    char buffer[PATH_MAX];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        error = make_one(up_to(buffer, path, slash), 0777);
        if (error)
            return error;
    }
    return make_one(path, 0777);
}

const char *directory_stand_in(struct arena *arena, const char *temporary, uid_t user,
                               const char *run_name)
{
    char buffer[2 * NAME_MAX];
    struct text rest = TEXT_IN(buffer);
    text_add(&rest, "/regionstat-");
    text_add_unsigned(&rest, user);
    text_add_char(&rest, '/');
    run_add_file_name(&rest, run_name);
    return arena_join(
        arena, STRINGS(temporary && temporary[0] == '/' ? temporary : "/tmp", text_string(&rest)));
}

int directory_make_stand_in(const char *path)
{
    char buffer[PATH_MAX];
    const char *users = up_to(buffer, path, strrchr(path, '/'));
    int error = make_one(users, 0700);
    if (error)
        return error;
    /* Anyone could have made it first. */
    struct stat status;
    if (file_status_at(users, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != (uid_t)system_call(SYS_geteuid))
        return -EACCES;
    return make_one(path, 0777);
}

void directory_turn_to_stand_in(struct result_place *place)
{
    place->meant_for = place->directory;
    place->directory = place->stand_in;
}

int directory_settle(struct result_place *place)
{
    int error = directory_make(place->directory);
    if (!error)
        error = file_access(place->directory, W_OK | X_OK);
    if (error && directory_make_stand_in(place->stand_in) == 0)
        directory_turn_to_stand_in(place);
    return error;
}

void directory_say_unsettled(const struct result_place *place, int error)
{
    if (place->meant_for)
        SAY("cannot write to ", place->meant_for, " (", text_of_errno(-error), "); results go to ",
            place->directory);
    else
        SAY("cannot write to ", place->directory, " (", text_of_errno(-error),
            ") or the temporary directory; trying again at exit");
}
