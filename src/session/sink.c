#include "session/sink.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/parse.h"
#include "base/signals.h"
#include "base/text.h"
#include "os/launched.h"
#include "os/rank.h"

enum {
    MAX_QUEUE_BYTES = 8 << 20,
    PACKET_BYTES = 32 << 10,
    /* The writer's answers: one of these letters, and after a failure its text. */
    SAYS_OPEN = 'o',
    SAYS_DONE = 'd',
    SAYS_FAILED = 'f',
};

/* A name from outside must stay one part of the path. */
static void add_name(struct buffer *out, const char *name)
{
    for (; *name != '\0'; name++)
        buffer_add_byte(out, *name == '/' ? '_' : (uint8_t)*name);
}

static const char *job_name(const struct model *model)
{
    const char *job = model_job(model);
    /* Outside a scheduler's job a command goes by its pid, which no script could foresee. */
    if (job == NULL || (launched.pid != 0 && text_after(job, "pid") != NULL))
        job = getenv("SLURM_JOB_ID");
    return job != NULL && *job != '\0' ? job : "nojob";
}

static void add_rank(struct buffer *out)
{
    uint32_t rank;
    if (rank_of_self(&rank))
        buffer_printf(out, "%" PRIu32, rank);
    else
        buffer_add_text(out, "norank");
}

static void add_time(struct buffer *out)
{
    char text[32] = "";
    struct tm parts;
    const time_t now = (time_t)(clock_wall_ns() / NS_PER_S);
    if (localtime_r(&now, &parts) != NULL)
        strftime(text, sizeof text, "%Y%m%d-%H%M%S", &parts);
    buffer_add_text(out, text);
}

bool sink_path(char out[PATH_MAX], const char *pattern, const struct model *model,
               struct error *error)
{
    struct buffer path = {0};
    bool is_known = true;
    for (const char *next = pattern; is_known && *next != '\0'; next++) {
        if (*next != '%' || *++next == '%')
            buffer_add_byte(&path, (uint8_t)*next);
        else if (*next == 'h')
            add_name(&path, model->host);
        else if (*next == 'j')
            add_name(&path, job_name(model));
        else if (*next == 'r')
            add_rank(&path);
        else if (*next == 't')
            add_time(&path);
        else
            is_known = false;
    }
    const bool fits = text_copy(out, PATH_MAX, buffer_text(&path));
    buffer_free(&path);
    if (!is_known)
        return fail(error,
                    "%s: a %% must be followed by h (host), j (job), r (rank), t (time) or %%",
                    pattern);
    return fits || fail(error, "the recording's name is too long");
}

/* A copy of a worker's pipe or of the terminal would keep it open after hwtop has closed it. */
static void close_all_but(int kept, int also_kept)
{
    DIR *listing = opendir("/proc/self/fd");
    if (listing == NULL) {
        for (int fd = 0; fd < 1024; fd++) {
            if (fd != kept && fd != also_kept)
                close(fd);
        }
        return;
    }
    for (const struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        int64_t fd;
        if (parse_i64(entry->d_name, &fd) && fd != kept && fd != also_kept && fd != dirfd(listing))
            close((int)fd);
    }
    closedir(listing);
}

static void answer(int link, char letter, const char *text)
{
    char packet[sizeof(struct error) + 1];
    text_format(packet, sizeof packet, "%c%s", letter, text);
    send(link, packet, strlen(packet) + 1, MSG_NOSIGNAL);
}

static int open_file(const char *path, bool overwrites, struct error *error)
{
    if (!text_equal(path, "-"))
        return file_create(path, overwrites, error);
    file_claim(STDOUT_FILENO);
    return STDOUT_FILENO;
}

static bool copy_to_file(int link, const char *path, bool overwrites, struct error *error)
{
    const int fd = open_file(path, overwrites, error);
    if (fd < 0)
        return false;
    answer(link, SAYS_OPEN, "");
    char packet[PACKET_BYTES];
    bool is_written = true;
    bool holds_old = overwrites && !text_equal(path, "-");
    for (ssize_t count; is_written && (count = read(link, packet, sizeof packet)) != 0;) {
        /* A reset says only that hwtop left without reading an answer; its packets follow. */
        if (count < 0 && errno != EINTR && errno != ECONNRESET)
            break;
        if (count < 0)
            continue;
        is_written = (!holds_old || file_empty(fd)) && file_write_all(fd, packet, (size_t)count);
        holds_old = false;
    }
    return (is_written && close(fd) == 0) || errno == EPIPE ||
           fail(error, "cannot write %s: %s", text_equal(path, "-") ? "the output" : path,
                strerror(errno));
}

/* It ends when hwtop does, and not before: what it has been handed belongs in the file. */
static _Noreturn void run_writer(int link, const char *path, bool overwrites)
{
    signals_leave_to_parent();
    signal(SIGTSTP, SIG_IGN);
    prctl(PR_SET_NAME, "hwtop:record");
    close_all_but(link, text_equal(path, "-") ? STDOUT_FILENO : link);
    struct error error;
    if (copy_to_file(link, path, overwrites, &error))
        answer(link, SAYS_DONE, "");
    else
        answer(link, SAYS_FAILED, error.text);
    _exit(0);
}

void sink_start(struct sink *sink, const char *path, bool overwrites)
{
    *sink = (struct sink){.state = SINK_FAILED};
    text_copy(sink->path, sizeof sink->path, path);
    int ends[2] = {-1, -1};
    const bool is_linked = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;
    sink->pid = is_linked ? fork() : -1;
    if (sink->pid == 0)
        run_writer(ends[1], path, overwrites);
    if (sink->pid < 0)
        error_set(&sink->error, "cannot start writing %s: %s", path, strerror(errno));
    else
        sink->state = SINK_OPENING;
    if (is_linked)
        close(ends[1]);
    if (is_linked && sink->pid < 0)
        close(ends[0]);
    sink->fd = ends[0];
}

bool sink_is_active(const struct sink *sink)
{
    return sink->state == SINK_OPENING || sink->state == SINK_WRITING;
}

static void conclude(struct sink *sink, enum sink_state state)
{
    close(sink->fd);
    while (waitpid(sink->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    buffer_free(&sink->queue);
    sink->state = state;
}

static void hear_writer(struct sink *sink)
{
    while (sink_is_active(sink)) {
        char packet[sizeof(struct error) + 2] = "";
        const ssize_t count = recv(sink->fd, packet, sizeof packet - 1, MSG_DONTWAIT);
        if (count < 0 && (errno == EINTR || errno == ECONNRESET))
            continue;
        if (count < 0)
            return;
        if (packet[0] == SAYS_OPEN) {
            sink->state = SINK_WRITING;
            continue;
        }
        if (count == 0)
            error_set(&sink->error, "the process that writes %s was killed", sink->path);
        else
            error_set(&sink->error, "%s", packet + 1);
        conclude(sink, packet[0] == SAYS_DONE ? SINK_DONE : SINK_FAILED);
    }
}

void sink_pump(struct sink *sink)
{
    hear_writer(sink);
    if (!sink_is_active(sink))
        return;
    size_t sent = 0;
    while (sent < sink->queue.length) {
        const size_t left = sink->queue.length - sent;
        const ssize_t count = send(sink->fd, sink->queue.data + sent, smaller(left, PACKET_BYTES),
                                   MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count <= 0)
            break;
        sent += (size_t)count;
    }
    sink->bytes += sent;
    buffer_drop_front(&sink->queue, sent);
    if (sink->is_finishing && sink->queue.length == 0)
        shutdown(sink->fd, SHUT_WR);
}

bool sink_add(struct sink *sink, const struct buffer *bytes)
{
    const bool fits = sink_is_active(sink) && sink->queue.length < MAX_QUEUE_BYTES;
    if (fits)
        buffer_add(&sink->queue, bytes->data, bytes->length);
    sink_pump(sink);
    return fits;
}

void sink_finish(struct sink *sink)
{
    sink->is_finishing = true;
    sink_pump(sink);
}

struct pollfd sink_pollfd(const struct sink *sink)
{
    return (struct pollfd){
        .fd = sink_is_active(sink) ? sink->fd : -1,
        .events = sink->queue.length > 0 ? POLLIN | POLLOUT : POLLIN,
    };
}

bool sink_wait(struct sink *sink, int patience_ms)
{
    while (sink->is_finishing ? sink_is_active(sink) : sink->state == SINK_OPENING) {
        struct pollfd link = sink_pollfd(sink);
        if (poll(&link, 1, patience_ms) == 0)
            return false;
        sink_pump(sink);
    }
    return true;
}

void sink_free(struct sink *sink)
{
    if (sink_is_active(sink))
        close(sink->fd);
    buffer_free(&sink->queue);
    sink->state = SINK_UNUSED;
}
