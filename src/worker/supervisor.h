/* All the workers together. Nothing here blocks, except briefly in `supervisor_free`. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "worker/worker.h"

struct supervisor {
    struct worker_shared shared;
    struct worker *workers[MODEL_MAX_SOURCES];
    size_t count;
    const struct backend *registers_of;
};

/* With `registers_of`, only that backend's register driver runs. */
struct supervisor *supervisor_new(struct model *model, struct settings *settings,
                                  const struct demand *demand, const struct backend *registers_of,
                                  struct error *error);
void supervisor_free(struct supervisor *supervisor);

/* After the settings or the demand have changed. */
void supervisor_configure(struct supervisor *supervisor);
void supervisor_ask(struct supervisor *supervisor, enum sample_ask ask, uint64_t elapsed_ns);
/* Is an answer still to come from a worker that is usually punctual, or from any? */
bool supervisor_is_waiting(const struct supervisor *supervisor, bool for_any);
void supervisor_close_round(struct supervisor *supervisor);

/* Of every worker that has ever run. */
uint64_t supervisor_cpu_ns(const struct supervisor *supervisor);

/* Three descriptors for each worker. */
size_t supervisor_prepare(const struct supervisor *supervisor, struct pollfd *fds,
                          uint64_t *deadline_ns);
void supervisor_step(struct supervisor *supervisor, const struct pollfd *fds);

/* Sends a call to the backend's register driver. `shared.call` holds it, and in time its outcome.
 */
void supervisor_call(struct supervisor *supervisor, const struct backend *backend,
                     const struct register_call *call);
