#include "backends/job/thread.h"

#include <errno.h>
#include <time.h>

#include "backends/job/census.h"
#include "backends/job/sleep.h"
#include "backends/job/tasks.h"
#include "backends/node/lines.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/os.h"

#define STAT_NS (30 * NS_PER_S)
/* A runtime binds its threads soon after it has made them. */
#define YOUTH_NS (2 * NS_PER_S)
/* Sooner when the process's own has changed, as taskset and a cpuset make it. */
#define BINDING_NS (20 * NS_PER_S)
/* stat counts time in these steps. */
#define CLOCK_TICK_NS (10 * NS_PER_MS)

enum {
    HABIT_STIRS = 2,
    BUSY_SHARE_DIVISOR = 100,
    PAUSE_NS = 200000,
    MAX_PAUSES_PER_THREAD = 3,
    MAX_PAUSES = 12,
};

static const struct metric metrics[] = {
    [THREAD_PID] = {.key = "pid", .kind = METRIC_BITS, .constant = true},
    [THREAD_STARTED] = {.key = "started", .unit = "ticks", .kind = METRIC_BITS, .constant = true},
    [THREAD_NAME] = {.key = "name", .kind = METRIC_TEXT, .constant = true},
    [THREAD_CPUS] = {.key = "cpus", .kind = METRIC_TEXT, .constant = true},
    /* The kernel's function, as of the last time that it was found asleep. */
    [THREAD_SLEEPS_IN] = {.key = "sleeps_in", .kind = METRIC_TEXT, .constant = true},
    [THREAD_STATE] = {.key = "state", .kind = METRIC_BITS, .constant = true}, /* proc(5)'s letter */
    [THREAD_LAST_CPU] = {.key = "last_cpu", .kind = METRIC_BITS, .constant = true},
    [THREAD_RUN] = {.key = "run", .unit = "ns"},
    [THREAD_QUEUED] = {.key = "queued", .unit = "ns"},
    [THREAD_KERNEL] = {.key = "kernel", .unit = "ms"},
    [THREAD_FAULTS] = {.key = "faults"},
    [THREAD_SAMPLES + CODE_OWN] = {.key = "own_samples"},
    [THREAD_SAMPLES + CODE_SYSTEM] = {.key = "system_samples"},
    [THREAD_SAMPLES + CODE_MPI] = {.key = "mpi_samples"},
    [THREAD_SAMPLES + CODE_OPENMP] = {.key = "openmp_samples"},
    [THREAD_SAMPLES + CODE_GPU] = {.key = "gpu_samples"},
    [THREAD_OWN_CALLS] = {.key = "own_calls"},
    [THREAD_RUNTIME_CALLS] = {.key = "runtime_calls"},
};
const struct entity_type thread_type = ENTITY_TYPE("job_thread", metrics);

void thread_close(struct thread *thread, struct thread_reader *reader)
{
    for (enum thread_file file = 0; file < FILE_COUNT; file++) {
        if (thread->fds[file] >= 0) {
            os->close(thread->fds[file]);
            reader->held_descriptors--;
        }
    }
    sampler_detach(&thread->sampler);
}

struct thread thread_new(int32_t tid, uint64_t now_ns)
{
    return (struct thread){.tid = tid, .fds = {-1, -1, -1}, .found_ns = now_ns};
}

/* Returns 0 or an errno. */
static int read_file(struct thread *thread, struct thread_reader *reader, int32_t pid,
                     enum thread_file file, char *out, size_t size)
{
    static const char *const names[] = {
        [FILE_SCHEDSTAT] = "schedstat", [FILE_STAT] = "stat", [FILE_WCHAN] = "wchan"};
    const bool is_read_often[] = {[FILE_SCHEDSTAT] = true,
                                  [FILE_STAT] = thread->busy_ns != 0,
                                  [FILE_WCHAN] = thread->stirs > 0};
    int fd = thread->fds[file];
    if (fd >= 0)
        return sysfs_reread_text(fd, out, size);
    int error = sysfs_open(&fd, "/proc/%d/task/%d/%s", pid, thread->tid, names[file]);
    if (error != 0)
        return error;
    error = sysfs_reread_text(fd, out, size);
    if (error != 0 || reader->held_descriptors >= MAX_HELD_DESCRIPTORS || !is_read_often[file]) {
        os->close(fd);
    } else {
        thread->fds[file] = fd;
        reader->held_descriptors++;
    }
    return error;
}

/* A kernel that keeps no such times prints "0 0 0", or has no such file. */
static int read_schedstat(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    char text[96];
    const char *at = text;
    uint64_t run_ns = 0;
    const int error = read_file(thread, reader, pid, FILE_SCHEDSTAT, text, sizeof text);
    if (error != 0)
        return error == ENOENT && !thread->has_schedstat ? 0 : error;
    if (!lines_take_number(&at, &run_ns) || !lines_take_number(&at, &thread->queued_ns))
        return EBADMSG;
    if (run_ns > 0 && !thread->has_schedstat && thread->stat_read_ns != 0)
        entity_new_epoch(thread->entity);
    thread->has_schedstat = run_ns > 0;
    if (thread->has_schedstat)
        thread->run_ns = run_ns;
    return 0;
}

static void read_sleep(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    char place[64];
    const int error = read_file(thread, reader, pid, FILE_WCHAN, place, sizeof place);
    /* "0" is all that a stranger learns, and also what a thread that has just woken says. */
    if (error == 0 && place[0] != '\0' && !text_equal(place, "0"))
        entity_set_text(thread->entity, THREAD_SLEEPS_IN, place);
    else if (thread->entity->values[THREAD_SLEEPS_IN].missing != NULL)
        entity_set_missing(thread->entity, THREAD_SLEEPS_IN,
                           task_reason(error != 0 ? error : EACCES));
    const struct value *known = &thread->entity->values[THREAD_SLEEPS_IN];
    thread->is_blocked =
        sleep_kind_of(thread->stat.state, known->missing == NULL ? known->bytes : NULL) ==
        SLEEP_BLOCKED;
}

static int read_stat(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    char text[1024];
    const uint64_t start_ticks = thread->stat.start_ticks;
    const int error = read_file(thread, reader, pid, FILE_STAT, text, sizeof text);
    if (error != 0 || !census_parse_stat(text, &thread->stat))
        return error != 0 ? error : EBADMSG;
    if (thread->stat_read_ns == 0 || thread->stat.start_ticks != start_ticks) {
        entity_new_epoch(thread->entity);
        entity_set_missing(thread->entity, THREAD_SLEEPS_IN, "it has not been found asleep");
        sampler_detach(&thread->sampler);
        thread->described_ns = 0;
    }
    thread->stat_read_ns = reader->sample->read_ns;
    if (!thread->has_schedstat)
        thread->run_ns =
            ticks_to_ms(thread->stat.user_ticks + thread->stat.kernel_ticks) * NS_PER_MS;
    thread->run_at_stat_ns = thread->run_ns;
    entity_set_u64(thread->entity, THREAD_STARTED, thread->stat.start_ticks);
    entity_set_text(thread->entity, THREAD_NAME, thread->stat.name);
    entity_set_u64(thread->entity, THREAD_STATE, (uint8_t)thread->stat.state);
    entity_set_u64(thread->entity, THREAD_LAST_CPU, thread->stat.last_cpu);
    thread->is_blocked = false;
    if (thread->stat.state != 'R')
        read_sleep(thread, reader, pid);
    return 0;
}

static void read_binding(struct thread *thread, struct thread_reader *reader, int32_t pid,
                         bool is_rebound)
{
    const uint64_t now_ns = reader->sample->read_ns;
    const bool is_due = thread->busy_ns == now_ns && (now_ns - thread->found_ns < YOUTH_NS ||
                                                      now_ns - thread->described_ns >= BINDING_NS);
    if (thread->described_ns != 0 && !is_due && !is_rebound)
        return;
    /* Threads that were found together take their later turns apart. */
    thread->described_ns = now_ns - (uint64_t)thread->tid % 4 * NS_PER_S / 2;
    task_publish_binding(thread->entity, THREAD_CPUS, pid, thread->tid, &reader->text);
}

/* Where stirring is its habit, its sleep is checked at every other look. */
static bool is_off_turn(const struct thread *thread)
{
    return thread->stirs > HABIT_STIRS && (thread->stirs + (uint32_t)thread->tid) % 2 == 0;
}

/* One that has hardly run, and is back in the same sleep, has nothing new in its dearer stat. */
static bool has_only_stirred(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    const struct value *known = &thread->entity->values[THREAD_SLEEPS_IN];
    char place[64];
    const bool has_hardly_run =
        thread->run_ns - thread->run_at_stat_ns < CLOCK_TICK_NS && known->missing == NULL;
    thread->stirs = has_hardly_run ? thread->stirs + 1 : 0;
    if (has_hardly_run && !is_off_turn(thread) &&
        (read_file(thread, reader, pid, FILE_WCHAN, place, sizeof place) != 0 ||
         !text_equal(place, known->bytes)))
        thread->stirs = 0;
    return thread->stirs > 0;
}

/* Nor has a runnable one that has not run, or has hardly run for want of a CPU. */
static bool has_only_queued(const struct thread *thread, uint64_t interval_ns)
{
    const uint64_t run_ns = thread->run_ns - thread->run_at_stat_ns;
    return run_ns == 0 || (run_ns < CLOCK_TICK_NS && thread->queued_rise_ns > interval_ns / 2);
}

static bool may_have_news(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    if (!thread->has_schedstat || thread->stat_read_ns == 0 ||
        reader->sample->read_ns - thread->stat_read_ns >= STAT_NS)
        return true;
    if (thread->stat.state == 'R')
        return !has_only_queued(thread, reader->interval_ns);
    const bool is_unchecked = thread->run_rise_ns > 0 || is_off_turn(thread);
    return is_unchecked && !has_only_stirred(thread, reader, pid);
}

/* On a full node hwtop wakes on the CPU that a sleeper has left. A short sleep then ends behind it,
 * and the thread is always found runnable. So step aside, and look the moment that we are back. */
static int catch_asleep(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    int error = 0;
    for (int i = 0; i < MAX_PAUSES_PER_THREAD && reader->pauses < MAX_PAUSES && error == 0 &&
                    thread->stat.state == 'R';
         i++) {
        reader->pauses++;
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        error = read_stat(thread, reader, pid);
    }
    return error;
}

/* A long wait for a CPU is counted only when it ends, and until then would pass for sleep. */
static bool has_slept_between_work(const struct thread *thread, uint64_t span_ns)
{
    return thread->run_rise_ns > span_ns / 20 && thread->queued_rise_ns < span_ns / 2 &&
           thread->run_rise_ns + thread->queued_rise_ns < span_ns / 5 * 4;
}

/* One that sleeps on costs a single read. */
static int read_times(struct thread *thread, struct thread_reader *reader, int32_t pid)
{
    const uint64_t run_before_ns = thread->run_ns;
    const uint64_t queued_before_ns = thread->queued_ns;
    const bool was_runnable = thread->stat.state == 'R';
    int error = read_schedstat(thread, reader, pid);
    thread->run_rise_ns = thread->run_ns - run_before_ns;
    thread->queued_rise_ns = thread->queued_ns - queued_before_ns;
    if (error == 0 && may_have_news(thread, reader, pid))
        error = read_stat(thread, reader, pid);
    /* Without schedstat it is only now known. */
    thread->run_rise_ns = thread->run_ns - run_before_ns;
    if (error == 0 && was_runnable &&
        has_slept_between_work(thread, reader->sample->read_ns - thread->looked_ns))
        error = catch_asleep(thread, reader, pid);
    return error;
}

static void publish_times(const struct thread *thread)
{
    entity_set_u64(thread->entity, THREAD_RUN, thread->run_ns);
    if (thread->has_schedstat)
        entity_set_u64(thread->entity, THREAD_QUEUED, thread->queued_ns);
    else
        entity_set_missing(thread->entity, THREAD_QUEUED, "the kernel keeps no schedstat");
    entity_set_u64(thread->entity, THREAD_KERNEL, ticks_to_ms(thread->stat.kernel_ticks));
    entity_set_u64(thread->entity, THREAD_FAULTS,
                   thread->stat.minor_faults + thread->stat.major_faults);
}

int thread_read(struct thread *thread, struct thread_reader *reader, int32_t pid, bool is_rebound)
{
    const int error = read_times(thread, reader, pid);
    if (error != 0)
        return error;
    thread->looked_ns = reader->sample->read_ns;
    if (thread->stat.state == 'R' || thread->run_rise_ns > reader->interval_ns / BUSY_SHARE_DIVISOR)
        thread->busy_ns = thread->looked_ns;
    read_binding(thread, reader, pid, is_rebound);
    publish_times(thread);
    return 0;
}
