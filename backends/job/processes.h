/* The job's processes: their binding always, and the rest while somebody wants it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/job/cpus.h"
#include "backends/job/members.h"
#include "backends/job/neighbours.h"
#include "backends/job/threads.h"
#include "model/backend.h"

/* Zeroed, but for the context, it is empty. */
struct processes {
    const struct driver_context *context;
    const struct members *members;
    struct process *items; /* one for each member, as of the last scan */
    size_t count;
    struct cpus *cpus; /* NULL while the threads are not measured */
    struct thread_reader reader;
    struct neighbours neighbours;
    uint64_t others_run_ns; /* lately, beyond a small share */
    uint64_t pages_allowed_ns;
    size_t pages_turn;
};

/* Whether a table is wanted that is worth a worker even without a job. */
bool processes_are_wanted(const struct demand *demand);
/* Call within a sample, when the members or the demand have changed and every few seconds. */
void processes_scan(struct processes *processes, const struct members *members);
/* Returns whether anything but the members may have run lately. */
bool processes_sample(struct processes *processes);
void processes_free(struct processes *processes);
