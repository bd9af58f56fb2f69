/* Where ticks come from: the workers, or a recording. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "model/model.h"

enum {
    FEED_MAX_FDS = 3 * MODEL_MAX_SOURCES
};

enum news {
    NEWS_NONE,   /* a signal, a deadline or the caller's own descriptor */
    NEWS_UPDATE, /* the tables were built again between ticks */
    NEWS_TICK,   /* the model advanced and the board ticked */
    NEWS_END,    /* a recording has no more; on screen it can still be rewound */
    NEWS_FAILED, /* the error says why */
};

enum feed_control {
    FEED_PAUSE, /* toggles a replay; a live feed never stops */
    FEED_FASTER,
    FEED_SLOWER,
    FEED_STEP_FORWARD,
    FEED_STEP_BACK,
    FEED_SEEK_FORWARD,
    FEED_SEEK_BACK,
    FEED_SEEK_START,
    FEED_SEEK_END,
    FEED_NEXT_FINDING,
};

enum {
    TIMELINE_SLOTS = 500
};

/* A whole recording at a glance. */
struct timeline {
    uint64_t first_wall_ns;
    uint64_t last_wall_ns;
    double position;                  /* of the tick on show, from 0 to 1 */
    bool has_finding[TIMELINE_SLOTS]; /* one was raised in this part of it */
};

struct feed {
    const struct feed_ops *ops;
};

struct feed_ops {
    /* What to wait for. `*deadline_ns` is monotonic and arrives as NEVER_NS. */
    size_t (*prepare)(struct feed *feed, struct pollfd fds[FEED_MAX_FDS], uint64_t *deadline_ns);
    /* Acts on the outcome of that wait. It never blocks, and takes at most one tick. */
    enum news (*step)(struct feed *feed, const struct pollfd *fds, struct error *error);
    /* False, with the reason, for what this feed cannot do. */
    bool (*control)(struct feed *feed, enum feed_control control, struct error *error);
    /* A few words for the header: "1.0s", "REPLAY 11:02:07 34% x4 PAUSED". */
    void (*describe)(const struct feed *feed, char *out, size_t size);
    /* These two are optional. A pipe has no timeline: NULL. */
    const struct timeline *(*timeline)(struct feed *feed);
    void (*seek)(struct feed *feed, double position);
    void (*close)(struct feed *feed);
};
