/* Opens, fills and closes the accounts of processes and threads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/job/libraries.h"
#include "base/bounds.h"
#include "base/text.h"
#include "views/job/shares.h"

enum {
    /* Past this many that have ended, the one that did least is forgotten. The job's sums stay. */
    MAX_ENDED_PROCESSES = 1024,
    MAX_ENDED_THREADS = 256, /* of one process */
};

static const double NOTABLE_S = 0.1;

static void free_thread(struct thread_account *thread)
{
    free(thread->cpus);
    free(thread);
}

void account_free(struct process_account *process)
{
    while (process->threads != NULL) {
        struct thread_account *thread = process->threads;
        process->threads = thread->next;
        free_thread(thread);
    }
    free(process->cpus);
    free(process);
}

static double activity_s(const double work[WORK_COUNT])
{
    return work[WORK_RUN] + work[WORK_BLOCKED];
}

static void forget_thread(struct ledger *ledger, struct thread_account *thread)
{
    if (map_get(&ledger->threads_by_key, thread->key) == thread)
        map_remove(&ledger->threads_by_key, thread->key);
    thread->state = '\0';
    memset(thread->work[SPAN_LATEST], 0, sizeof thread->work[SPAN_LATEST]);
}

static void close_account(struct ledger *ledger, struct process_account *process)
{
    map_remove(&ledger->processes_by_key, process->key);
    process->has_ended = true;
    for (struct thread_account *thread = process->threads; thread != NULL; thread = thread->next)
        forget_thread(ledger, thread);
}

static struct process_account *open_account(struct ledger *ledger, const struct entity *entity,
                                            uint64_t started)
{
    struct process_account *process = xcalloc(1, sizeof *process);
    text_copy(process->key, sizeof process->key, entity->key);
    process->pid = (int32_t)(strtol(entity->key, NULL, 10) & INT32_MAX);
    process->started = started;
    process->age_s = ledger->age_s > 0 ? 0 : HUGE_VAL;
    process->thread_count = process->resident_bytes = reading_missing(MISSING_NOT_READ);
    process->why_unread = process->why_no_io = MISSING_NOT_READ;
    ledger->processes = grow_array(ledger->processes, &ledger->capacity, ledger->count + 1,
                                   sizeof *ledger->processes);
    ledger->processes[ledger->count++] = process;
    map_put(&ledger->processes_by_key, process->key, process);
    return process;
}

static void take_runtimes(struct process_account *process, const struct entity *entity,
                          size_t rank_count)
{
    const struct word runtimes = entity_word(entity, "runtimes");
    if (runtimes.missing != NULL)
        return;
    process->has_mpi = (runtimes.bits >> CODE_MPI & 1) != 0;
    process->has_openmp = (runtimes.bits >> CODE_OPENMP & 1) != 0;
    process->why_blind = NULL;
    if (runtimes.bits == 0)
        process->why_blind = "it is linked statically; link MPI and OpenMP as shared libraries";
    else if (runtimes.bits >> CODE_MPI == 0 && process->is_rank && rank_count > 1)
        process->why_blind = "its ranks have no MPI library of their own; if MPI is linked "
                             "statically, link it as a shared library";
}

/* Only a damaged recording has a longer one, whose account could not be found again. */
static bool key_fits(const struct entity *entity)
{
    return strlen(entity->key) < ACCOUNT_KEY_SIZE;
}

static void follow_process(struct ledger *ledger, const struct entity *entity, uint64_t visit)
{
    if (!key_fits(entity))
        return;
    const uint64_t started = entity_word(entity, "started").bits;
    struct process_account *process = map_get(&ledger->processes_by_key, entity->key);
    if (process != NULL && process->started != started) {
        close_account(ledger, process);
        process = NULL;
    }
    if (process == NULL)
        process = open_account(ledger, entity, started);
    const char *command = entity_text(entity, "command");
    const struct word sleeps = entity_word(entity, "openmp_sleeps");
    process->visit = visit;
    process->parent_pid = (int32_t)(entity_word(entity, "parent").bits & INT32_MAX);
    process->given_rank = entity_number(entity, "rank");
    if (process->given_rank.missing == NULL &&
        !(process->given_rank.value >= 0 && process->given_rank.value <= UINT32_MAX))
        process->given_rank = reading_missing("out of range");
    process->mpi_yields = entity_word(entity, "mpi_yields").bits != 0;
    process->openmp_sleeps = sleeps.missing == NULL && sleeps.bits != 0;
    process->thread_count = reading_or(entity_number(entity, "threads"), process->thread_count);
    text_copy(process->command, sizeof process->command, command != NULL ? command : "");
    keep_text(&process->cpus, entity_text(entity, "cpus"));
    take_runtimes(process, entity, ledger->most_ranks);
}

/* Threads come process by process, so the last one's is mostly the next one's. */
static struct process_account *owner_of(const struct ledger *ledger, const struct entity *thread,
                                        struct process_account *last)
{
    char key[ACCOUNT_KEY_SIZE];
    const uint64_t pid = entity_word(thread, "pid").bits;
    if (last != NULL && (uint64_t)last->pid == pid)
        return last;
    text_format(key, sizeof key, "%llu", (unsigned long long)pid);
    return map_get(&ledger->processes_by_key, key);
}

static void describe_thread(struct thread_account *thread, const struct entity *entity)
{
    const char *name = entity_text(entity, "name");
    const char *function = entity_text(entity, "sleeps_in");
    thread->serial = entity->serial;
    thread->revision = entity->revision;
    thread->state = (char)(entity_word(entity, "state").bits & 0x7f);
    thread->last_cpu = (uint32_t)entity_word(entity, "last_cpu").bits;
    text_copy(thread->name, sizeof thread->name, name != NULL ? name : "");
    keep_text(&thread->cpus, entity_text(entity, "cpus"));
    if (thread->state != 'R') {
        text_copy(thread->sleeps_in, sizeof thread->sleeps_in, function != NULL ? function : "");
        thread->sleep = sleep_kind_of(thread->state, function);
    }
}

static void follow_thread(struct ledger *ledger, struct process_account *process,
                          const struct entity *entity, uint64_t visit)
{
    const struct word started = entity_word(entity, "started");
    struct thread_account *thread = map_get(&ledger->threads_by_key, entity->key);
    if (started.missing != NULL || !key_fits(entity))
        return;
    if (thread != NULL && thread->started != started.bits) {
        forget_thread(ledger, thread);
        thread = NULL;
    }
    if (thread == NULL) {
        thread = xcalloc(1, sizeof *thread);
        text_copy(thread->key, sizeof thread->key, entity->key);
        thread->started = started.bits;
        thread->why_unread = MISSING_NOT_READ;
        thread->next = process->threads;
        process->threads = thread;
        map_put(&ledger->threads_by_key, thread->key, thread);
    }
    thread->visit = visit;
    thread->may_yield =
        (process->has_mpi && process->mpi_yields) ||
        (process->has_openmp && process->thread_count.value > ledger->cpu_count + 2);
    if (thread->serial != entity->serial || thread->revision != entity->revision)
        describe_thread(thread, entity);
}

/* Returns how many live on. */
static size_t close_ended_threads(struct ledger *ledger, struct process_account *process,
                                  uint64_t visit)
{
    size_t ended = 0;
    size_t living = 0;
    for (struct thread_account **link = &process->threads, *thread; (thread = *link) != NULL;) {
        const bool has_ended = thread->visit != visit || thread->state == '\0';
        living += !has_ended;
        const bool has_just_ended = has_ended && thread->visit + 1 >= visit;
        if (has_just_ended)
            forget_thread(ledger, thread);
        if (has_ended &&
            (activity_s(thread->work[SPAN_WHOLE]) < NOTABLE_S || ++ended > MAX_ENDED_THREADS)) {
            *link = thread->next;
            free_thread(thread);
        } else {
            link = &thread->next;
        }
    }
    return living;
}

/* One that had ended by the last visit has been seen to end, and may go. */
static void drop_ended(struct ledger *ledger)
{
    size_t ended = ledger->count - ledger->processes_by_key.count;
    for (int round = 0; ended > 0; round++) {
        const double least_s = ldexp(NOTABLE_S, round);
        size_t kept = 0;
        for (size_t i = 0; i < ledger->count; i++) {
            struct process_account *process = ledger->processes[i];
            const bool is_notable = (process->is_rank && round == 0) ||
                                    activity_s(process->work[SPAN_WHOLE]) >= least_s;
            if (process->has_ended && !is_notable) {
                account_free(process);
                ended--;
            } else {
                ledger->processes[kept++] = process;
            }
        }
        ledger->count = kept;
        if (ended <= MAX_ENDED_PROCESSES)
            return;
    }
}

void accounts_follow(struct ledger *ledger, const struct model *model)
{
    const uint64_t visit = ++ledger->visits;
    struct process_account *owner = NULL;
    drop_ended(ledger);
    MODEL_EACH (process, model, "job_process")
        follow_process(ledger, process, visit);
    for (size_t i = 0; i < ledger->count; i++) {
        if (!ledger->processes[i]->has_ended && ledger->processes[i]->visit != visit)
            close_account(ledger, ledger->processes[i]);
    }
    ledger->most_processes = larger(ledger->most_processes, ledger->processes_by_key.count);
    MODEL_EACH (thread, model, "job_thread") {
        owner = owner_of(ledger, thread, owner);
        if (owner != NULL)
            follow_thread(ledger, owner, thread, visit);
    }
    ledger->lacks_threads = false;
    for (size_t i = 0; i < ledger->count; i++) {
        struct process_account *process = ledger->processes[i];
        if (!process->has_ended)
            ledger->lacks_threads |=
                (double)close_ended_threads(ledger, process, visit) < process->thread_count.value;
    }
}

static void take_usage(struct process_account *process, const struct entity *entity,
                       double usage[USAGE_COUNT])
{
    const struct reading resident = entity_number(entity, "resident");
    process->why_unread = entity_delta(entity, "cpu_time").missing;
    process->why_no_io = entity_delta(entity, "read_bytes").missing;
    usage[USAGE_CPU_S] = rise_of(entity, "cpu_time") / 1e3;
    usage[USAGE_MINOR_FAULTS] = rise_of(entity, "minor_faults");
    usage[USAGE_MAJOR_FAULTS] = rise_of(entity, "major_faults");
    usage[USAGE_READ_BYTES] = rise_of(entity, "read_bytes");
    usage[USAGE_WRITE_BYTES] = rise_of(entity, "write_bytes");
    usage[USAGE_READ_CALLS] = rise_of(entity, "read_calls");
    usage[USAGE_WRITE_CALLS] = rise_of(entity, "write_calls");
    if (resident.missing == NULL && process->resident_bytes.missing == NULL)
        usage[USAGE_GROWTH_BYTES] = resident.value - process->resident_bytes.value;
    process->resident_bytes = reading_or(resident, process->resident_bytes);
}

static void add_work(double sum[WORK_COUNT], const double part[WORK_COUNT])
{
    for (enum work i = WORK_RUN; i < WORK_COUNT; i++)
        sum[i] += part[i];
}

static void book_process(struct ledger *ledger, struct process_account *process,
                         const struct scene *scene, const struct entity *entity,
                         const struct booking *booking)
{
    double usage[USAGE_COUNT] = {0};
    double work[WORK_COUNT] = {0};
    take_usage(process, entity, usage);
    work[WORK_WALL] = process->why_unread == NULL ? entity_interval(entity, "cpu_time").value : 0;
    for (const struct thread_account *thread = process->threads; thread != NULL;
         thread = thread->next) {
        const double *latest = thread->work[SPAN_LATEST];
        add_work(work, latest);
        ledger->working_threads += thread->state != '\0' && is_working(thread->work[SPAN_RECENT]);
        if (latest[WORK_UNSAMPLED] > 0)
            ledger->why_unsampled = thread->why_unsampled;
        if (latest[WORK_WALL] > 0) {
            ledger->why_no_queue = thread->why_no_queue;
            ledger->is_sampling |= thread->why_unsampled == NULL;
            if (ledger->why_unsampled == NULL)
                ledger->why_unsampled = thread->why_unsampled;
        }
    }
    if (work[WORK_BLOCKED] > 0)
        store_follow(process, scene, entity, work, usage);
    book(&process->work[0][0], work, WORK_COUNT, booking);
    book(&process->usage[0][0], usage, USAGE_COUNT, booking);
}

void accounts_book(struct ledger *ledger, const struct scene *scene, const struct booking *booking)
{
    struct process_account *process = NULL;
    double work[WORK_COUNT] = {[WORK_WALL] = booking->interval_s};
    ledger->is_sampling &= model_first(scene->model, "job_thread") == NULL;
    ledger->working_threads = 0;
    kernel_time_weigh_io(ledger, scene->model, socket_bytes_per_s(scene) * booking->interval_s);
    MODEL_EACH (entity, scene->model, "job_thread") {
        struct thread_account *thread = map_get(&ledger->threads_by_key, entity->key);
        process = owner_of(ledger, entity, process);
        if (thread != NULL && process != NULL)
            thread_book(thread, entity, process, booking);
    }
    MODEL_EACH (entity, scene->model, "job_process") {
        process = map_get(&ledger->processes_by_key, entity->key);
        if (process == NULL)
            continue;
        book_process(ledger, process, scene, entity, booking);
        add_work(work, process->work[SPAN_LATEST]);
    }
    book(&ledger->work[0][0], work, WORK_COUNT, booking);
    ledger->most_working_threads = larger(ledger->most_working_threads, ledger->working_threads);
}
