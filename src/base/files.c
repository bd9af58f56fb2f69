#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum {
    MAX_LINK_DEPTH = 16
};

typedef bool part_check_fn(const char *part, const struct stat *status, struct error *error);

static bool is_ours(const struct stat *status)
{
    /* In a user namespace, root's own files belong to an id that is not mapped. */
    struct stat top;
    return status->st_uid == 0 || status->st_uid == geteuid() ||
           (stat("/", &top) == 0 && status->st_uid == top.st_uid);
}

static bool check_parts(const char *path, part_check_fn *check, int depth, struct error *error);

static bool check_link_target(const char *link, part_check_fn *check, int depth,
                              struct error *error)
{
    char target[PATH_MAX];
    const ssize_t length = readlink(link, target, sizeof target - 1);
    if (length <= 0 || depth >= MAX_LINK_DEPTH)
        return fail(error, "%s: cannot follow this symbolic link", link);
    target[length] = '\0';

    const char *slash = strrchr(link, '/');
    const int kept = target[0] != '/' && slash != NULL ? (int)(slash - link) + 1 : 0;
    char joined[PATH_MAX];
    if (!text_format(joined, sizeof joined, "%.*s%s", kept, link, target))
        return fail(error, "%s: %s", link, strerror(ENAMETOOLONG));
    return check_parts(joined, check, depth + 1, error);
}

/* Applies `check` to each part of the path that exists, and of the paths that its links name. */
static bool check_parts(const char *path, part_check_fn *check, int depth, struct error *error)
{
    char part[PATH_MAX];
    if (!text_copy(part, sizeof part, path))
        return fail(error, "%.60s...: %s", path, strerror(ENAMETOOLONG));
    for (size_t end = 1; path[end - 1] != '\0'; end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        part[end] = '\0';
        struct stat status;
        if (lstat(part, &status) != 0)
            return true;
        if (!check(part, &status, error))
            return false;
        if (S_ISLNK(status.st_mode) && !check_link_target(part, check, depth, error))
            return false;
        part[end] = path[end];
    }
    return true;
}

static bool only_we_can_change(const char *part, const struct stat *status, struct error *error)
{
    if (!is_ours(status))
        return fail(error, "%s belongs to user %u", part, (unsigned)status->st_uid);
    const bool is_sticky = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX) != 0;
    const bool others_write = (status->st_mode & S_IWOTH) != 0 ||
                              ((status->st_mode & S_IWGRP) != 0 && status->st_gid != 0);
    if (others_write && !is_sticky && !S_ISLNK(status->st_mode))
        return fail(error, "other users can change %s", part);
    return true;
}

bool file_is_trusted(const char *path, struct error *error)
{
    char here[PATH_MAX];
    if (path[0] != '/' && getcwd(here, sizeof here) != NULL &&
        !check_parts(here, only_we_can_change, 0, error))
        return false;
    return check_parts(path, only_we_can_change, 0, error);
}

bool file_may_be_used_unasked(const char *path, struct error *error)
{
    return geteuid() != 0 || file_is_trusted(path, error);
}

/* Opens one part of a path below `directory`. The link that is judged is the one that is read,
 * so swapping it in between gains nothing. */
static int open_part(int directory, const char *name, int flags, mode_t mode, int depth);

static int open_below(int directory, const char *path, int flags, mode_t mode, int depth)
{
    char copy[PATH_MAX];
    if (!text_copy(copy, sizeof copy, path) || depth > MAX_LINK_DEPTH) {
        errno = depth > MAX_LINK_DEPTH ? ELOOP : ENAMETOOLONG;
        return -1;
    }
    int at = openat(directory, path[0] == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (char *name = copy + strspn(copy, "/"); at >= 0;) {
        char *rest = name + strcspn(name, "/");
        const bool is_last = *rest == '\0';
        *rest = '\0';
        const int next = is_last ? open_part(at, *name != '\0' ? name : ".", flags, mode, depth)
                                 : open_part(at, name, O_PATH | O_DIRECTORY, 0, depth);
        const int saved_errno = errno;
        close(at);
        errno = saved_errno;
        if (is_last)
            return next;
        at = next;
        name = rest + 1 + strspn(rest + 1, "/");
    }
    return -1;
}

static int open_part(int directory, const char *name, int flags, mode_t mode, int depth)
{
    const int fd = openat(directory, name, flags | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY, mode);
    if (fd >= 0 || (errno != ELOOP && errno != ENOTDIR))
        return fd;

    const int link = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (link < 0)
        return -1;
    struct stat status;
    struct stat proc;
    char target[PATH_MAX];
    const bool is_link = fstat(link, &status) == 0 && S_ISLNK(status.st_mode);
    const ssize_t length = readlinkat(link, "", target, sizeof target - 1);
    close(link);
    if (!is_link || length <= 0 || !is_ours(&status)) {
        errno = is_link ? ELOOP : ENOTDIR;
        return -1;
    }
    /* The links of /proc, as behind /dev/stdout, lead to open files and not to paths. */
    if (stat("/proc/self", &proc) == 0 && proc.st_dev == status.st_dev)
        return openat(directory, name, flags | O_CLOEXEC | O_NOCTTY, mode);
    target[length] = '\0';
    return open_below(directory, target, flags, mode, depth + 1);
}

int file_open_output(const char *path, int flags, mode_t mode, struct error *error)
{
    const int fd = open_below(AT_FDCWD, path, flags, mode, 0);
    if (fd < 0)
        error_set(error, "%s: %s", path,
                  errno == ELOOP ? "refusing to follow a symbolic link that another user made"
                                 : strerror(errno));
    return fd;
}

bool file_claim(int fd)
{
    struct stat status;
    struct flock lock = {.l_type = F_WRLCK};
    return fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || fcntl(fd, F_SETLK, &lock) == 0 ||
           (errno != EAGAIN && errno != EACCES);
}

static bool refuse_claimed(const char *path, struct error *error)
{
    return fail(error, "%s is being recorded by another hwtop; choose another name", path);
}

bool file_is_unclaimed(const char *path, struct error *error)
{
    struct flock lock = {.l_type = F_RDLCK};
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return true;
    const bool is_claimed = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return !is_claimed || refuse_claimed(path, error);
}

int file_create(const char *path, bool overwrites, struct error *error)
{
    const int fd =
        file_open_output(path, O_WRONLY | O_CREAT | (overwrites ? 0 : O_EXCL), 0666, error);
    if (fd < 0 && errno == EEXIST)
        error_set(error, "%s exists; choose another name, or let --force overwrite it", path);
    if (fd < 0)
        return -1;
    if (file_claim(fd))
        return fd;
    refuse_claimed(path, error);
    close(fd);
    return -1;
}

bool file_empty(int fd)
{
    /* A pipe or a device has no length to cut. */
    return ftruncate(fd, 0) == 0 || errno == EINVAL;
}

/* The directory that holds `path`, and the name within it. */
static int open_parent(const char *path, const char **name)
{
    const char *slash = strrchr(path, '/');
    char parent[PATH_MAX];
    text_format(parent, sizeof parent, "%.*s.", slash != NULL ? (int)(slash - path) + 1 : 0, path);
    *name = slash != NULL ? slash + 1 : path;
    return open_below(AT_FDCWD, parent, O_PATH | O_DIRECTORY, 0, 0);
}

bool file_has_place(const char *path, struct error *error)
{
    const char *name;
    const int parent = open_parent(path, &name);
    const bool is_writable = parent >= 0 && faccessat(parent, ".", W_OK | X_OK, 0) == 0;
    if (!is_writable)
        error_set(error, "cannot write in the folder of %s: %s", path, strerror(errno));
    if (parent >= 0)
        close(parent);
    return is_writable;
}

/* NULL when there is none. An empty name is this user. */
static const char *home_of(const char *name)
{
    const char *home = name[0] == '\0' ? secure_getenv("HOME") : NULL;
    if (home != NULL && home[0] == '/')
        return home;
    const struct passwd *user = name[0] == '\0' ? getpwuid(geteuid()) : getpwnam(name);
    return user != NULL ? user->pw_dir : NULL;
}

bool file_expand_home(char *out, size_t size, const char *path, struct error *error)
{
    const char *home = "";
    if (path[0] == '~') {
        char name[LOGIN_NAME_MAX];
        const size_t length = strcspn(path, "/");
        text_format(name, sizeof name, "%.*s", (int)length - 1, path + 1);
        home = home_of(name);
        if (home == NULL)
            return fail(error, "there is no home directory for ~%s", name);
        path += length;
    }
    return text_format(out, size, "%s%s", home, path) || fail(error, "the path is too long");
}

void file_make_parents(const char *path)
{
    char part[PATH_MAX];
    if (!text_copy(part, sizeof part, path) || part[0] == '\0')
        return;
    for (char *slash = strchr(part + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const char *name;
        const int parent = open_parent(part, &name);
        if (parent < 0)
            return;
        mkdirat(parent, name, 0700);
        close(parent);
        *slash = '/';
    }
}

bool file_state_path(char *out, size_t size, const char *name, struct error *error)
{
    const char *state = secure_getenv("XDG_STATE_HOME");
    const char *below = "";
    if (state == NULL || state[0] != '/') {
        state = home_of("");
        below = "/.local/state";
    }
    if (state == NULL)
        return fail(error, "no place for %s: set HOME or XDG_STATE_HOME", name);
    if (!text_format(out, size, "%s%s/hwtop/%s", state, below, name))
        return fail(error, "no place for %s: %s", name, strerror(ENAMETOOLONG));
    return true;
}

bool file_write_all(int fd, const void *bytes, size_t length)
{
    const char *at = bytes;
    while (length > 0) {
        const ssize_t written = write(fd, at, length);
        if (written < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        if (written < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (written < 0)
            return false;
        at += written;
        length -= (size_t)written;
    }
    return true;
}

bool file_read_all(const char *path, size_t limit_bytes, struct buffer *out, struct error *error)
{
    enum {
        STEP_BYTES = 16384
    };
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail(error, "%s: %s", path, strerror(errno));
    buffer_clear(out);
    ssize_t count;
    while (out->length <= limit_bytes &&
           (count = read(fd, buffer_reserve(out, STEP_BYTES), STEP_BYTES)) != 0) {
        if (count < 0 && errno != EINTR) {
            error_set(error, "%s: %s", path, strerror(errno));
            close(fd);
            return false;
        }
        buffer_resize(out, out->length + (count > 0 ? (size_t)count : 0));
    }
    close(fd);
    if (out->length <= limit_bytes)
        return true;
    errno = EFBIG;
    return fail(error, "%s: larger than the limit of %zu KiB", path, limit_bytes / 1024);
}

bool file_replace(const char *path, const void *bytes, size_t length, struct error *error)
{
    const char *name;
    const int parent = open_parent(path, &name);
    if (parent < 0)
        return fail(error, "%s: %s", path, strerror(errno));
    struct stat old;
    const bool exists = fstatat(parent, name, &old, AT_SYMLINK_NOFOLLOW) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        close(parent);
        return fail(error, "%s: not a plain file, so it cannot be replaced", path);
    }

    char draft[NAME_MAX + 1];
    text_format(draft, sizeof draft, ".%.200s.%ld.new", name, (long)getpid());
    const int fd = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    bool done = fd >= 0 && (!exists || fchmod(fd, old.st_mode & 0777) == 0) &&
                file_write_all(fd, bytes, length);
    done = (fd < 0 || close(fd) == 0) && done && renameat(parent, draft, parent, name) == 0;
    if (!done) {
        error_set(error, "%s: %s", path, strerror(errno));
        if (fd >= 0)
            unlinkat(parent, draft, 0);
    }
    close(parent);
    return done;
}
