/* Whose a thread's time in the kernel is. An ordinary user cannot sample there, so there are two
 * kinds of evidence: samples that fall on a system call, of which long calls get next to none, and
 * the counts of faults and file I/O, which are how a program's own code mostly gets there. */
#include <math.h>

#include "views/job/shares.h"

/* A fault took 0.7 to 2.7 us on the virtual machine of docs/performance.md, and up to 200 us where
 * it zeroed a huge page. */
static const double LEAST_FAULT_S = 1e-6;
static const double MOST_FAULT_S = 200e-6;
static const double MOST_IO_CALL_S = 10e-6;
static const double MOST_IO_BYTE_S = 2e-9;
/* A loop of sched_yield spent 5 to 20 times as long in the kernel as at the call itself, and one of
 * stat 50 times. The count of such samples is small, so the last leaves room for chance. */
static const double LEAST_KERNEL_PER_CALL = 5;
static const double LIKELY_KERNEL_PER_CALL = 60;
static const double MOST_KERNEL_PER_CALL = 150;
/* Ranks that waited by polling took 1 to 7 times as long in the kernel as in MPI's own code. */
static const double POLLING_PER_RUNTIME = 2;
/* Messages of 16 MiB took up to 50 times as long in the kernel as in MPI's own code, so that a
 * fair share can pass with no sample in MPI at all. */
static const double MOST_KERNEL_PER_RUNTIME = 75;
static const double UNSEEN_SHARE = 0.25;
/* Up to this share, time that nothing else explains is MPI's before any sample says so. */
static const double TRUSTED_SHARE = 0.5;
/* Interrupts alone take this much. */
static const double NOISE_SHARE = 0.03;
static const double FADE_S = 5;

static double io_bytes(const struct entity *process)
{
    return rise_of(process, "read_bytes") + rise_of(process, "write_bytes");
}

void kernel_time_weigh_io(const struct ledger *ledger, const struct model *model,
                          double socket_bytes)
{
    double job_bytes = 0;
    MODEL_EACH (entity, model, "job_process")
        job_bytes += socket_bytes > 0 ? io_bytes(entity) : 0;
    /* Open MPI reads and writes its sockets, which a process's counters do not tell from files. */
    const double file_share = job_bytes > 0 ? fmax(0, 1 - socket_bytes / job_bytes) : 1;
    MODEL_EACH (entity, model, "job_process") {
        struct process_account *process = map_get(&ledger->processes_by_key, entity->key);
        if (process == NULL || !process->has_mpi)
            continue;
        const double calls = rise_of(entity, "read_calls") + rise_of(entity, "write_calls");
        process->most_io_s =
            entity_delta(entity, "read_bytes").missing != NULL
                ? HUGE_VAL
                : file_share * (calls * MOST_IO_CALL_S + io_bytes(entity) * MOST_IO_BYTE_S);
    }
}

static void remember(struct kernel_evidence *sum, const struct kernel_evidence *part, double wall_s)
{
    const double keep = exp(-wall_s / FADE_S);
    sum->run_s = sum->run_s * keep + part->run_s;
    sum->kernel_s = sum->kernel_s * keep + part->kernel_s;
    sum->runtime_s = sum->runtime_s * keep + part->runtime_s;
    sum->own_calls_s = sum->own_calls_s * keep + part->own_calls_s;
    sum->runtime_calls_s = sum->runtime_calls_s * keep + part->runtime_calls_s;
}

/* The runtimes' share, by who is found making the system calls. */
static double share_by_calls(const struct kernel_evidence *seen, double kernel_per_call)
{
    if (seen->runtime_calls_s <= 0)
        return 0;
    return fmin(seen->runtime_calls_s / (seen->runtime_calls_s + seen->own_calls_s),
                seen->runtime_calls_s * kernel_per_call / seen->kernel_s);
}

static double greatest_share(const struct kernel_evidence *seen)
{
    const double by_runtime_s =
        UNSEEN_SHARE * seen->run_s + MOST_KERNEL_PER_RUNTIME * seen->runtime_s;
    const double by_own_calls_s = seen->kernel_s - LEAST_KERNEL_PER_CALL * seen->own_calls_s;
    return fmax(0, fmin(by_runtime_s, by_own_calls_s)) / seen->kernel_s;
}

struct kernel_split kernel_time_split(struct thread_account *thread, const struct entity *entity,
                                      const struct process_account *process,
                                      const double work[WORK_COUNT])
{
    const struct kernel_evidence *seen = &thread->evidence;
    const double faults = rise_of(entity, "faults");
    const double calls_s = fmax(0, work[WORK_KERNEL] - faults * LEAST_FAULT_S);
    const double sample_s =
        work[WORK_SAMPLES] > 0 ? (work[WORK_RUN] - work[WORK_KERNEL]) / work[WORK_SAMPLES] : 0;
    remember(&thread->evidence,
             &(struct kernel_evidence){
                 .run_s = work[WORK_RUN],
                 .kernel_s = calls_s,
                 .runtime_s = work[WORK_MPI] + work[WORK_GPU],
                 .own_calls_s = rise_of(entity, "own_calls") * sample_s,
                 .runtime_calls_s = rise_of(entity, "runtime_calls") * sample_s,
             },
             work[WORK_WALL]);
    if (calls_s <= 0)
        return (struct kernel_split){0};
    const double likely_s = calls_s * share_by_calls(seen, LIKELY_KERNEL_PER_CALL);
    const bool calls_mpi =
        process->has_mpi && (is_main_thread(process, thread) || seen->runtime_s > 0);
    if (!calls_mpi || seen->kernel_s < NOISE_SHARE * seen->run_s)
        return (struct kernel_split){.by_calls_s = likely_s};

    const double most_s = fmax(likely_s, calls_s * greatest_share(seen));
    const double most_own_s = faults * MOST_FAULT_S + process->most_io_s +
                              calls_s * MOST_KERNEL_PER_CALL * seen->own_calls_s / seen->kernel_s;
    const double unexplained_s =
        fmin(work[WORK_KERNEL] - most_own_s, fmax(most_s, TRUSTED_SHARE * work[WORK_RUN]));
    const double least_s = calls_s * share_by_calls(seen, LEAST_KERNEL_PER_CALL);
    const bool is_clear = most_s - fmax(least_s, unexplained_s) < MOST_DOUBT * work[WORK_RUN];
    const double by_calls_s = is_clear ? likely_s : least_s;
    const double given_s = fmax(by_calls_s, unexplained_s);
    const double polling_s = POLLING_PER_RUNTIME * (work[WORK_MPI] + work[WORK_GPU]);
    return (struct kernel_split){
        .by_calls_s = by_calls_s,
        .unexplained_s = unexplained_s,
        .doubtful_s = fmax(0, most_s - given_s),
        .probable_s = fmax(0, fmin(likely_s, polling_s) - given_s),
    };
}
