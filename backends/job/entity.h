/* The metrics of the one entity of type "job". */
#pragma once

#include "model/sample.h"

enum job_metric {
    JOB_RUNNING,
    JOB_KIND,
    JOB_NAMED,
    JOB_NAME,
    JOB_WHY_UNLISTED,
    JOB_CPUS,
    JOB_CPUS_GRANTED,
    JOB_MEMORY_NODES,
    JOB_CAN_SEND,
    JOB_PAGES,
    JOB_CPU_TIME,

    JOB_QUOTA_CGROUP,
    JOB_QUOTA_CPUS,
    JOB_QUOTA_PERIODS,
    JOB_THROTTLED_PERIODS,
    JOB_THROTTLED_TIME,

    JOB_MEMORY_CGROUP,
    JOB_MEMORY_LIMIT,
    JOB_MEMORY_USED,
    JOB_MEMORY_LIMIT_HITS,
    JOB_PAGES_SCANNED,
    JOB_REFAULTS,
    JOB_SWAP_USED,
    JOB_OOM_KILLS,
};

extern const struct entity_type job_type;

/* From `first` to `last`, both included. */
void job_set_missing(struct entity *job, enum job_metric first, enum job_metric last,
                     const char *reason);
