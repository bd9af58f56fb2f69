/* A worker's process: started so that it can neither disturb the terminal nor outlive hwtop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Pipes, since a socket pair takes a fifth longer to wake a worker and hear from it. */
struct channel {
    int requests;
    int answers;
};

/* Its descriptors are -1 when closed. The channel and the output never block. */
struct child {
    pid_t pid; /* 0 once it has been reaped */
    struct channel channel;
    int output;        /* its stdout and stderr */
    int sigpipe_guard; /* a second reader of its requests, for when it has just died */
    int status;
};

#define NO_CHILD ((struct child){.channel = {-1, -1}, .output = -1, .sigpipe_guard = -1})

typedef void child_fn(struct channel channel, void *context);

bool child_start(struct child *child, const char *name, child_fn *run, void *context,
                 struct error *error);
/* Waits for the one answer of a child that has only that to give, and then ends the child. */
bool child_take_answer(struct child *child, void *answer, size_t size, int patience_ms);
/* True once it is gone. `child_kill` also ends whatever it has started. */
bool child_reap(struct child *child);
bool child_await(struct child *child, uint64_t deadline_ns);
void child_kill(struct child *child);
/* Ends its requests and takes no more answers, which asks it to finish. */
void child_hang_up(struct child *child);
void child_close(struct child *child);
/* "was killed by SIGABRT", "exited with status 3". */
void child_describe_end(const struct child *child, char *out, size_t size);
