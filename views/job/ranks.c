/* Tells the ranks from the launchers and wrappers that carry the same variables. */
#include <stdlib.h>

#include "base/bounds.h"
#include "base/sort.h"
#include "base/text.h"
#include "views/job/shares.h"

enum {
    MAX_WRAPPERS = 16
};

/* About the error of sampling in a quarter of a second. */
static const double LATE_BY = 0.1;

static bool has_number(const struct process_account *process)
{
    return process != NULL && process->given_rank.missing == NULL;
}

static struct process_account *parent_of(const struct ledger *ledger,
                                         const struct process_account *process)
{
    char key[ACCOUNT_KEY_SIZE];
    text_format(key, sizeof key, "%d", process->parent_pid);
    return map_get(&ledger->processes_by_key, key);
}

/* A batch script and its mpirun are rank 0 by SLURM_PROCID; their children's ranks give them away.
 */
static void mark_launchers(const struct ledger *ledger, const struct process_account *process)
{
    struct process_account *parent = parent_of(ledger, process);
    if (has_number(parent) && parent->given_rank.value == process->given_rank.value &&
        !process->is_launcher)
        return;
    for (size_t i = 0; has_number(parent) && !parent->is_launcher && i < MAX_WRAPPERS; i++) {
        parent->is_launcher = true;
        parent = parent_of(ledger, parent);
    }
}

static int32_t find_launcher(const struct ledger *ledger, const struct process_account *process)
{
    for (size_t i = 0; i < MAX_WRAPPERS; i++) {
        const struct process_account *parent = parent_of(ledger, process);
        if (!has_number(parent) || parent->is_launcher)
            break;
        process = parent;
    }
    return process->parent_pid;
}

static int compare_numbers(double a, double b)
{
    return (a > b) - (a < b);
}

static int compare_places(const struct process_account *a, const struct process_account *b)
{
    const int order = compare_numbers(a->launcher_pid, b->launcher_pid);
    return order != 0 ? order : compare_numbers(a->given_rank.value, b->given_rank.value);
}

/* Of those with one number, the likeliest comes first; at first sight that is the youngest. */
static int compare_candidates(const void *left, const void *right)
{
    const struct process_account *a = *(struct process_account *const *)left;
    const struct process_account *b = *(struct process_account *const *)right;
    int order = compare_places(a, b);
    if (order == 0)
        order = b->has_mpi - a->has_mpi;
    if (order == 0)
        order = compare_numbers(b->work[SPAN_WHOLE][WORK_RUN], a->work[SPAN_WHOLE][WORK_RUN]);
    return order != 0 ? order : compare_numbers(b->pid, a->pid);
}

void ranks_choose(struct ledger *ledger)
{
    size_t count = 0;
    size_t living = 0;
    ledger->ranks =
        grow_array(ledger->ranks, &ledger->rank_capacity, ledger->count, sizeof *ledger->ranks);
    for (size_t i = 0; i < ledger->count; i++) {
        if (has_number(ledger->processes[i]) && !ledger->processes[i]->has_ended)
            mark_launchers(ledger, ledger->processes[i]);
    }
    for (size_t i = 0; i < ledger->count; i++) {
        struct process_account *process = ledger->processes[i];
        process->is_rank = false;
        if (!has_number(process) || process->is_launcher)
            continue;
        if (!process->has_ended)
            process->launcher_pid = find_launcher(ledger, process);
        ledger->ranks[count++] = process;
    }
    sort_array(ledger->ranks, count, sizeof *ledger->ranks, compare_candidates);
    ledger->ranks_listed = 0;
    for (size_t i = 0; i < count; i++) {
        struct process_account *process = ledger->ranks[i];
        if (ledger->ranks_listed > 0 &&
            compare_places(ledger->ranks[ledger->ranks_listed - 1], process) == 0)
            continue;
        process->is_rank = true;
        ledger->ranks[ledger->ranks_listed++] = process;
        living += !process->has_ended;
    }
    ledger->living_ranks = living;
    ledger->most_ranks = larger(ledger->most_ranks, living);
}

static struct reading latest_wait(const struct process_account *rank)
{
    if (rank->has_ended)
        return reading_missing(MISSING_NOT_READ);
    return reading_add(rank_least_wait(rank, SPAN_LATEST),
                       reading_of(work_share(rank->work[SPAN_LATEST], WORK_PROBABLE)));
}

static void book_team(struct process_account *const *ranks, size_t count,
                      const struct booking *booking)
{
    double sum = 0;
    double measured = 0;
    for (size_t i = 0; i < count; i++) {
        const struct reading wait = latest_wait(ranks[i]);
        sum += wait.missing == NULL ? wait.value : 0;
        measured += wait.missing == NULL;
    }
    for (size_t i = 0; i < count; i++) {
        struct process_account *rank = ranks[i];
        const struct reading wait = latest_wait(rank);
        const bool is_late = wait.missing == NULL && measured > 1 &&
                             (sum - wait.value) / (measured - 1) >= wait.value + LATE_BY;
        const double late_s = is_late ? booking->interval_s : 0;
        book(rank->late_s, &late_s, 1, booking);
    }
}

void ranks_book(struct ledger *ledger, const struct booking *booking)
{
    for (size_t first = 0, end = 0; first < ledger->ranks_listed; first = end) {
        while (end < ledger->ranks_listed &&
               ledger->ranks[end]->launcher_pid == ledger->ranks[first]->launcher_pid)
            end++;
        book_team(&ledger->ranks[first], end - first, booking);
    }
}
