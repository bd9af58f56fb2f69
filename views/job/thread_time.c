/* Splits one thread's interval into own code, runtimes, kernel, queue and sleep. */
#include <math.h>

#include "views/job/shares.h"

static const double ENOUGH_SAMPLES = 10;

static const char *const runtime_keys[RUNTIME_KINDS] = {"mpi_samples", "openmp_samples",
                                                        "gpu_samples"};

/* An interval with fewer samples than ENOUGH_SAMPLES borrows from those before it. */
static double take_samples(struct thread_account *thread, const struct entity *entity)
{
    double counts[RUNTIME_KINDS];
    double samples = rise_of(entity, "own_samples") + rise_of(entity, "system_samples");
    for (size_t kind = 0; kind < RUNTIME_KINDS; kind++)
        samples += counts[kind] = rise_of(entity, runtime_keys[kind]);
    const double borrowed = fmin(thread->samples, fmax(0, ENOUGH_SAMPLES - samples));
    thread->samples = samples + borrowed;
    for (size_t kind = 0; samples > 0 && kind < RUNTIME_KINDS; kind++)
        thread->runtime_shares[kind] =
            (counts[kind] + thread->runtime_shares[kind] * borrowed) / thread->samples;
    return samples;
}

/* A runtime that yields, polls or copies in the kernel gets its due. */
static void add_kernel_time(struct kernel_split split, double work[WORK_COUNT])
{
    const double runtime_s = work_runtime_s(work);
    for (size_t kind = 0; runtime_s > 0 && kind < RUNTIME_KINDS; kind++)
        work[WORK_MPI + kind] *= 1 + split.by_calls_s / runtime_s;
    const double by_calls_s = runtime_s > 0 ? split.by_calls_s : 0;
    const double unexplained_s = fmax(0, split.unexplained_s - by_calls_s);
    work[work[WORK_GPU] > work[WORK_MPI] ? WORK_GPU : WORK_MPI] += unexplained_s;
    work[WORK_POLLING] = by_calls_s + unexplained_s;
    work[WORK_DOUBTFUL] = split.doubtful_s;
    work[WORK_PROBABLE] = split.probable_s;
}

static void split_by_samples(struct thread_account *thread, const struct entity *entity,
                             const struct process_account *process, double work[WORK_COUNT])
{
    const double user_s = work[WORK_RUN] - work[WORK_KERNEL];
    work[WORK_SAMPLES] = take_samples(thread, entity);
    if (thread->samples <= 0 && user_s > work[WORK_WALL] / 10) {
        thread->why_unsampled = "it has not been sampled yet";
        work[WORK_UNSAMPLED] = work[WORK_RUN];
        return;
    }
    for (size_t kind = 0; kind < RUNTIME_KINDS; kind++)
        work[WORK_MPI + kind] = thread->runtime_shares[kind] * user_s;
    add_kernel_time(kernel_time_split(thread, entity, process, work), work);
    thread->has_met_openmp |= work[WORK_OPENMP] > 0;
}

void thread_book(struct thread_account *thread, const struct entity *entity,
                 const struct process_account *process, const struct booking *booking)
{
    const struct reading run = entity_delta(entity, "run");
    const struct reading queued = entity_delta(entity, "queued");
    double work[WORK_COUNT] = {0};
    thread->why_unread = run.missing;
    if (run.missing == NULL) {
        const char *why_unsampled = entity_delta(entity, "own_samples").missing;
        thread->why_no_queue = queued.missing;
        thread->why_unsampled = why_unsampled != NULL ? why_unsampled : process->why_blind;
        work[WORK_WALL] = entity_interval(entity, "run").value;
        work[WORK_RUN] = run.value / 1e9;
        work[WORK_QUEUED] = queued.missing == NULL ? queued.value / 1e9 : 0;
    }
    if (work[WORK_RUN] > 0) {
        work[WORK_KERNEL] = fmin(rise_of(entity, "kernel") / 1e3, work[WORK_RUN]);
        if (thread->why_unsampled == NULL)
            split_by_samples(thread, entity, process, work);
        else
            work[WORK_UNSAMPLED] = work[WORK_RUN];
    }
    /* How long it slept is known exactly, and in what from the last time that it was seen to. */
    if (thread->sleep == SLEEP_BLOCKED && run.missing == NULL) {
        work[WORK_BLOCKED] = fmax(0, work[WORK_WALL] - work[WORK_RUN] - work[WORK_QUEUED]);
        work[WORK_SIGHTINGS] = thread->state != 'R';
    }
    book(&thread->work[0][0], work, WORK_COUNT, booking);
}
