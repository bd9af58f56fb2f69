/* Where the job's time went: by thread, by process and in all, summed over four spans. A rule needs
 * more than one interval's numbers, and `why` needs those of processes that have ended. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/job/sleep.h"
#include "table/view.h"

enum span {
    SPAN_LATEST,  /* the last interval */
    SPAN_RECENT,  /* fading with job.window */
    SPAN_SETTLED, /* all, but like the last without the job's start-up and shutdown */
    SPAN_WHOLE,
    SPAN_COUNT,
};

/* A thread's, in seconds. A process and the job have the sums of their threads', but their own
 * WORK_WALL. */
enum work {
    WORK_WALL,
    WORK_RUN,
    WORK_QUEUED,
    WORK_KERNEL,
    WORK_POLLING, /* the part of that which is also in one of the next three */
    WORK_MPI,
    WORK_OPENMP,
    WORK_GPU,
    WORK_DOUBTFUL,  /* a further part of WORK_KERNEL that may be MPI's */
    WORK_PROBABLE,  /* the part of that which the samples suggest */
    WORK_UNSAMPLED, /* the part of WORK_RUN that may hide any runtime */
    WORK_BLOCKED,
    WORK_SIGHTINGS, /* the times that it was found blocked */
    WORK_SAMPLES,
    WORK_COUNT,
};

/* A process's. */
enum usage {
    USAGE_CPU_S,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_GROWTH_BYTES,
    USAGE_READ_BYTES,
    USAGE_WRITE_BYTES,
    USAGE_READ_CALLS,
    USAGE_WRITE_CALLS,
    /* Of the disk or mount that it waits for, with what other processes ask of that. */
    USAGE_STORE_REQUESTS,
    USAGE_STORE_TRANSFERS, /* those that carry data */
    USAGE_STORE_BYTES,
    USAGE_STORE_WAIT_MS,
    USAGE_COUNT,
};

/* What the job has around it. The first six are times of its CPUs together, in seconds. */
enum room {
    ROOM_CAPACITY,
    ROOM_UNREAD_CAPACITY, /* the part of that for which the next four are not known */
    ROOM_IDLE,
    ROOM_STOLEN,
    ROOM_USER,
    ROOM_KERNEL,
    ROOM_UNSEEN_S, /* used by processes that ended between two samples; it can dip below 0 */
    ROOM_THROTTLED_S,
    ROOM_LIMIT_HITS,
    ROOM_REFAULTS,
    ROOM_OOM_KILLS,
    ROOM_ETHERNET_BYTES, /* without those of NFS and Lustre */
    ROOM_FABRIC_BYTES,
    ROOM_GPU_BUSY_S, /* of its busiest GPU */
    ROOM_COUNT,
};

enum {
    ACCOUNT_KEY_SIZE = 24,
    ACCOUNT_NAME_SIZE = 48,
    MAX_NEIGHBOURS = 16,
    RUNTIME_KINDS = WORK_GPU - WORK_MPI + 1,
};

/* With more of its time doubtful than this, a thread's share in the runtimes is withheld. */
#define MOST_DOUBT 0.2

/* Sums that fade. The last three are of time outside the kernel, by the samples. */
struct kernel_evidence {
    double run_s;
    double kernel_s; /* less the faults */
    double runtime_s;
    double own_calls_s;
    double runtime_calls_s;
};

/* Of an interval's time in the kernel. The runtimes get the larger of the first two. */
struct kernel_split {
    double by_calls_s;    /* theirs by who makes the system calls */
    double unexplained_s; /* more than the program's own faults, I/O and calls can take */
    double doubtful_s;
    double probable_s;
};

struct thread_account {
    char key[ACCOUNT_KEY_SIZE];
    struct thread_account *next; /* of its process */
    uint64_t started;
    uint64_t visit;  /* at which it was last seen */
    uint64_t serial; /* these two are its entity's, when that was last read */
    uint32_t revision;
    char name[ACCOUNT_NAME_SIZE];
    char *cpus; /* NULL when unknown */
    char sleeps_in[ACCOUNT_NAME_SIZE];
    char state;            /* NUL once it has ended */
    enum sleep_kind sleep; /* as last seen asleep */
    uint32_t last_cpu;
    bool has_met_openmp;
    bool may_yield;         /* while it waits in a runtime */
    const char *why_unread; /* in the last interval; these three are NULL when all is well */
    const char *why_unsampled;
    const char *why_no_queue;

    double runtime_shares[RUNTIME_KINDS]; /* of its last samples */
    double samples;                       /* the number of those */
    struct kernel_evidence evidence;
    double work[SPAN_COUNT][WORK_COUNT];
};

/* A row of another table, kept by name since the row may go. */
struct remembered_row {
    const char *table; /* NULL for none */
    char id[EVENT_NAME_SIZE];
    double votes;
};

struct process_account {
    char key[ACCOUNT_KEY_SIZE];
    int32_t pid;
    int32_t parent_pid;
    uint64_t started;
    uint64_t visit;
    bool has_ended;
    double age_s; /* infinite for one that was there first */
    char command[ACCOUNT_NAME_SIZE];
    char *cpus;
    struct reading thread_count;
    struct reading resident_bytes;
    struct reading given_rank; /* by its variables */
    bool is_rank;              /* of all that were given that number, it does the work */
    int32_t launcher_pid;      /* the same for ranks that work together */
    bool is_launcher;
    bool has_mpi;
    bool has_openmp;
    bool openmp_sleeps;
    bool mpi_yields;
    const char *why_blind; /* to runtimes, though it is sampled */
    const char *why_no_io;
    double most_io_s; /* that its files can have cost the kernel in the last interval */
    const char *why_unread;
    struct remembered_row store;
    struct remembered_row gpu;
    struct thread_account *threads;
    double work[SPAN_COUNT][WORK_COUNT];
    double usage[SPAN_COUNT][USAGE_COUNT];
    double late_s[SPAN_COUNT]; /* of a rank: the intervals in which the others waited for it */
};

struct neighbour_account {
    char key[ACCOUNT_KEY_SIZE]; /* empty for a free one */
    char command[ACCOUNT_NAME_SIZE];
    double cpu_s[SPAN_COUNT];
};

/* A spell in which the job does nothing of its own. */
struct stall {
    double duration_s;
    char how[160];
};

struct ledger {
    struct process_account **processes; /* in the order of their arrival */
    size_t count;
    size_t capacity;
    struct map processes_by_key; /* these two hold only the living */
    struct map threads_by_key;
    struct process_account **ranks; /* by launcher, and then by number */
    size_t ranks_listed;
    size_t rank_capacity;
    size_t living_ranks;
    size_t most_ranks; /* that lived at one time */
    size_t most_processes;
    size_t working_threads;
    size_t most_working_threads;
    uint64_t visits; /* counts the samples looked at */

    uint64_t round;
    uint64_t elapsed_ns;
    uint64_t read_ns;
    double age_s;
    const char *why_unmeasured; /* in the last interval, or NULL */
    const char *why_no_cpus;
    const char *why_unsampled; /* the latest reason that a working thread gave */
    const char *why_no_queue;
    bool is_sampling;
    bool lacks_threads; /* of those that its processes say they have */
    bool is_settled;    /* the last interval counts for the rules */
    double recent_kills;
    double since_kill_s;

    /* As last known. */
    char *cpus;
    double cpu_count;
    double core_count; /* where some of those share a core; else infinite */
    bool is_own;       /* no job, but the user's busy processes */
    bool cpus_are_granted;
    struct reading quota_cpus;
    struct reading memory_limit_bytes;
    struct remembered_row ethernet;
    struct remembered_row faster_port;

    double work[SPAN_COUNT][WORK_COUNT];
    double room[SPAN_COUNT][ROOM_COUNT];
    struct neighbour_account neighbours[MAX_NEIGHBOURS];
    struct stall stall;
    struct stall longest_stall;
};

/* How one interval joins each span: the old sum is multiplied by `keep`, the new part by `add`. */
struct booking {
    double interval_s;
    double keep[SPAN_COUNT];
    double add[SPAN_COUNT];
};

/* `sums` are SPAN_COUNT rows of `count`. */
void book(double *sums, const double *interval, size_t count, const struct booking *booking);
/* A counter's rise in the last interval, or 0. */
double rise_of(const struct entity *entity, const char *key);
double number_or_zero(const struct row *row, const char *key);
/* Keeps the row that has had the most votes. */
void remember_row(struct remembered_row *memory, const struct row *row, double votes);

/* Takes in the latest sample, once, however often it is called. */
void ledger_update(struct ledger *ledger, const struct scene *scene);
void *ledger_copy(const void *state);
void ledger_free(void *ledger);

/* It is the state of the table `job`. */
const struct ledger *scene_ledger(const struct scene *scene) NEVER_NULL;
/* What tables and figures show: the last interval, or the whole once the board has summed up. */
enum span shown_span(const struct scene *scene);
/* Whether a span has room for this process. */
bool account_is_in(const struct process_account *process, enum span span);

/* The ledger's parts, each in a file of its own. */
void accounts_follow(struct ledger *ledger, const struct model *model);
void accounts_book(struct ledger *ledger, const struct scene *scene, const struct booking *booking);
void account_free(struct process_account *process);
void ranks_choose(struct ledger *ledger);
void ranks_book(struct ledger *ledger, const struct booking *booking);
void thread_book(struct thread_account *thread, const struct entity *entity,
                 const struct process_account *process, const struct booking *booking);
void kernel_time_weigh_io(const struct ledger *ledger, const struct model *model,
                          double socket_bytes);
/* `work` has the runtimes' time outside the kernel. */
struct kernel_split kernel_time_split(struct thread_account *thread, const struct entity *entity,
                                      const struct process_account *process,
                                      const double work[WORK_COUNT]);
/* Through every interface, loopback too, without the traffic of NFS and Lustre. */
double socket_bytes_per_s(const struct scene *scene);
void surroundings_book(struct ledger *ledger, const struct scene *scene,
                       const struct booking *booking);
void store_follow(struct process_account *process, const struct scene *scene,
                  const struct entity *entity, const double work[WORK_COUNT],
                  double usage[USAGE_COUNT]);
void stall_follow(struct ledger *ledger, const struct model *model);
/* Replaces a copy on the heap, unless `text` is NULL or the same. */
void keep_text(char **copy, const char *text);
