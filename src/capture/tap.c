#include "capture/tap.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/lines.h"
#include "capture/scrub.h"

enum {
    READ_STEP_BYTES = 65536,
    MAX_REWRITTEN_BYTES = 16 << 20,
};

static struct {
    const struct os *below;
    const struct capture_policy *policy;
    int out_fd;
    uint64_t salt;
    struct open_files files;
    struct map true_addresses; /* by the made-up ones */
    struct buffer line;
} tap;

void capture_tap_send(struct buffer *line)
{
    buffer_add_byte(line, '\n');
    if (!file_write_all(tap.out_fd, line->data, line->length))
        _exit(1);
    buffer_clear(line);
}

/* Returns `result` and keeps errno. */
static ssize_t note(const char *call, const char *name, uint64_t at, ssize_t result,
                    const void *bytes, size_t length)
{
    const int cause = errno;
    if (!tap.policy->saves_only_samples) {
        buffer_printf(&tap.line, "call %s", call);
        line_add_text(&tap.line, name);
        buffer_printf(&tap.line, " 0x%" PRIx64 " %d", at, result < 0 ? cause : 0);
        line_add_bytes(&tap.line, bytes, result < 0 ? 0 : length);
        capture_tap_send(&tap.line);
    }
    errno = cause;
    return result;
}

static void note_number(const char *call, const char *name, uint64_t at, uint64_t number)
{
    char text[24];
    text_format(text, sizeof text, "%" PRIu64, number);
    note(call, name, at, 0, text, strlen(text));
}

static int refuse_with(int cause)
{
    errno = cause;
    return -1;
}

/* Only 32 bits of a salted hash stand for the address, which cannot be worked back from them. */
static void disguise(char *text)
{
    size_t length;
    for (char *at = text; (at = scrub_find_address(at, &length)) != NULL; at += length) {
        char real[CAPTURE_NAME_SIZE];
        char made_up[CAPTURE_NAME_SIZE];
        text_format(real, sizeof real, "%.*s", (int)length, at);
        text_format(made_up, sizeof made_up, "%" PRIx64 "%s", tap.salt, real);
        text_format(made_up, sizeof made_up, "%0*" PRIx32, (int)length, hash_text(made_up));
        if (map_get(&tap.true_addresses, made_up) == NULL)
            map_put(&tap.true_addresses, xstrdup(made_up), xstrdup(real));
        memcpy(at, made_up, length);
    }
}

static const char *true_path(char out[CAPTURE_NAME_SIZE], const char *path)
{
    text_copy(out, CAPTURE_NAME_SIZE, path);
    size_t length;
    for (char *at = out; (at = scrub_find_address(at, &length)) != NULL; at += length) {
        char made_up[CAPTURE_NAME_SIZE];
        text_format(made_up, sizeof made_up, "%.*s", (int)length, at);
        const char *real = map_get(&tap.true_addresses, made_up);
        if (real != NULL)
            memcpy(at, real, length);
    }
    return out;
}

#define TRUE_PATH(path) true_path((char[CAPTURE_NAME_SIZE]){0}, path)

/* NULL, with errno set, for a path that is to seem absent. One that is undeclared may be private
 * itself, so it goes on a line that is not saved. */
static const struct safe_paths *admit(const char *call, const char *path, uint64_t at)
{
    const struct safe_paths *safe = policy_for_path(tap.policy, path);
    if (safe != NULL && !safe->is_withheld)
        return safe;
    if (safe == NULL) {
        buffer_add_text(&tap.line, TAP_UNDECLARED);
        line_add_text(&tap.line, path);
        capture_tap_send(&tap.line);
    } else {
        note(call, path, at, refuse_with(ENOENT), NULL, 0);
    }
    errno = ENOENT;
    return NULL;
}

static int tap_open(const char *path, int flags)
{
    const struct safe_paths *safe = admit("open", path, 0);
    if (safe == NULL)
        return -1;
    const int fd = tap.below->open(TRUE_PATH(path), flags);
    if (fd >= 0)
        open_files_add(&tap.files, fd, path)->safe = safe;
    return (int)note("open", path, 0, fd, NULL, 0);
}

static int tap_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
    char name[CAPTURE_NAME_SIZE];
    perf_event_name(name, attr, cpu);
    const int fd = tap.below->perf_event_open(attr, pid, cpu, group_fd);
    if (fd >= 0)
        open_files_add(&tap.files, fd, name);
    return (int)note("open", name, 0, fd, NULL, 0);
}

static int tap_close(int fd)
{
    open_files_remove(&tap.files, fd);
    return tap.below->close(fd);
}

static bool rewrite_afresh(struct open_file *file)
{
    struct buffer text = {0};
    ssize_t done;
    do {
        done = tap.below->pread(file->fd, buffer_reserve(&text, READ_STEP_BYTES), READ_STEP_BYTES,
                                (off_t)text.length);
        buffer_resize(&text, text.length + (done > 0 ? (size_t)done : 0));
    } while (done > 0 && text.length < MAX_REWRITTEN_BYTES);
    const int cause = errno;
    buffer_clear(&file->content);
    file->safe->rewrite(buffer_text(&text), &file->content);
    buffer_free(&text);
    errno = cause;
    return done >= 0;
}

/* As in /proc, each read from the start gives the present text. */
static ssize_t read_rewritten(struct open_file *file, void *bytes, size_t size, size_t offset)
{
    if (offset == 0 && !rewrite_afresh(file))
        return -1;
    const size_t left = offset < file->content.length ? file->content.length - offset : 0;
    if (left > 0)
        memcpy(bytes, file->content.data + offset, smaller(size, left));
    return (ssize_t)(smaller(size, left));
}

static bool is_rewritten(const struct open_file *file)
{
    return file->safe != NULL && file->safe->rewrite != NULL;
}

/* The mask is made no sooner than it is needed, because making it may wake a device. */
static ssize_t finish_read(struct open_file *file, uint8_t *bytes, ssize_t done, size_t offset)
{
    const struct safe_paths *safe = file->safe;
    const size_t length = done > 0 ? (size_t)done : 0;
    if (length > 0 && safe != NULL && safe->mask != NULL &&
        offset + length > safe->unmasked_bytes) {
        if (file->content.length == 0)
            safe->mask(file->fd, tap.below->pread, &file->content);
        for (size_t i = 0; i < length; i++)
            bytes[i] &=
                offset + i < file->content.length ? (uint8_t)file->content.data[offset + i] : 0;
    }
    return note("read", file->name, offset, done, bytes, length);
}

static ssize_t tap_pread(int fd, void *bytes, size_t size, off_t offset)
{
    struct open_file *file = open_files_find(&tap.files, fd);
    if (file == NULL)
        return refuse_with(EBADF);
    const ssize_t done = is_rewritten(file) ? read_rewritten(file, bytes, size, (size_t)offset)
                                            : tap.below->pread(fd, bytes, size, offset);
    return finish_read(file, bytes, done, (size_t)offset);
}

static ssize_t tap_read(int fd, void *bytes, size_t size)
{
    struct open_file *file = open_files_find(&tap.files, fd);
    if (file == NULL)
        return refuse_with(EBADF);
    const size_t offset = file->position;
    const ssize_t done = is_rewritten(file) ? read_rewritten(file, bytes, size, offset)
                                            : tap.below->read(fd, bytes, size);
    if (done > 0 && !file->is_counter)
        file->position += (size_t)done;
    return finish_read(file, bytes, done, offset);
}

static ssize_t tap_write(int fd, const void *bytes, size_t size)
{
    (void)fd, (void)bytes, (void)size;
    return refuse_with(EROFS);
}

static ssize_t tap_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    (void)offset;
    return tap_write(fd, bytes, size);
}

static int tap_ioctl(int fd, unsigned long request, void *argument)
{
    const struct open_file *file = open_files_find(&tap.files, fd);
    const struct safe_ioctl *safe = tap.policy->ioctl;
    const bool reads_registers = safe != NULL && request == safe->request;
    if (file == NULL || (!reads_registers && request != PERF_EVENT_IOC_ENABLE))
        return refuse_with(EROFS);
    const int result = tap.below->ioctl(fd, request, argument);
    note("ioctl", file->name, request, result, NULL, 0);
    if (result >= 0 && reads_registers) {
        const struct register_batch batch = safe->batch_of(argument);
        for (size_t i = 0; i < batch.count; i++)
            note_number("mmr", file->name, batch.addresses[i], batch.values[i]);
    }
    return result;
}

static int tap_access(const char *path, int mode)
{
    if (admit("access", path, (uint64_t)mode) == NULL)
        return -1;
    const int result = tap.below->access(TRUE_PATH(path), mode);
    return (int)note("access", path, (uint64_t)mode, result, NULL, 0);
}

static ssize_t tap_readlink(const char *path, char *out, size_t size)
{
    const struct safe_paths *safe = admit("link", path, 0);
    if (safe == NULL)
        return -1;
    char target[CAPTURE_NAME_SIZE];
    const ssize_t done = tap.below->readlink(TRUE_PATH(path), target, sizeof target - 1);
    if (done < 0)
        return note("link", path, 0, done, NULL, 0);
    target[done] = '\0';
    if (safe->rewrite != NULL) {
        struct buffer told = {0};
        safe->rewrite(target, &told);
        text_copy(target, sizeof target, buffer_text(&told));
        buffer_free(&told);
    }
    disguise(target);
    const size_t length = strnlen(target, smaller(size, sizeof target));
    memcpy(out, target, length);
    return note("link", path, 0, (ssize_t)length, target, length);
}

static void collect_name(const char *name, void *context)
{
    char copy[CAPTURE_NAME_SIZE];
    text_copy(copy, sizeof copy, name);
    disguise(copy);
    buffer_printf(context, "%s/", copy);
}

/* A slash ends each name, as no name can hold one. */
static int tap_list(const char *path, os_entry_fn *visit, void *context)
{
    if (admit("list", path, 0) == NULL)
        return -1;
    struct buffer names = {0};
    const int result = tap.below->list(TRUE_PATH(path), collect_name, &names);
    const int cause = errno;
    note("list", path, 0, result, names.data, names.length);
    char *rest = result >= 0 ? names.data : NULL;
    for (const char *name; (name = strsep(&rest, "/")) != NULL && rest != NULL;)
        visit(name, context);
    buffer_free(&names);
    errno = cause;
    return result;
}

static uint64_t tap_clock(void)
{
    const uint64_t now_ns = tap.below->monotonic_ns();
    note_number("clock", "monotonic", 0, now_ns);
    return now_ns;
}

void capture_tap_start(int out_fd, uint64_t salt, const struct capture_policy *policy)
{
    /* Not a copy of the seam below, so that a new call cannot pass unseen. */
    static struct os seam = {
        .open = tap_open,
        .close = tap_close,
        .read = tap_read,
        .write = tap_write,
        .pread = tap_pread,
        .pwrite = tap_pwrite,
        .ioctl = tap_ioctl,
        .access = tap_access,
        .readlink = tap_readlink,
        .list = tap_list,
        .perf_event_open = tap_perf_event_open,
        .map = os_cannot_map, /* what a ring holds could not be noted */
        .monotonic_ns = tap_clock,
    };
    seam.library_open = policy->saves_only_samples ? os->library_open : capture_refuse_library;
    seam.library_symbol = os->library_symbol;
    seam.set_time = os->set_time;
    seam.phase_name = os->phase_name;
    tap.below = os;
    tap.policy = policy;
    tap.out_fd = out_fd;
    tap.salt = salt;
    os = &seam;
}
