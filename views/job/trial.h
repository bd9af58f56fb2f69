/* What the job's rules share. Each looks at one span of the ledger, and brings at most one charge.
 */
#pragma once

#include "views/job/shares.h"

/* In the order of their testing: a rule may stand back for one before it. */
enum job_rule {
    CPU_QUOTA,
    CPU_SHARED,
    CPU_OVERSUBSCRIBED,
    CPU_CONTENDED,
    MEMORY_LIMIT,
    PAGE_FAULTS,
    IO_WAIT,
    MPI_OVER_TCP,
    JOB_STALLED,
    RANK_IMBALANCE,
    CPU_UNUSED,
    JOB_RULE_COUNT,
};

struct charge {
    double strength;       /* it holds from 1 upward */
    const char *why_blind; /* it could not be tested */
    bool is_moot;          /* it does not apply to this job */
    bool is_an_event;      /* it needs no time to show itself */
    bool is_harmless;      /* worth knowing, but no fault */
    bool may_cost_more;
    double cost_pct;
    char subject[EVENT_NAME_SIZE];
    char text[FINDING_TEXT_SIZE];
    char advice[FINDING_TEXT_SIZE]; /* empty for the rule's own */
};

struct trial {
    const struct scene *scene;
    const struct ledger *ledger;
    enum span span;
    const double *work; /* the job's, in that span */
    const double *room;
    double wall_s;
    const char *last_subject; /* of the rule being tested; among equals it stays */
    bool holds[JOB_RULE_COUNT];
};

typedef void rule_fn(const struct trial *trial, struct charge *charge);

rule_fn test_quota;
rule_fn test_shared;
rule_fn test_oversubscribed;
rule_fn test_contended;
rule_fn test_unused;
rule_fn test_memory_limit;
rule_fn test_page_faults;
rule_fn test_io_wait;
rule_fn test_mpi_over_tcp;
rule_fn test_stalled;
rule_fn test_imbalance;

double trial_setting(const struct trial *trial, const char *name);
/* The process with the highest score above 0, or NULL. */
typedef double score_fn(const struct trial *trial, const struct process_account *process);
const struct process_account *trial_worst(const struct trial *trial, score_fn *score,
                                          double threshold, size_t *others);
/* Whether its ranks or threads wait for each other, so that one that is slowed slows all. */
bool trial_is_in_lockstep(const struct trial *trial);
/* Of the time that the job's threads work or wait for a CPU or storage, in percent. */
double trial_share_pct(const struct trial *trial, double seconds);

/* Whether the text is worth writing. */
bool charge_may_hold(const struct trial *trial, const struct charge *charge);
void charge_say(struct charge *charge, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a finding about the hardware that this rank uses. */
void charge_blame_hardware(struct charge *charge, const struct trial *trial,
                           const struct process_account *rank);

/* What became of each rule at the last judgement. */
struct outcome {
    double streak_s; /* rises while the latest intervals agree, and leaks away otherwise */
    bool holds;
    bool is_moot;
    const char *why_blind;
    char subject[EVENT_NAME_SIZE];
};

extern const struct rule job_rules[JOB_RULE_COUNT];
extern const char *const cause_titles[JOB_RULE_COUNT];
