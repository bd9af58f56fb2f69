/* The ledger's sums as the shares that tables, figures and rules speak of. */
#pragma once

#include "views/job/ledger.h"

double work_runtime_s(const double work[WORK_COUNT]);
/* Of its WORK_WALL, from 0 to 1. */
double work_share(const double work[WORK_COUNT], enum work part);
/* Running or waiting for a CPU, for at least a twentieth of its time; or blocked as long. */
bool is_working(const double work[WORK_COUNT]);
bool is_main_thread(const struct process_account *process, const struct thread_account *thread);

/* Percentages of a thread's time, or of that of a process's working threads. */
struct shares {
    struct reading compute; /* with the runtimes, where those are missing */
    struct reading runtime; /* as the program's own clock sees it: with its part of the queue */
    struct reading least_runtime; /* the same, but known however much may have to be added */
    struct reading kernel;
    struct reading queued;
    struct reading blocked;
    double wall_s; /* 0 when there is nothing to show */
};

/* While an OpenMP program's main thread is blocked, so in effect are all its working threads. */
double process_blocked_s(const struct process_account *process, enum span span);
struct shares thread_shares(const struct thread_account *thread, enum span span);
struct shares process_shares(const struct process_account *process, enum span span);
/* The share of its time, from 0 to 1, for which a rank waits for the others. */
struct reading rank_wait(const struct process_account *rank, enum span span);
/* The same without WORK_DOUBTFUL, however large that is. */
struct reading rank_least_wait(const struct process_account *rank, enum span span);
/* `rank_wait`, for a caller that has the least already. */
struct reading rank_wait_from(const struct process_account *rank, enum span span,
                              struct reading least);
/* Its thread that has worked most, or the main one among equals; NULL without any. */
const struct thread_account *busiest_thread(const struct process_account *process, enum span span);

enum budget_part {
    BUDGET_COMPUTE,
    BUDGET_RUNTIME,
    BUDGET_KERNEL,
    BUDGET_OTHERS,
    BUDGET_IDLE,
    BUDGET_PARTS,
};

/* Percentages of the time of the job's CPUs. Those that are known add up to 100, unless the CPUs'
 * own times are missing. */
struct budget {
    struct reading parts[BUDGET_PARTS];
    double job_s; /* the first three */
};

struct budget budget_of(const struct ledger *ledger, enum span span);

/* The highest share of its time for which any working thread is queued. */
double worst_queued_pct(const struct ledger *ledger, enum span span);

enum {
    PROCESS_NAME_SIZE = 96
};
/* "rank 3 (pid 4714)" or "solver (pid 4714)"; as a title, "Rank 3 (pid 4714)". */
const char *process_name(const struct ledger *ledger, const struct process_account *process,
                         bool is_title, char out[PROCESS_NAME_SIZE]);
#define PROCESS_NAME(ledger, process)                                                              \
    process_name(ledger, process, false, (char[PROCESS_NAME_SIZE]){0})
#define PROCESS_TITLE(ledger, process)                                                             \
    process_name(ledger, process, true, (char[PROCESS_NAME_SIZE]){0})
