/* The busy processes outside the job, looked for only while its threads wait for a CPU. */
#pragma once

#include "backends/job/census.h"
#include "base/buffer.h"
#include "model/sample.h"

/* Zeroed, it has not looked yet. */
struct neighbours {
    struct census census; /* the whole node's; the job's own may see only its cgroups */
    uint64_t next_look_ns;
    struct buffer text;
};

void neighbours_sample(struct neighbours *neighbours, struct sample *sample,
                       const struct members *members, bool is_wanted);
void neighbours_free(struct neighbours *neighbours);
