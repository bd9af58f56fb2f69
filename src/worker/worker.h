/* hwtop's side of one worker: starts it, listens to it, and starts it again when it ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "worker/child.h"
#include "worker/protocol.h"

/* What all workers have in common. */
struct worker_shared {
    struct model *model;
    struct settings *settings;
    const struct demand *demand;
    uint64_t elapsed_ns; /* the latest time that was given to a worker */
    uint64_t hang_timeout_ns;
    uint64_t round_wait_ns; /* an answer within this is punctual */
    bool shows_early;       /* readings between ticks are wanted, as on screen */
    bool has_update;
    struct register_call call; /* the latest, with its outcome */
    /* Optional: frees in a new worker what only the main process needs. A worker that starts late
     * would otherwise keep the old copy of each page that the main process goes on to change. */
    void (*shed)(void *context);
    void *shed_context;
};

enum sample_ask {
    ASK_NONE,
    ASK_PEEK, /* a sample between ticks, which yields no rates */
    ASK_TICK,
};

struct worker {
    struct worker_shared *shared;
    struct source *source;
    const struct driver *driver;
    const char *instance;

    struct child child;
    struct sample_decoder *decoder;
    struct buffer in;
    struct buffer out;
    struct buffer printed;
    size_t printed_bytes; /* these two since the last tick */
    size_t printed_lines;

    enum sample_ask ask;
    enum sample_ask next_ask;
    bool has_call;
    bool has_answered;
    bool is_late;
    bool is_dirty;    /* it may have left hardware programmed */
    bool explain_end; /* it ended by itself, and its status will say how */
    enum source_state logged_state;
    char remark[512];
    uint64_t asked_ns;
    uint64_t answered_ns;
    uint64_t started_ns;
    uint64_t retry_ns;
    uint64_t probe_wait_ns; /* grows while its hardware is not found */
    uint64_t backoff_ns;    /* grows while its processes fail */
    uint64_t ended_cpu_ns;  /* of its earlier processes */
};

bool worker_is_running(const struct worker *worker);
/* Probes, and starts the process where its hardware may exist. */
void worker_start(struct worker *worker, uint64_t now_ns);
void worker_configure(struct worker *worker);
void worker_ask(struct worker *worker, enum sample_ask ask, uint64_t now_ns);
void worker_call(struct worker *worker, uint64_t now_ns);

void worker_flush(struct worker *worker);
void worker_receive(struct worker *worker, uint64_t now_ns);
bool worker_may_print(const struct worker *worker);
void worker_read_output(struct worker *worker);
/* Reaps, restarts or kills as time requires; `worker_deadline` says when that is next needed. */
void worker_tend(struct worker *worker, uint64_t now_ns);
uint64_t worker_deadline(const struct worker *worker);
/* At the end of a round: its source is ok if it has answered, else stale. */
void worker_close_round(struct worker *worker, uint64_t now_ns);
