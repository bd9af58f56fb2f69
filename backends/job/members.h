/* Which job is followed, and which processes are its members now. Any worker may ask. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"
#include "model/settings.h"

enum {
    JOB_ID_SIZE = 256,
    JOB_MAX_MEMBERS = 8192,
};

enum job_kind {
    JOB_OWN,     /* there is no job: the user's busy processes stand in, and for root everyone's */
    JOB_PID,     /* a process and its descendants */
    JOB_COMMAND, /* the command that hwtop started, with its orphans */
    JOB_CGROUP,
    JOB_UNSEEN, /* an id that no scheduler on this node has been seen to use */
    JOB_SLURM,
    JOB_PBS,
    JOB_LSF,
    JOB_FLUX,
};

struct job_choice {
    enum job_kind kind;
    bool is_named;    /* by -p, --job or a command; not merely the job around hwtop */
    int32_t root_pid; /* of a tree */
    /* A scheduler's id, also for a command inside its job; a cgroup's path; "pid4711"; "own". */
    char id[JOB_ID_SIZE];
};

/* It reads only hwtop's own files in /proc, so a `probe` may call it. */
void job_choose(const struct settings *settings, struct job_choice *choice);
const char *job_kind_name(enum job_kind kind) NEVER_NULL;

/* From /proc/PID/stat, as read by the latest listing. Ticks are those of _SC_CLK_TCK. */
struct member {
    int32_t pid;
    int32_t parent_pid;
    uint32_t threads;
    uint32_t last_cpu; /* of its main thread */
    char state;
    bool is_kernel_thread;
    char name[16];
    uint64_t start_ticks; /* with `pid`, it tells a process from any other */
    uint64_t user_ticks;
    uint64_t kernel_ticks;
    uint64_t reaped_ticks; /* of the children that it has waited for */
    uint64_t minor_faults;
    uint64_t major_faults;
    uint64_t resident_pages;
};

struct members {
    struct job_choice choice; /* JOB_UNSEEN gives way to the scheduler, once that is known */
    struct member *items;     /* by rising pid; without zombies, slurmstepd and hwtop itself */
    size_t count;
    bool has_changed;         /* a process or a thread came or went in the latest listing */
    bool is_running;          /* it has a cgroup or a process here */
    const char *why_unknown;  /* NULL, or why `is_running` cannot be told */
    const char *why_unlisted; /* NULL, or why a list that would be short is left empty */
    uint64_t cpu_ticks;       /* used since the first listing, also by members that have ended */
    const struct cgroups *cgroups; /* the job's own; NULL without any */
};

struct members *members_open(const struct settings *settings) NEVER_NULL;
/* Lets it keep so many descriptors, each of which halves the cost of one member. */
void members_hold_files(struct members *members, size_t count);
/* Without a job, and while nothing else on the node runs, sleepers are read only every few seconds.
 */
void members_note_others(struct members *members, bool have_run);
/* Meant for every tick: while the node forks nothing, it reads one file for each member. */
void members_list(struct members *members);
const struct member *members_find(const struct members *members, int32_t pid);
void members_close(struct members *members);
