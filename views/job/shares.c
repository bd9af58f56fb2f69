#include "views/job/shares.h"

#include <math.h>

#include "base/text.h"
#include "model/trend.h"

static const double WORKING_SHARE = 0.05;
/* With no more than this unsampled, a helper's time cannot hide much waiting. */
static const double NEGLIGIBLE_SHARE = 0.1;

double work_runtime_s(const double work[WORK_COUNT])
{
    return work[WORK_MPI] + work[WORK_OPENMP] + work[WORK_GPU];
}

double work_share(const double work[WORK_COUNT], enum work part)
{
    return work[WORK_WALL] > 0 ? work[part] / work[WORK_WALL] : 0;
}

bool is_working(const double work[WORK_COUNT])
{
    return work[WORK_WALL] > 0 && work[WORK_RUN] + work[WORK_QUEUED] + work[WORK_BLOCKED] >=
                                      WORKING_SHARE * work[WORK_WALL];
}

bool is_main_thread(const struct process_account *process, const struct thread_account *thread)
{
    return text_equal(thread->key, process->key);
}

static bool is_hidden(const double work[WORK_COUNT])
{
    return work[WORK_UNSAMPLED] > NEGLIGIBLE_SHARE * work[WORK_RUN];
}

static struct reading percent(double part_s, double whole_s, const char *why_missing)
{
    return why_missing != NULL ? reading_missing(why_missing)
                               : reading_of(100 * fmin(1, fmax(0, part_s) / whole_s));
}

/* The kernel credits a wait only when it ends, so that one interval can hold more than its own. */
static double wanted_s(const double work[WORK_COUNT], double wall_s)
{
    return fmin(work[WORK_RUN] + work[WORK_QUEUED], wall_s);
}

static double by_own_clock_s(const double work[WORK_COUNT], double part_s, double wall_s)
{
    return work[WORK_RUN] > 0 ? part_s / work[WORK_RUN] * wanted_s(work, wall_s) : 0;
}

/* A runtime that yields while it waits does most of its waiting in the queue, out of sight. */
static const char *why_no_clock(const double work[WORK_COUNT], bool may_yield)
{
    return (may_yield || work[WORK_POLLING] > 0) && work[WORK_QUEUED] > work[WORK_RUN] / 2
               ? "it waits too much for a CPU to tell what else it waits for"
               : NULL;
}

static struct reading unless_doubtful(struct reading share, const double work[WORK_COUNT],
                                      double wall_s)
{
    return share.missing == NULL && work[WORK_DOUBTFUL] > MOST_DOUBT * wall_s
               ? reading_missing("its time in the kernel may be MPI's or its own")
               : share;
}

struct gaps {
    const char *unread;
    const char *unsampled;
    const char *no_queue;
    bool may_yield;
};

static struct shares shares_of(const double work[WORK_COUNT], double wall_s, struct gaps gaps)
{
    if (wall_s <= 0) {
        const struct reading none =
            reading_missing(gaps.unread != NULL ? gaps.unread : MISSING_WARMING_UP);
        return (struct shares){none, none, none, none, none, none, 0};
    }
    const double runtime_s = work_runtime_s(work);
    const char *hidden = is_hidden(work) || work[WORK_SAMPLES] <= 0 ? gaps.unsampled : NULL;
    if (hidden == NULL)
        hidden = why_no_clock(work, gaps.may_yield);
    const struct reading runtime = percent(by_own_clock_s(work, runtime_s, wall_s), wall_s, hidden);
    return (struct shares){
        .compute = percent(work[WORK_RUN] - work[WORK_KERNEL] - runtime_s + work[WORK_POLLING],
                           wall_s, NULL),
        .runtime = unless_doubtful(runtime, work, wall_s),
        .least_runtime = runtime,
        .kernel = percent(work[WORK_KERNEL], wall_s, NULL),
        .queued = percent(wanted_s(work, wall_s) - work[WORK_RUN], wall_s, gaps.no_queue),
        .blocked = percent(work[WORK_BLOCKED], wall_s, NULL),
        .wall_s = wall_s,
    };
}

struct shares thread_shares(const struct thread_account *thread, enum span span)
{
    return shares_of(thread->work[span], thread->work[span][WORK_WALL],
                     (struct gaps){thread->why_unread, thread->why_unsampled, thread->why_no_queue,
                                   thread->may_yield});
}

const struct thread_account *busiest_thread(const struct process_account *process, enum span span)
{
    const struct thread_account *busiest = NULL;
    double most_s = 0;
    for (const struct thread_account *it = process->threads; it != NULL; it = it->next) {
        const double busy_s = (it->work[span][WORK_RUN] + it->work[span][WORK_BLOCKED]) *
                              (is_main_thread(process, it) ? 1.25 : 1);
        if (busy_s >= most_s) {
            busiest = it;
            most_s = busy_s;
        }
    }
    return busiest;
}

double process_blocked_s(const struct process_account *process, enum span span)
{
    double main_s = 0;
    double working = 0;
    for (const struct thread_account *it = process->threads; process->has_openmp && it != NULL;
         it = it->next) {
        working +=
            is_working(it->work[span]) && (it->has_met_openmp || is_main_thread(process, it));
        main_s = is_main_thread(process, it) ? it->work[span][WORK_BLOCKED] : main_s;
    }
    return fmax(process->work[span][WORK_BLOCKED], main_s * working);
}

struct shares process_shares(const struct process_account *process, enum span span)
{
    const double *work = process->work[span];
    struct gaps gaps = {.unread = process->why_unread};
    double wall_s = 0;
    bool has_threads = work[WORK_RUN] > 0;
    for (const struct thread_account *it = process->threads; it != NULL; it = it->next) {
        wall_s += is_working(it->work[span]) ? it->work[span][WORK_WALL] : 0;
        has_threads |= it->work[span][WORK_WALL] > 0;
        gaps.unsampled = it->why_unsampled != NULL ? it->why_unsampled : gaps.unsampled;
        gaps.may_yield |= it->may_yield;
        gaps.no_queue = it->why_no_queue != NULL ? it->why_no_queue : gaps.no_queue;
    }
    if (process->threads == NULL && gaps.unread == NULL)
        gaps.unread = "its threads were not measured";
    if (is_hidden(work) && gaps.unsampled == NULL)
        gaps.unsampled = "it was not sampled all the time";
    wall_s = fmax(fmax(wall_s, work[WORK_WALL]), work[WORK_RUN] + work[WORK_BLOCKED]);
    struct shares shares = shares_of(work, has_threads ? wall_s : 0, gaps);
    if (shares.wall_s > 0 && work[WORK_BLOCKED] > 0)
        shares.blocked = percent(process_blocked_s(process, span), wall_s, NULL);
    return shares;
}

/* One thread mostly calls MPI for all. One that does nothing else is MPI's own, unless it is the
 * only one at work. */
struct reading rank_least_wait(const struct process_account *rank, enum span span)
{
    const struct reading whole = process_shares(rank, span).least_runtime;
    double of_callers = -1;
    double of_any = 0;
    bool has_main = rank->has_ended;
    for (const struct thread_account *it = rank->threads; it != NULL; it = it->next) {
        const double *work = it->work[span];
        if (is_main_thread(rank, it) && it->state != '\0' && work[WORK_WALL] <= 0)
            return reading_missing(MISSING_WARMING_UP);
        if (is_main_thread(rank, it) && is_hidden(work) && it->why_unsampled != NULL)
            return reading_missing(it->why_unsampled);
        has_main |= is_main_thread(rank, it);
        if (!is_working(work))
            continue;
        const double share =
            by_own_clock_s(work, work[WORK_MPI], work[WORK_WALL]) / work[WORK_WALL];
        of_any = fmax(of_any, share);
        if (work[WORK_MPI] < 0.98 * work[WORK_RUN] || is_main_thread(rank, it))
            of_callers = fmax(of_callers, share);
    }
    if (whole.missing == NULL && !has_main)
        return reading_missing(MISSING_NOT_READ);
    return whole.missing != NULL ? whole : reading_of(of_callers >= 0 ? of_callers : of_any);
}

struct reading rank_wait_from(const struct process_account *rank, enum span span,
                              struct reading least)
{
    return unless_doubtful(least, rank->work[span], rank->work[span][WORK_WALL]);
}

struct reading rank_wait(const struct process_account *rank, enum span span)
{
    return rank_wait_from(rank, span, rank_least_wait(rank, span));
}

static const char *why_no_runtime(const struct ledger *ledger, const double work[WORK_COUNT],
                                  double unseen_s, double capacity_s)
{
    if (is_hidden(work) || (!ledger->is_sampling && ledger->why_unsampled != NULL))
        return ledger->why_unsampled;
    if (unseen_s > 3 * work[WORK_RUN] && unseen_s > WORKING_SHARE * capacity_s)
        return "its processes came and went between two samples";
    return NULL;
}

struct budget budget_of(const struct ledger *ledger, enum span span)
{
    const double *work = ledger->work[span];
    const double *room = ledger->room[span];
    const double capacity_s = room[ROOM_CAPACITY];
    struct budget budget = {0};
    if (capacity_s <= 0 || (span == SPAN_LATEST && ledger->why_unmeasured != NULL)) {
        for (enum budget_part part = 0; part < BUDGET_PARTS; part++)
            budget.parts[part] = reading_missing(
                ledger->why_unmeasured != NULL ? ledger->why_unmeasured : MISSING_WARMING_UP);
        return budget;
    }
    /* What ended unseen is taken to be like the rest: by the CPUs' kernel share, and then by the
     * samples. */
    const double unseen_s = fmax(0, room[ROOM_UNSEEN_S]);
    const double total_s = work[WORK_RUN] + unseen_s;
    const double busy_s = room[ROOM_USER] + room[ROOM_KERNEL];
    const double kernel_s = work[WORK_KERNEL] - work[WORK_POLLING] +
                            fmin(fmax(0, room[ROOM_KERNEL] - work[WORK_KERNEL]),
                                 busy_s > 0 ? unseen_s * room[ROOM_KERNEL] / busy_s : 0);
    const double seen_user_s = work[WORK_RUN] - work[WORK_KERNEL] + work[WORK_POLLING];
    const char *hides = why_no_runtime(ledger, work, unseen_s, capacity_s);
    const double runtime_s = hides == NULL && seen_user_s > 0
                                 ? (total_s - kernel_s) * work_runtime_s(work) / seen_user_s
                                 : 0;
    const double scale = total_s > capacity_s ? capacity_s / total_s : 1;
    const char *no_cpus = room[ROOM_UNREAD_CAPACITY] > 0 ? ledger->why_no_cpus : NULL;
    if (no_cpus == NULL && room[ROOM_UNREAD_CAPACITY] > 0.02 * capacity_s)
        no_cpus = "the CPUs' times could not always be read";
    budget.job_s = total_s * scale;
    const double idle_s = fmin(room[ROOM_IDLE], capacity_s - budget.job_s);

    budget.parts[BUDGET_COMPUTE] =
        percent((total_s - kernel_s - runtime_s) * scale, capacity_s, NULL);
    budget.parts[BUDGET_RUNTIME] = percent(runtime_s * scale, capacity_s, hides);
    budget.parts[BUDGET_KERNEL] = percent(kernel_s * scale, capacity_s, NULL);
    budget.parts[BUDGET_OTHERS] = percent(capacity_s - budget.job_s - idle_s, capacity_s, no_cpus);
    budget.parts[BUDGET_IDLE] = percent(idle_s, capacity_s, no_cpus);
    return budget;
}

double worst_queued_pct(const struct ledger *ledger, enum span span)
{
    double worst_pct = 0;
    for (size_t i = 0; i < ledger->count; i++) {
        const struct process_account *process = ledger->processes[i];
        for (const struct thread_account *it = process->threads;
             it != NULL && account_is_in(process, span); it = it->next) {
            const struct reading queued = thread_shares(it, span).queued;
            if (queued.missing == NULL &&
                it->work[span][WORK_WALL] > ledger->work[span][WORK_WALL] / 4)
                worst_pct = fmax(worst_pct, queued.value);
        }
    }
    return worst_pct;
}

const char *process_name(const struct ledger *ledger, const struct process_account *process,
                         bool is_title, char out[PROCESS_NAME_SIZE])
{
    if (process->is_rank && (ledger->most_ranks > 1 || process->has_mpi))
        text_format(out, PROCESS_NAME_SIZE, "%s %.0f (pid %s)", is_title ? "Rank" : "rank",
                    process->given_rank.value, process->key);
    else
        text_format(out, PROCESS_NAME_SIZE, "%s (pid %s)", process->command, process->key);
    return out;
}
