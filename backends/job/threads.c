#include "backends/job/threads.h"

#include <errno.h>
#include <stdlib.h>

#include "backends/job/tasks.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/os.h"

#define REFRESH_NS (5 * NS_PER_S)
#define IDLE_RING_NS (30 * NS_PER_S)

enum {
    /* In a larger process only the main thread, which does the MPI calls, gets a full ring. */
    MAX_FULL_RINGS = 8,
};

/* Both lists rise, so one pass keeps those that are in both. */
static void list_threads(struct threads *threads, struct thread_reader *reader,
                         const struct member *process)
{
    const struct listing *listing = &reader->listing;
    const int error = sysfs_list(&reader->listing, "/proc/%d/task", process->pid);
    threads->has_lost_one = error != 0;
    if (error != 0)
        return;
    struct thread *items = xcalloc(listing->count, sizeof *items);
    size_t count = 0;
    size_t old = 0;
    for (size_t i = 0; i < listing->count; i++) {
        uint64_t tid = 0;
        if (!parse_u64(listing->names[i], &tid) || tid > INT32_MAX)
            continue;
        while (old < threads->count && threads->items[old].tid < (int32_t)tid)
            thread_close(&threads->items[old++], reader);
        const bool is_known = old < threads->count && threads->items[old].tid == (int32_t)tid;
        items[count++] =
            is_known ? threads->items[old++] : thread_new((int32_t)tid, reader->sample->read_ns);
    }
    while (old < threads->count)
        thread_close(&threads->items[old++], reader);
    free(threads->items);
    threads->items = items;
    threads->count = count;
}

void threads_scan(struct threads *threads, struct thread_reader *reader,
                  const struct member *process)
{
    if (threads->count != process->threads || threads->has_lost_one)
        list_threads(threads, reader, process);
    for (struct thread *thread = threads->items; thread < END_OF(threads->items, threads->count);
         thread++) {
        char key[16];
        text_format(key, sizeof key, "%d", thread->tid);
        thread->entity = sample_entity(reader->sample, &thread_type, key);
        entity_set_u64(thread->entity, THREAD_PID, (uint64_t)process->pid);
    }
}

static bool is_stale(uint64_t then_ns, uint64_t now_ns, uint64_t period_ns)
{
    return then_ns == 0 || now_ns - then_ns >= period_ns;
}

static void read_libraries(struct threads *threads, struct thread_reader *reader, int32_t pid)
{
    threads->libraries_read_ns = reader->sample->read_ns;
    const int error = sysfs_slurp(&reader->text, "/proc/%d/maps", pid);
    threads->why_no_libraries = NULL;
    if (error == 0 && reader->text.length > 0)
        libraries_parse(&threads->libraries, reader->text.data);
    else
        threads->why_no_libraries = task_reason(error != 0 ? error : ESRCH);
}

static void attach(struct thread *thread, struct thread_reader *reader,
                   const struct member *process)
{
    const uint64_t now_ns = reader->sample->read_ns;
    const bool is_lean = process->threads > MAX_FULL_RINGS && thread->tid != process->pid;
    int error = ENOMEM;
    if (now_ns >= reader->refused_until_ns) {
        error = sampler_attach(&thread->sampler, thread->tid, is_lean, reader->interval_ns);
        if (error == ENOMEM && !is_lean)
            error = sampler_attach(&thread->sampler, thread->tid, true, reader->interval_ns);
        if (error == ENOMEM)
            reader->refused_until_ns = now_ns + REFRESH_NS;
    }
    thread->ring_interval_ns = reader->interval_ns;
    thread->refusal = error != 0 ? sampler_refusal(error) : NULL;
    thread->refused_ns = error != 0 ? now_ns : 0;
}

/* Only a thread that works gets a ring. One that does not has no samples, which is no gap. */
static void take_samples(struct threads *threads, struct thread *thread,
                         struct thread_reader *reader, const struct member *process)
{
    const uint64_t now_ns = reader->sample->read_ns;
    if (reader->why_unsampled != NULL || is_stale(thread->busy_ns, now_ns, IDLE_RING_NS))
        sampler_detach(&thread->sampler);
    else if (thread->sampler.ring == NULL && is_stale(thread->refused_ns, now_ns, REFRESH_NS))
        attach(thread, reader, process);

    const char *why_missing =
        reader->why_unsampled != NULL ? reader->why_unsampled : thread->refusal;
    if (thread->sampler.ring != NULL) {
        if (!sampler_drain(&thread->sampler, &threads->libraries,
                           threads->libraries_read_ns != now_ns, &thread->counts)) {
            read_libraries(threads, reader, process->pid);
            sampler_drain(&thread->sampler, &threads->libraries, false, &thread->counts);
        }
    }
    if (thread->sampler.ring != NULL && threads->why_no_libraries != NULL)
        why_missing = threads->why_no_libraries;
    if (thread->sampler.ring != NULL && reader->interval_ns > thread->ring_interval_ns) {
        sampler_detach(&thread->sampler);
        attach(thread, reader, process);
    }
    for (size_t metric = THREAD_SAMPLES; metric <= THREAD_RUNTIME_CALLS; metric++) {
        if (why_missing != NULL)
            entity_set_missing(thread->entity, metric, why_missing);
        else
            entity_set_u64(thread->entity, metric,
                           metric == THREAD_OWN_CALLS ? thread->counts.own_calls
                           : metric == THREAD_RUNTIME_CALLS
                               ? thread->counts.runtime_calls
                               : thread->counts.of[metric - THREAD_SAMPLES]);
    }
}

void threads_sample(struct threads *threads, struct thread_reader *reader,
                    const struct member *process)
{
    threads->has_run = threads->is_blocked = false;
    threads->run_rise_ns = threads->queued_rise_ns = 0;
    /* Also for a process that only sleeps, since its runtimes say what that means. */
    if (threads->libraries_read_ns == 0 && reader->why_unsampled == NULL)
        read_libraries(threads, reader, process->pid);
    for (struct thread *thread = threads->items; thread < END_OF(threads->items, threads->count);
         thread++) {
        const bool is_new = thread->stat_read_ns == 0;
        const int error = thread_read(thread, reader, process->pid, threads->is_rebound);
        thread->entity->read_ns = os->monotonic_ns();
        if (error != 0) {
            entity_set_all_missing(thread->entity, task_reason(error));
            thread_close(thread, reader);
            struct entity *entity = thread->entity;
            *thread = thread_new(thread->tid, 0);
            thread->entity = entity;
            threads->has_lost_one = true;
            continue;
        }
        threads->has_run |= thread->run_rise_ns != 0;
        threads->is_blocked |= thread->is_blocked;
        threads->run_rise_ns += is_new ? 0 : thread->run_rise_ns;
        threads->queued_rise_ns += is_new ? 0 : thread->queued_rise_ns;
        take_samples(threads, thread, reader, process);
    }
    threads->is_rebound = false;
}

static void close_io(struct threads *threads, struct thread_reader *reader)
{
    if (threads->holds_io)
        os->close(threads->io_fd);
    reader->held_descriptors -= threads->holds_io;
    threads->holds_io = false;
}

int threads_read_io(struct threads *threads, struct thread_reader *reader, int32_t pid, char *out,
                    size_t size)
{
    int error = threads->holds_io ? 0 : sysfs_open(&threads->io_fd, "/proc/%d/io", pid);
    if (error != 0)
        return error;
    reader->held_descriptors += !threads->holds_io;
    threads->holds_io = true;
    error = sysfs_reread_text(threads->io_fd, out, size);
    if (error != 0 || reader->held_descriptors > MAX_HELD_DESCRIPTORS)
        close_io(threads, reader);
    return error;
}

void threads_free(struct threads *threads, struct thread_reader *reader)
{
    for (size_t i = 0; i < threads->count; i++)
        thread_close(&threads->items[i], reader);
    close_io(threads, reader);
    free(threads->items);
    libraries_free(&threads->libraries);
    *threads = (struct threads){0};
}
