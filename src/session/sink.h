/* Where a recording goes. A process of its own opens and writes the file, so that a stalled file
 * system stalls nothing else. */
#pragma once

#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "model/model.h"

enum sink_state {
    SINK_UNUSED,
    SINK_OPENING,
    SINK_WRITING,
    SINK_DONE,   /* all is written, or a pipe's reader has left */
    SINK_FAILED, /* see `error` */
};

struct sink {
    enum sink_state state;
    char path[PATH_MAX];
    struct error error;
    bool is_finishing;
    uint64_t bytes; /* handed to the writer */
    struct buffer queue;
    int fd;
    pid_t pid;
};

/* Expands %h (host), %j (job), %r (rank), %t (time) and %%. */
bool sink_path(char out[PATH_MAX], const char *pattern, const struct model *model,
               struct error *error);

/* "-" is the standard output. A file that it overwrites stays whole until the first bytes come. */
void sink_start(struct sink *sink, const char *path, bool overwrites);
bool sink_is_active(const struct sink *sink);
/* False when too much is waiting to be written, and these bytes were dropped. */
bool sink_add(struct sink *sink, const struct buffer *bytes);
/* Says that nothing more will come. */
void sink_finish(struct sink *sink);
/* Moves things on without waiting. Call it when `sink_pollfd` is ready, or now and then. */
void sink_pump(struct sink *sink);
struct pollfd sink_pollfd(const struct sink *sink);
/* Waits until the file is open or, once finishing, written. False after this long without news. */
bool sink_wait(struct sink *sink, int patience_ms);
/* A writer that is still at work goes on by itself with what it has been handed. */
void sink_free(struct sink *sink);
