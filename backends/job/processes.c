#include "backends/job/processes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/job/open_files.h"
#include "backends/job/pages.h"
#include "backends/job/tasks.h"
#include "backends/node/lines.h"
#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/os.h"
#include "os/rank.h"

#define PAGES_PER_TICK_NS (5 * NS_PER_MS)
#define NOTABLE_NS (50 * NS_PER_MS)
#define REFRESH_NS (5 * NS_PER_S)
/* A launcher forks first, and then sets the binding and the variables. */
#define YOUTH_NS (2 * NS_PER_S)

enum {
    PAGES_REST_FACTOR = 100,
    ANY_WANT = WANT_SHOWN | WANT_WATCHED | WANT_DETAIL | WANT_BROWSED,
    /* Neighbours are looked for once the threads queue, and others run, a twentieth of a CPU. */
    QUEUE_DIVISOR = 20,
};

enum {
    COMMAND,
    CPUS,
    PAGES,
    CPU_TIME,
    RESIDENT,
    PARENT,
    STARTED,
    RANK,
    RUNTIMES,
    OPENMP_SLEEPS,
    MPI_YIELDS,
    FILES_ON,
    THREADS,
    MINOR_FAULTS,
    MAJOR_FAULTS,
    READ_BYTES, /* these four as in /proc/PID/io */
    WRITE_BYTES,
    READ_CALLS,
    WRITE_CALLS,
};

static const struct metric metrics[] = {
    [COMMAND] = {.key = "command", .kind = METRIC_TEXT, .constant = true},
    [CPUS] = {.key = "cpus", .kind = METRIC_TEXT, .constant = true},
    [PAGES] = {.key = "pages", .unit = "B", .kind = METRIC_TEXT, .constant = true},
    [CPU_TIME] = {.key = "cpu_time", .unit = "ms"},
    [RESIDENT] = {.key = "resident", .unit = "B", .kind = METRIC_BITS},
    [PARENT] = {.key = "parent", .kind = METRIC_BITS, .constant = true},
    [STARTED] = {.key = "started", .unit = "ticks", .kind = METRIC_BITS, .constant = true},
    /* Wrappers and launchers inherit one too. */
    [RANK] = {.key = "rank", .kind = METRIC_BITS, .constant = true},
    /* A bit for each code_kind that it has mapped; none at all if it is linked statically. */
    [RUNTIMES] = {.key = "runtimes", .kind = METRIC_BITS, .constant = true},
    /* Its variables tell OpenMP's threads to sleep where they would spin. */
    [OPENMP_SLEEPS] = {.key = "openmp_sleeps", .kind = METRIC_BITS, .constant = true},
    /* They tell Open MPI to give its CPU away while it waits. */
    [MPI_YIELDS] = {.key = "mpi_yields", .kind = METRIC_BITS, .constant = true},
    /* The device numbers of its open files, as of the last time that it was blocked. */
    [FILES_ON] = {.key = "files_on", .kind = METRIC_TEXT, .constant = true},
    [THREADS] = {.key = "threads", .kind = METRIC_BITS},
    [MINOR_FAULTS] = {.key = "minor_faults"},
    [MAJOR_FAULTS] = {.key = "major_faults"},
    [READ_BYTES] = {.key = "read_bytes", .unit = "B"},
    [WRITE_BYTES] = {.key = "write_bytes", .unit = "B"},
    [READ_CALLS] = {.key = "read_calls"},
    [WRITE_CALLS] = {.key = "write_calls"},
};
static const struct entity_type process_type = ENTITY_TYPE("job_process", metrics);

static const char *const io_labels[] = {"rchar:", "wchar:", "syscr:", "syscw:"};

struct process {
    int32_t pid;
    uint64_t start_ticks;
    char name[sizeof((struct member *)NULL)->name];
    struct entity *entity;
    bool wants_pages;
    uint64_t paged_faults; /* these two when its pages were read */
    uint64_t paged_size;
    uint64_t found_ns;
    uint64_t bound_ns; /* these three are 0 until that has been read */
    uint64_t identified_ns;
    uint64_t files_read_ns;
    uint64_t io[COUNT_OF(io_labels)];
    const char *why_no_io;
    struct threads threads;
};

static bool wants_samples(const struct demand *demand)
{
    return demand_has(demand, ANY_WANT, "job_process") || demand_has(demand, ANY_WANT, "budget") ||
           demand_has(demand, ANY_WANT, "job_thread");
}

bool processes_are_wanted(const struct demand *demand)
{
    return wants_samples(demand) || demand_has(demand, ANY_WANT, "cpu");
}

static void follow_demand(struct processes *processes)
{
    const struct demand *demand = processes->context->demand;
    const struct settings *settings = processes->context->settings;
    const struct job_choice *choice = &processes->members->choice;
    const bool wants_verdict =
        demand_has(demand, ANY_WANT, "finding") || demand_has(demand, ANY_WANT, "area");
    const bool is_recorded = choice->kind != JOB_OWN && demand_has(demand, WANT_RECORDED, "budget");
    const bool measures = choice->is_named || is_recorded || processes_are_wanted(demand) ||
                          (choice->kind != JOB_OWN && wants_verdict);
    if (measures && processes->cpus == NULL)
        processes->cpus = cpus_open(processes->context->sample);
    if (!measures && processes->cpus != NULL) {
        cpus_close(processes->cpus);
        processes->cpus = NULL;
    }
    struct thread_reader *reader = &processes->reader;
    reader->sample = processes->context->sample;
    reader->interval_ns = seconds_to_ns(settings_number(settings, "general.delay"));
    reader->why_unsampled = NULL;
    if (settings_is(settings, "job.sampling", "off"))
        reader->why_unsampled = "job.sampling is off";
    else if (settings_is(settings, "job.sampling", "wanted") && !wants_samples(demand) &&
             !is_recorded)
        reader->why_unsampled = "sampled only for the Job view, why, a watch or a recording";
}

static bool has_variable(const struct buffer *environment, const char *start)
{
    for (size_t at = 0; at < environment->length; at += strlen(environment->data + at) + 1) {
        if (text_after_nocase(environment->data + at, start) != NULL)
            return true;
    }
    return false;
}

static void read_environment(struct process *process, struct buffer *text)
{
    uint32_t rank = 0;
    const int error = sysfs_slurp(text, "/proc/%d/environ", process->pid);
    /* That of a process which is ending is empty. */
    if ((error != 0 || text->length == 0) && process->identified_ns != 0)
        return;
    if (error == 0 && rank_of_environment(buffer_text(text), text->length, &rank))
        entity_set_u64(process->entity, RANK, rank);
    else
        entity_set_missing(process->entity, RANK,
                           error != 0 ? task_reason(error) : "no launcher gave it one");
    entity_set_u64(process->entity, OPENMP_SLEEPS,
                   error == 0 && (has_variable(text, "OMP_WAIT_POLICY=passive") ||
                                  has_variable(text, "KMP_BLOCKTIME=") ||
                                  has_variable(text, "GOMP_SPINCOUNT=")));
    entity_set_u64(process->entity, MPI_YIELDS,
                   error == 0 && (has_variable(text, "OMPI_MCA_mpi_yield_when_idle=1") ||
                                  has_variable(text, "OMPI_MCA_mpi_oversubscribe=1")));
}

static void describe(struct processes *processes, struct process *process,
                     const struct member *member)
{
    const uint64_t now_ns = processes->reader.sample->read_ns;
    const bool is_young = now_ns - process->found_ns < YOUTH_NS;
    const bool has_exec = !text_equal(process->name, member->name);
    if (has_exec) {
        text_copy(process->name, sizeof process->name, member->name);
        process->threads.libraries_read_ns = 0;
    }
    entity_set_text(process->entity, COMMAND, member->name);
    entity_set_u64(process->entity, PARENT, (uint64_t)member->parent_pid);
    entity_set_u64(process->entity, STARTED, member->start_ticks);
    if (has_exec || is_young || now_ns - process->bound_ns >= REFRESH_NS / 2) {
        process->threads.is_rebound |=
            task_publish_binding(process->entity, CPUS, member->pid, 0, &processes->reader.text);
        process->bound_ns = now_ns;
    }
    if (processes->cpus != NULL && (has_exec || process->identified_ns == 0 ||
                                    process->identified_ns - process->found_ns < YOUTH_NS)) {
        read_environment(process, &processes->reader.text);
        process->identified_ns = now_ns;
    }
}

static void scan_process(struct processes *processes, struct process *process,
                         const struct member *member)
{
    const struct driver_context *context = processes->context;
    const bool is_new = process->entity == NULL;
    char key[16];
    text_format(key, sizeof key, "%d", member->pid);
    process->entity = sample_entity(context->sample, &process_type, key);
    /* The entity may be that of an earlier process with this pid. */
    for (size_t metric = 0; is_new && metric < COUNT_OF(metrics); metric++)
        entity_set_missing(process->entity, metric, MISSING_NOT_READ);
    if (is_new)
        entity_new_epoch(process->entity);
    process->wants_pages = demand_matches(context->demand, ANY_WANT, "job_process", key) ||
                           demand_matches(context->demand, ANY_WANT, "job_process", member->name);
    if (!process->wants_pages)
        entity_set_missing(process->entity, PAGES, MISSING_NOT_READ);
    describe(processes, process, member);
    if (processes->cpus != NULL)
        threads_scan(&process->threads, &processes->reader, member);
    else
        threads_free(&process->threads, &processes->reader);
}

static bool precedes(const struct process *process, const struct member *member)
{
    return process->pid < member->pid ||
           (process->pid == member->pid && process->start_ticks != member->start_ticks);
}

/* Both lists rise, so one pass keeps those that are in both. */
static void take_members(struct processes *processes)
{
    const struct members *members = processes->members;
    bool is_same = members->count == processes->count;
    for (size_t i = 0; is_same && i < members->count; i++)
        is_same = processes->items[i].pid == members->items[i].pid &&
                  !precedes(&processes->items[i], &members->items[i]);
    if (is_same)
        return;
    struct process *items = xcalloc(members->count, sizeof *items);
    size_t old = 0;
    for (size_t i = 0; i < members->count; i++) {
        const struct member *member = &members->items[i];
        while (old < processes->count && precedes(&processes->items[old], member))
            threads_free(&processes->items[old++].threads, &processes->reader);
        if (old < processes->count && processes->items[old].pid == member->pid)
            items[i] = processes->items[old++];
        else
            items[i] = (struct process){.pid = member->pid,
                                        .start_ticks = member->start_ticks,
                                        .found_ns = processes->context->sample->read_ns,
                                        .why_no_io = MISSING_NOT_READ};
    }
    while (old < processes->count)
        threads_free(&processes->items[old++].threads, &processes->reader);
    free(processes->items);
    processes->items = items;
    processes->count = members->count;
}

static void scan_all(struct processes *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        scan_process(processes, &processes->items[i], &processes->members->items[i]);
    sample_sweep(processes->context->sample, &process_type);
    sample_sweep(processes->context->sample, &thread_type);
}

void processes_scan(struct processes *processes, const struct members *members)
{
    processes->members = members;
    follow_demand(processes);
    take_members(processes);
    scan_all(processes);
}

static void read_io(struct process *process, struct thread_reader *reader)
{
    char text[512];
    int error = threads_read_io(&process->threads, reader, process->pid, text, sizeof text);
    for (size_t i = 0; error == 0 && i < COUNT_OF(io_labels); i++)
        error = lines_number(text, io_labels[i], &process->io[i]) ? 0 : EBADMSG;
    process->why_no_io = error == 0        ? NULL
                         : error == ENOENT ? "the kernel does not account I/O"
                                           : task_reason(error);
}

static void read_open_files(struct process *process, struct thread_reader *reader)
{
    char devices[256];
    if (process->files_read_ns != 0 &&
        reader->sample->read_ns - process->files_read_ns < REFRESH_NS / 2)
        return;
    process->files_read_ns = reader->sample->read_ns;
    if (open_files_devices(process->pid, &reader->listing, &reader->text, devices,
                           sizeof devices) == 0)
        entity_set_text(process->entity, FILES_ON, devices);
}

static void publish_runtimes(const struct process *process)
{
    const struct libraries *libraries = &process->threads.libraries;
    uint64_t bits = 0;
    for (enum code_kind kind = 0; libraries->is_dynamic && kind < CODE_KIND_COUNT; kind++)
        bits |= (uint64_t)libraries->has[kind] << kind;
    if (libraries->count > 0)
        entity_set_u64(process->entity, RUNTIMES, bits);
}

static void measure(struct processes *processes, struct process *process,
                    const struct member *member)
{
    struct entity *entity = process->entity;
    threads_sample(&process->threads, &processes->reader, member);
    publish_runtimes(process);
    entity_set_u64(entity, CPU_TIME, ticks_to_ms(member->user_ticks + member->kernel_ticks));
    entity_set_u64(entity, RESIDENT, member->resident_pages * (uint64_t)getpagesize());
    entity_set_u64(entity, THREADS, member->threads);
    entity_set_u64(entity, MINOR_FAULTS, member->minor_faults);
    entity_set_u64(entity, MAJOR_FAULTS, member->major_faults);
    if (process->threads.has_run || process->why_no_io == MISSING_NOT_READ)
        read_io(process, &processes->reader);
    for (size_t i = 0; i < COUNT_OF(io_labels); i++) {
        if (process->why_no_io == NULL)
            entity_set_u64(entity, READ_BYTES + i, process->io[i]);
        else
            entity_set_missing(entity, READ_BYTES + i, process->why_no_io);
    }
    if (process->threads.is_blocked)
        read_open_files(process, &processes->reader);
}

static void read_pages(struct processes *processes, const struct process *process)
{
    struct placement placement;
    int error = sysfs_slurp(&processes->reader.text, "/proc/%d/numa_maps", process->pid);
    if (error == ENOENT && sysfs_exists("/proc/%d", process->pid))
        entity_set_missing(process->entity, PAGES, "the kernel has no NUMA support");
    else if (error != 0)
        entity_set_missing(process->entity, PAGES, task_reason(error));
    else if (!placement_of_process(&placement, buffer_text(&processes->reader.text)))
        entity_set_missing(process->entity, PAGES, "no pages of a known size");
    else
        placement_publish(&placement, process->entity, PAGES, &processes->reader.text);
}

/* With nowhere to migrate to, pages come and go only with faults or a change of size. */
static bool may_have_new_pages(struct process *process, const struct member *member, bool is_flat)
{
    const uint64_t faults = member->minor_faults + member->major_faults;
    const bool is_same =
        faults == process->paged_faults && member->resident_pages == process->paged_size;
    process->paged_faults = faults;
    process->paged_size = member->resident_pages;
    return !is_same || !is_flat || process->entity->values[PAGES].missing != NULL;
}

static bool has_one_node(void)
{
    char nodes[16];
    return sysfs_text(nodes, sizeof nodes, "/sys/devices/system/node/online") == 0 &&
           text_equal(nodes, "0");
}

/* The kernel walks the page tables under the process's memory lock, which the job may feel. So
 * they take turns, and each spell of reading earns a far longer rest. */
static void take_turns_at_pages(struct processes *processes)
{
    uint64_t start_ns = os->monotonic_ns();
    uint64_t now_ns = start_ns;
    if (now_ns < processes->pages_allowed_ns)
        return;
    const bool is_flat = has_one_node();
    while (processes->pages_turn < processes->count && now_ns - start_ns < PAGES_PER_TICK_NS) {
        const struct member *member = &processes->members->items[processes->pages_turn];
        struct process *process = &processes->items[processes->pages_turn++];
        if (process->wants_pages && may_have_new_pages(process, member, is_flat)) {
            read_pages(processes, process);
            now_ns = os->monotonic_ns();
        }
    }
    uint64_t rest_ns = (now_ns - start_ns) * PAGES_REST_FACTOR;
    if (processes->pages_turn >= processes->count) {
        uint64_t period_ns =
            seconds_to_ns(settings_number(processes->context->settings, "job.pages_every"));
        rest_ns = larger(rest_ns, period_ns);
        processes->pages_turn = 0;
    }
    processes->pages_allowed_ns = start_ns + rest_ns;
}

/* The node's time is counted in ticks, whose noise takes a few intervals to cancel. */
static bool have_others_run(struct processes *processes, uint64_t node_ns, uint64_t excused_ns)
{
    const uint64_t sum_ns = processes->others_run_ns + smaller(node_ns, excused_ns + NOTABLE_NS);
    processes->others_run_ns = smaller(sum_ns - smaller(sum_ns, excused_ns), NOTABLE_NS);
    return processes->others_run_ns == NOTABLE_NS;
}

bool processes_sample(struct processes *processes)
{
    struct sample *sample = processes->context->sample;
    uint64_t run_ns = 0;
    uint64_t queued_ns = 0;
    bool needs_scan = false;
    bool wants_pages = false;
    if (processes->cpus == NULL) {
        neighbours_sample(&processes->neighbours, sample, processes->members, false);
        return true;
    }
    /* A thread that takes another's place leaves their number as it was. */
    for (size_t i = 0; i < processes->count; i++)
        needs_scan |= processes->items[i].threads.has_lost_one;
    if (needs_scan)
        scan_all(processes);
    processes->reader.pauses = 0;
    const uint64_t node_run_ns = cpus_sample(processes->cpus);
    for (size_t i = 0; i < processes->count; i++) {
        struct process *process = &processes->items[i];
        measure(processes, process, &processes->members->items[i]);
        run_ns += process->threads.run_rise_ns;
        queued_ns += process->threads.queued_rise_ns;
        wants_pages |= process->wants_pages;
    }
    const uint64_t least_ns = processes->reader.interval_ns / QUEUE_DIVISOR;
    const bool others_have_run = have_others_run(processes, node_run_ns, run_ns + least_ns);
    neighbours_sample(&processes->neighbours, sample, processes->members,
                      others_have_run && queued_ns > least_ns);
    if (wants_pages)
        take_turns_at_pages(processes);
    return others_have_run;
}

void processes_free(struct processes *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        threads_free(&processes->items[i].threads, &processes->reader);
    if (processes->cpus != NULL)
        cpus_close(processes->cpus);
    neighbours_free(&processes->neighbours);
    listing_free(&processes->reader.listing);
    buffer_free(&processes->reader.text);
    free(processes->items);
}
