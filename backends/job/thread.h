/* One thread's files in /proc, read no more often than they can have news. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/job/members.h"
#include "backends/job/sampler.h"
#include "model/sample.h"
#include "os/sysfs.h"

enum {
    /* Of the usual 1,024. Past this, files are opened at each reading, at three times the cost. */
    MAX_HELD_DESCRIPTORS = 768
};

enum thread_metric {
    THREAD_PID,
    THREAD_STARTED,
    THREAD_NAME,
    THREAD_CPUS,
    THREAD_SLEEPS_IN,
    THREAD_STATE,
    THREAD_LAST_CPU,
    THREAD_RUN,
    THREAD_QUEUED,
    THREAD_KERNEL,
    THREAD_FAULTS,
    THREAD_SAMPLES, /* one for each code_kind */
    THREAD_OWN_CALLS = THREAD_SAMPLES + CODE_KIND_COUNT,
    THREAD_RUNTIME_CALLS,
};

extern const struct entity_type thread_type;

/* What all of a job's threads share. Zeroed, but for the sample, it is ready. */
struct thread_reader {
    struct sample *sample;
    const char *why_unsampled; /* NULL while instruction addresses are wanted */
    uint64_t interval_ns;
    uint64_t refused_until_ns; /* for want of locked memory */
    size_t held_descriptors;
    size_t pauses; /* in this sample */
    struct listing listing;
    struct buffer text;
};

enum thread_file {
    FILE_SCHEDSTAT,
    FILE_STAT,
    FILE_WCHAN,
    FILE_COUNT,
};

struct thread {
    int32_t tid;
    struct entity *entity;
    int fds[FILE_COUNT]; /* -1 unless held */
    struct member stat;
    uint64_t run_ns;
    uint64_t run_at_stat_ns;
    uint64_t queued_ns;
    uint64_t run_rise_ns; /* these two since the look before */
    uint64_t queued_rise_ns;
    bool has_schedstat;
    uint32_t stirs; /* the looks in a row at which it had run a little, and slept as before */
    bool is_blocked;
    uint64_t found_ns;
    uint64_t looked_ns;
    uint64_t described_ns; /* these three are 0 at first */
    uint64_t stat_read_ns;
    uint64_t busy_ns;
    struct sampler sampler;
    uint64_t ring_interval_ns; /* for which its ring was sized */
    struct sample_counts counts;
    const char *refusal;
    uint64_t refused_ns;
};

struct thread thread_new(int32_t tid, uint64_t now_ns);
/* Publishes its times, state and binding. Returns 0 or an errno. */
int thread_read(struct thread *thread, struct thread_reader *reader, int32_t pid, bool is_rebound);
void thread_close(struct thread *thread, struct thread_reader *reader);
