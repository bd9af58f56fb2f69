/* One process's threads: their time on a CPU and waiting for one, their sleep and their samples. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/job/libraries.h"
#include "backends/job/thread.h"

/* Zeroed, it has none. */
struct threads {
    struct thread *items; /* by rising tid */
    size_t count;
    struct libraries libraries;
    uint64_t libraries_read_ns; /* 0 until they have been read */
    const char *why_no_libraries;
    bool has_lost_one;
    bool is_rebound; /* the process's binding has changed, so theirs may have */
    bool holds_io;   /* as `io_fd` */
    int io_fd;

    /* As of the latest sample. */
    bool has_run;
    bool is_blocked; /* one of them is in an uninterruptible sleep, or waits for a file */
    uint64_t run_rise_ns;
    uint64_t queued_rise_ns;
};

/* Lists them again if need be, and saves their entities from the sweep that follows a scan. */
void threads_scan(struct threads *threads, struct thread_reader *reader,
                  const struct member *process);
void threads_sample(struct threads *threads, struct thread_reader *reader,
                    const struct member *process);
/* Their sums in /proc/PID/io. Returns 0 or an errno. */
int threads_read_io(struct threads *threads, struct thread_reader *reader, int32_t pid, char *out,
                    size_t size);
/* It leaves the entities to the sweep. */
void threads_free(struct threads *threads, struct thread_reader *reader);
