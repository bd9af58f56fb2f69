#include "capture/script.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    KEY_SIZE = CAPTURE_NAME_SIZE + 64
};

struct answer {
    size_t tick;
    int errno_value;
    struct buffer bytes;
};

struct answers {
    char *key;
    struct answer *items;
    size_t count;
    size_t capacity;
    size_t next;
};

static struct script *playing;

static const char *key_of(char out[KEY_SIZE], const char *call, const char *name, uint64_t at)
{
    text_format(out, KEY_SIZE, "%s %s 0x%" PRIx64, call, name, at);
    return out;
}

void script_add(struct script *script, size_t tick, const char *call, const char *name, uint64_t at,
                int errno_value, const struct buffer *bytes)
{
    char key[KEY_SIZE];
    struct answers *answers = map_get(&script->answers, key_of(key, call, name, at));
    if (answers == NULL) {
        script->all =
            grow_array(script->all, &script->capacity, script->count + 1, sizeof(struct answers *));
        answers = script->all[script->count++] = xcalloc(1, sizeof *answers);
        answers->key = xstrdup(key);
        map_put(&script->answers, answers->key, answers);
    }
    answers->items =
        grow_array(answers->items, &answers->capacity, answers->count + 1, sizeof *answers->items);
    struct answer *answer = &answers->items[answers->count++];
    *answer = (struct answer){.tick = tick, .errno_value = errno_value};
    buffer_add(&answer->bytes, buffer_text(bytes), bytes->length);
}

/* NULL, with errno set, where the call failed or was never made. */
static const struct buffer *ask(const char *call, const char *name, uint64_t at)
{
    char key[KEY_SIZE];
    struct answers *answers = map_get(&playing->answers, key_of(key, call, name, at));
    if (answers == NULL) {
        if (playing->unanswered++ == 0)
            text_copy(playing->first_unanswered, sizeof playing->first_unanswered, key);
        errno = ENOENT;
        return NULL;
    }
    while (answers->next < answers->count && answers->items[answers->next].tick < playing->tick)
        answers->next++;
    const bool is_new = answers->next == 0 || (answers->next < answers->count &&
                                               answers->items[answers->next].tick == playing->tick);
    answers->next += is_new;
    const struct answer *answer = &answers->items[answers->next - 1];
    if (answer->errno_value == 0)
        return &answer->bytes;
    /* A caller that tries again after an interrupt must come to an end. */
    errno = answer->errno_value == EINTR && !is_new ? EIO : answer->errno_value;
    return NULL;
}

static ssize_t give(const struct buffer *answer, void *bytes, size_t size)
{
    if (answer == NULL)
        return -1;
    const size_t length = answer->length < size ? answer->length : size;
    memcpy(bytes, buffer_text(answer), length);
    return (ssize_t)length;
}

static uint64_t number_in(const struct buffer *answer)
{
    return answer != NULL ? strtoull(buffer_text(answer), NULL, 10) : 0;
}

static struct open_file *file_of(int fd)
{
    struct open_file *file = open_files_find(&playing->files, fd);
    if (file == NULL)
        die("descriptor %d is not open", fd);
    return file;
}

static int play_open(const char *path, int flags)
{
    static int next_fd = 1000;
    (void)flags;
    return ask("open", path, 0) != NULL ? open_files_add(&playing->files, next_fd++, path)->fd : -1;
}

static int play_perf_event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd)
{
    char name[CAPTURE_NAME_SIZE];
    (void)pid;
    (void)group_fd;
    perf_event_name(name, attr, cpu);
    return play_open(name, 0);
}

static int play_close(int fd)
{
    open_files_remove(&playing->files, fd);
    return 0;
}

static ssize_t play_pread(int fd, void *bytes, size_t size, off_t offset)
{
    return give(ask("read", file_of(fd)->name, (uint64_t)offset), bytes, size);
}

/* A backend may since have learnt to read on to the end of a file that it then read once. */
static ssize_t play_read(int fd, void *bytes, size_t size)
{
    char key[KEY_SIZE];
    struct open_file *file = file_of(fd);
    if (file->position > 0 &&
        map_get(&playing->answers, key_of(key, "read", file->name, file->position)) == NULL)
        return 0;
    const ssize_t done = play_pread(fd, bytes, size, (off_t)file->position);
    if (done > 0 && !file->is_counter)
        file->position += (uint64_t)done;
    return done;
}

static ssize_t play_write(int fd, const void *bytes, size_t size)
{
    (void)fd, (void)bytes, (void)size;
    errno = EROFS;
    return -1;
}

static ssize_t play_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    (void)offset;
    return play_write(fd, bytes, size);
}

static int play_ioctl(int fd, unsigned long request, void *argument)
{
    const char *name = file_of(fd)->name;
    if (ask("ioctl", name, request) == NULL)
        return -1;
    if (playing->ioctl == NULL || request != playing->ioctl->request)
        return 0;
    const struct register_batch batch = playing->ioctl->batch_of(argument);
    for (size_t i = 0; i < batch.count; i++) {
        const struct buffer *value = ask("mmr", name, batch.addresses[i]);
        if (value == NULL)
            return -1;
        batch.values[i] = number_in(value);
    }
    return 0;
}

static int play_access(const char *path, int mode)
{
    return ask("access", path, (uint64_t)mode) != NULL ? 0 : -1;
}

static ssize_t play_readlink(const char *path, char *out, size_t size)
{
    return give(ask("link", path, 0), out, size);
}

static int play_list(const char *path, os_entry_fn *visit, void *context)
{
    const struct buffer *names = ask("list", path, 0);
    if (names == NULL)
        return -1;
    char *copy = xstrdup(buffer_text(names));
    for (char *rest = copy, *name; (name = strsep(&rest, "/")) != NULL && rest != NULL;)
        visit(name, context);
    free(copy);
    return 0;
}

static uint64_t play_clock(void)
{
    return number_in(ask("clock", "monotonic", 0));
}

void script_play(struct script *script, size_t tick)
{
    static const struct os seam = {
        .open = play_open,
        .close = play_close,
        .read = play_read,
        .write = play_write,
        .pread = play_pread,
        .pwrite = play_pwrite,
        .ioctl = play_ioctl,
        .access = play_access,
        .readlink = play_readlink,
        .list = play_list,
        .perf_event_open = play_perf_event_open,
        .map = os_cannot_map,
        .library_open = capture_refuse_library,
        .monotonic_ns = play_clock,
    };
    playing = script;
    script->tick = tick;
    os = &seam;
}

void script_rewind(struct script *script)
{
    for (size_t i = 0; i < script->count; i++)
        script->all[i]->next = 0;
    script->unanswered = 0;
}

void script_free(struct script *script)
{
    for (size_t i = 0; i < script->count; i++) {
        for (size_t k = 0; k < script->all[i]->count; k++)
            buffer_free(&script->all[i]->items[k].bytes);
        free(script->all[i]->items);
        free(script->all[i]->key);
        free(script->all[i]);
    }
    while (script->files.count > 0)
        open_files_remove(&script->files, script->files.files[0].fd);
    free(script->files.files);
    free(script->all);
    map_free(&script->answers);
}
