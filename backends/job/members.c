#include "backends/job/members.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "backends/job/census.h"
#include "backends/job/cgroups.h"
#include "backends/job/choice.h"
#include "backends/node/lines.h"
#include "base/bounds.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "os/launched.h"
#include "os/machine.h"
#include "os/os.h"

/* A process can join a cgroup without a fork, so everything is listed this often in any case. */
#define LISTING_PERIOD_NS (5 * NS_PER_S)
/* Without a job this only finds a sleeper that has begun to wait for a disk. */
#define JOBLESS_PERIOD_NS (10 * NS_PER_S)
#define BUSY_LINGERS_NS (15 * NS_PER_S)

static const double BUSY_SHARE = 0.05;

struct tracker {
    struct members members;
    size_t capacity;
    uint64_t signature; /* of the members' pids and thread counts */
    struct census census;
    struct cgroup_search search;
    struct cgroups cgroups;
    unsigned searches_with_a_find;
    uint64_t next_listing_ns;
    struct member hwtop; /* the main process */
    uint64_t uid;
    bool has_looked_for_root;
    bool others_rest;
    uint64_t opened_ns;
    uint64_t unreaped_ticks; /* of members that had ended by the last listing */
    struct {
        char job[JOB_ID_SIZE]; /* empty until a member has been an srun */
        uint64_t start_ticks;
    } srun;
    struct buffer text;
};

static bool status_number(struct tracker *tracker, int32_t pid, const char *label, uint64_t *value)
{
    const int error = sysfs_slurp(&tracker->text, "/proc/%d/status", pid);
    if (sysfs_is_fault(error))
        tracker->census.fault = error;
    /* The first line holds a name that the process chose. */
    const char *rest = error == 0 ? lines_next(buffer_text(&tracker->text)) : NULL;
    return rest != NULL && lines_number(rest, label, value);
}

static bool is_worker(const struct member *process)
{
    return text_after(process->name, "hwtop:") != NULL;
}

static void find_hwtop(struct tracker *tracker)
{
    char parent[16];
    if (census_read_stat("self", &tracker->hwtop) == 0 && is_worker(&tracker->hwtop)) {
        text_format(parent, sizeof parent, "%d", tracker->hwtop.parent_pid);
        census_read_stat(parent, &tracker->hwtop);
    }
    if (!status_number(tracker, tracker->hwtop.pid, "Uid:", &tracker->uid))
        tracker->uid = getuid();
}

struct members *members_open(const struct settings *settings)
{
    struct tracker *tracker = xcalloc(1, sizeof *tracker);
    struct job_choice *choice = &tracker->members.choice;
    uint64_t process = 0;
    job_choose(settings, choice);
    find_hwtop(tracker);
    tracker->opened_ns = os->monotonic_ns();
    /* top and htop show threads' ids as pids. */
    if (choice->kind == JOB_PID && status_number(tracker, choice->root_pid, "Tgid:", &process))
        choice->root_pid = (int32_t)(process & INT32_MAX);
    return &tracker->members;
}

void members_hold_files(struct members *members, size_t count)
{
    ((struct tracker *)members)->census.most_held = count;
}

void members_note_others(struct members *members, bool have_run)
{
    /* A named job can gain a process whose time passes for its own. */
    ((struct tracker *)members)->others_rest = !have_run && members->choice.kind == JOB_OWN;
}

void members_close(struct members *members)
{
    struct tracker *tracker = (struct tracker *)members;
    census_free(&tracker->census);
    cgroup_search_free(&tracker->search);
    buffer_free(&tracker->text);
    free(members->items);
    free(tracker);
}

/* Not every child: a shell may have started a job before it became hwtop. */
static bool is_hwtop(const struct tracker *tracker, const struct member *process)
{
    return process->pid == tracker->hwtop.pid || process->pid == launched.keeper_pid ||
           (tracker->hwtop.pid != 0 && process->parent_pid == tracker->hwtop.pid &&
            (is_worker(process) || text_equal(process->name, tracker->hwtop.name)));
}

static bool is_tree(const struct job_choice *choice)
{
    return choice->kind == JOB_PID || choice->kind == JOB_COMMAND;
}

/* A scheduler makes a job's cgroups one by one, so the first find is not the last search. */
static void find_cgroups(struct tracker *tracker)
{
    struct members *members = &tracker->members;
    struct job_choice *choice = &members->choice;
    enum scheduler scheduler = SCHEDULER_SLURM;
    if (is_tree(choice) || choice->kind == JOB_OWN || choice->kind == JOB_FLUX)
        return;
    if (tracker->searches_with_a_find >= 2 && sysfs_exists("%s", tracker->cgroups.tracked))
        return;
    const bool had_any = members->cgroups != NULL;
    const bool found =
        choice->kind == JOB_CGROUP
            ? cgroups_at(&tracker->cgroups, &tracker->search, choice->id)
            : cgroups_of_job(&tracker->cgroups, &tracker->search, choice->id, &scheduler);
    members->cgroups = found ? &tracker->cgroups : NULL;
    tracker->searches_with_a_find = found ? tracker->searches_with_a_find + 1 : 0;
    if (tracker->search.fault != 0)
        tracker->searches_with_a_find = 0;
    if (found && choice->kind != JOB_CGROUP)
        choice->kind = job_kind_of(scheduler);
    if (found != had_any)
        census_free(&tracker->census);
}

/* False when cgroups lie too deep to be visited. */
static bool see_processes(struct tracker *tracker)
{
    struct census *census = &tracker->census;
    bool is_whole = true;
    if (tracker->members.cgroups != NULL)
        is_whole = cgroups_each_pid(&tracker->cgroups, &tracker->search, census_see, census);
    else if (tracker->members.choice.kind != JOB_CGROUP)
        census_see_all(census);
    if (is_whole && census->fault == 0 && tracker->search.fault == 0)
        census_sweep(census);
    return is_whole;
}

static bool has_job_in_environment(struct tracker *tracker, int32_t pid)
{
    struct job_choice *choice = &tracker->members.choice;
    const int error = sysfs_slurp(&tracker->text, "/proc/%d/environ", pid);
    for (enum scheduler scheduler = 0; error == 0 && scheduler < SCHEDULER_COUNT; scheduler++) {
        struct scheduled_job job;
        if (scheduler_job_in_environment(buffer_text(&tracker->text), tracker->text.length,
                                         scheduler, &job) &&
            text_equal(job.id, choice->id)) {
            choice->kind = job_kind_of(scheduler);
            return true;
        }
    }
    return false;
}

/* srun's tasks are the children of a slurmstepd, not its own. */
static bool is_task_of_srun(const struct tracker *tracker, const struct member *process)
{
    char job[JOB_ID_SIZE];
    return tracker->srun.job[0] != '\0' && process->start_ticks >= tracker->srun.start_ticks &&
           machine_job_of(process->pid, job, sizeof job) && text_equal(job, tracker->srun.job);
}

static void note_srun(struct tracker *tracker, const struct member *process)
{
    if (tracker->srun.job[0] == '\0' && text_equal(process->name, "srun") &&
        machine_job_of(process->pid, tracker->srun.job, sizeof tracker->srun.job))
        tracker->srun.start_ticks = process->start_ticks;
}

/* Is it a member in its own right, whoever its parent is? */
static bool is_founder(struct tracker *tracker, const struct member *process)
{
    const struct job_choice *choice = &tracker->members.choice;
    const int32_t root = choice->kind == JOB_COMMAND ? launched.keeper_pid : choice->root_pid;
    if (tracker->members.cgroups != NULL)
        return true;
    if (is_tree(choice))
        return (process->pid == root && !tracker->has_looked_for_root) ||
               is_task_of_srun(tracker, process);
    return !process->is_kernel_thread && has_job_in_environment(tracker, process->pid);
}

static bool is_child_of_member(const struct census *census, const struct member *process)
{
    const struct resident *parent = census_find(census, process->parent_pid);
    return parent != NULL && parent->standing == STANDING_MEMBER &&
           parent->process.start_ticks <= process->start_ticks;
}

static bool awaits_judgement(const struct resident *resident)
{
    return resident->standing == STANDING_UNJUDGED && resident->read_ns != 0;
}

/* A member stays one when it is orphaned. */
static void judge_kin(struct tracker *tracker)
{
    struct census *census = &tracker->census;
    for (size_t i = 0; i < census->count; i++) {
        struct resident *resident = &census->residents[i];
        if (awaits_judgement(resident) && (is_child_of_member(census, &resident->process) ||
                                           is_founder(tracker, &resident->process)))
            resident->standing = STANDING_MEMBER;
        if (resident->standing == STANDING_MEMBER && is_tree(&tracker->members.choice))
            note_srun(tracker, &resident->process);
    }
    /* Once the pids have wrapped, a child can come before its parent. */
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < census->count; i++) {
            struct resident *resident = &census->residents[i];
            if (awaits_judgement(resident) && is_child_of_member(census, &resident->process)) {
                resident->standing = STANDING_MEMBER;
                has_grown = true;
            }
        }
    }
    if (census->fault != 0)
        return;
    for (size_t i = 0; i < census->count; i++) {
        struct resident *resident = &census->residents[i];
        if (awaits_judgement(resident))
            resident->standing = STANDING_STRANGER;
    }
    tracker->has_looked_for_root = true;
}

static bool is_busy(const struct resident *resident)
{
    const double used_s = (double)resident->own_rise_ticks / (double)sysconf(_SC_CLK_TCK);
    return resident->process.state == 'R' || resident->process.state == 'D' ||
           (resident->own_rise_ticks > 1 &&
            used_s >= BUSY_SHARE * ns_to_seconds(resident->span_ns));
}

static bool is_users(struct tracker *tracker, const struct member *process)
{
    uint64_t uid = 0;
    return !process->is_kernel_thread && !is_hwtop(tracker, process) &&
           (tracker->uid == 0 ||
            (status_number(tracker, process->pid, "Uid:", &uid) && uid == tracker->uid));
}

static void judge_business(struct tracker *tracker, uint64_t now_ns)
{
    for (size_t i = 0; i < tracker->census.count; i++) {
        struct resident *resident = &tracker->census.residents[i];
        if (awaits_judgement(resident))
            resident->standing =
                is_users(tracker, &resident->process) ? STANDING_IDLE : STANDING_STRANGER;
        if (resident->standing == STANDING_STRANGER || resident->read_ns != now_ns)
            continue;
        if (is_busy(resident))
            resident->busy_ns = now_ns;
        const bool lingers = resident->busy_ns != 0 && now_ns - resident->busy_ns < BUSY_LINGERS_NS;
        resident->standing = lingers ? STANDING_MEMBER : STANDING_IDLE;
    }
}

/* A process that lives between two listings shows only in the time that its parent reaps. So does
 * all the time of a member that has ended, then or one listing later, and that is counted already.
 */
static void count_cpu_time(struct tracker *tracker, uint64_t interval_ns)
{
    const struct census *census = &tracker->census;
    uint64_t reaped_ticks = 0;
    for (size_t i = 0; i < census->count; i++) {
        const struct resident *resident = &census->residents[i];
        /* One that joins after it was passed over brings the time of several listings. */
        if (resident->standing != STANDING_MEMBER ||
            (tracker->members.choice.kind == JOB_OWN && resident->span_ns > interval_ns))
            continue;
        const bool is_own = is_hwtop(tracker, &resident->process);
        if (!is_own)
            tracker->members.cpu_ticks += resident->own_rise_ticks;
        if (!is_own || resident->process.pid == launched.keeper_pid)
            reaped_ticks += resident->reaped_rise_ticks;
    }
    reaped_ticks -= smaller(reaped_ticks, tracker->unreaped_ticks);
    const uint64_t known_ticks = smaller(reaped_ticks, census->departed_ticks);
    tracker->unreaped_ticks = census->departed_ticks - known_ticks;
    if (tracker->members.choice.kind != JOB_OWN)
        tracker->members.cpu_ticks += reaped_ticks - known_ticks;
}

/* A process whose first thread has ended is a zombie too, while the others run on. */
static bool is_listed(const struct tracker *tracker, const struct resident *resident)
{
    const struct member *process = &resident->process;
    return resident->standing == STANDING_MEMBER && !is_hwtop(tracker, process) &&
           !((process->state == 'Z' || process->state == 'X') && process->threads <= 1) &&
           !text_equal(process->name, "slurmstepd");
}

static void gather(struct tracker *tracker)
{
    struct members *members = &tracker->members;
    uint64_t signature = 0;
    members->count = 0;
    for (size_t i = 0; i < tracker->census.count; i++) {
        const struct resident *resident = &tracker->census.residents[i];
        const struct member *process = &resident->process;
        if (!is_listed(tracker, resident))
            continue;
        members->items =
            grow_array(members->items, &tracker->capacity, members->count + 1, sizeof *process);
        members->items[members->count++] = *process;
        signature = (signature * 31 + (uint64_t)process->pid + process->start_ticks) * 31 +
                    process->threads + hash_text(process->name);
    }
    members->has_changed = signature != tracker->signature;
    tracker->signature = signature;
}

static void explain(struct tracker *tracker, bool is_whole)
{
    struct members *members = &tracker->members;
    const int fault = tracker->search.fault != 0 ? tracker->search.fault : tracker->census.fault;
    const bool was_unlisted = members->why_unlisted != NULL;
    struct error why = {""};
    if (!is_whole)
        error_set(&why, "the job's cgroups nest deeper than the limit of %d levels",
                  CGROUP_MAX_DEPTH);
    else if (members->count > JOB_MAX_MEMBERS)
        error_set(&why, "the job has more than the limit of %d processes", JOB_MAX_MEMBERS);
    else if (fault != 0)
        error_set(&why, "cannot list the job's processes: %s", sysfs_reason(fault));
    members->why_unlisted = why.text[0] != '\0' ? text_intern(why.text) : NULL;
    members->has_changed |= was_unlisted != (members->why_unlisted != NULL);
    members->is_running = members->cgroups != NULL || members->count > 0;
    members->why_unknown = NULL;
    if (!members->is_running && fault != 0)
        members->why_unknown = sysfs_reason(fault);
    else if (members->choice.kind == JOB_UNSEEN && tracker->search.has_met_sluids &&
             members->choice.id[0] != 's')
        members->why_unknown =
            "unknown, since Slurm names this node's cgroups by SLUID: give --job "
            "the SLUID that scontrol show job prints, or use -p";
    if (members->why_unlisted != NULL) {
        members->count = 0;
        tracker->next_listing_ns = fault != 0 || !is_whole ? 0 : tracker->next_listing_ns;
    }
}

void members_list(struct members *members)
{
    struct tracker *tracker = (struct tracker *)members;
    const uint64_t now_ns = os->monotonic_ns();
    const bool is_due = now_ns >= tracker->next_listing_ns;
    bool is_whole = true;
    tracker->search.fault = 0;
    if (is_due) {
        tracker->next_listing_ns =
            now_ns + (members->choice.kind == JOB_OWN ? JOBLESS_PERIOD_NS : LISTING_PERIOD_NS);
        find_cgroups(tracker);
    }
    if (census_begin(&tracker->census) || is_due)
        is_whole = see_processes(tracker);
    /* A short run cannot afford to learn of a process a sample late. */
    if (is_due || !tracker->others_rest || now_ns - tracker->opened_ns < JOBLESS_PERIOD_NS)
        census_give_turns(&tracker->census);
    const uint64_t interval_ns = now_ns - tracker->census.read_ns;
    census_read(&tracker->census, now_ns);
    if (members->choice.kind == JOB_OWN)
        judge_business(tracker, now_ns);
    else
        judge_kin(tracker);
    count_cpu_time(tracker, interval_ns);
    gather(tracker);
    explain(tracker, is_whole);
}

const struct member *members_find(const struct members *members, int32_t pid)
{
    const struct tracker *tracker = (const struct tracker *)members;
    const struct resident *resident = census_find(&tracker->census, pid);
    return resident != NULL && members->count > 0 && is_listed(tracker, resident)
               ? &resident->process
               : NULL;
}
