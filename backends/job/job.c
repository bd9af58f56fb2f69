/* The job's driver: what it is, what it may use, and its processes. */
#include "backends/job/job.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "backends/job/allotment.h"
#include "backends/job/confines.h"
#include "backends/job/entity.h"
#include "backends/job/fabric_use.h"
#include "backends/job/pages.h"
#include "backends/job/processes.h"
#include "backends/job/tasks.h"
#include "backends/node/lines.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/launched.h"

#define SCAN_PERIOD_NS (5 * NS_PER_S)

enum {
    HELD_FOR_MEMBERS = 128 /* the threads take most of the usual 1,024 */
};

struct job {
    const struct driver_context *context;
    struct entity *entity;
    struct members *members;
    const char *why_absent; /* NULL while the job runs here */
    bool had_cgroups;
    uint64_t next_scan_ns;
    int32_t leader_pid;   /* the member whose cgroups stand for the job's */
    struct cgroups inner; /* its cgroups */
    struct cgroup_search search;
    struct allotment allotment;
    struct confines *confines;
    struct processes processes;
    struct listing listing;
    struct buffer scratch;
};

static enum source_state check_need(const struct job_choice *choice, const struct demand *demand,
                                    struct error *why)
{
    if (choice->kind == JOB_OWN && !processes_are_wanted(demand))
        return refuse(why, SOURCE_ABSENT, "hwtop runs in no job; name one with --job or -p");
    return SOURCE_OK;
}

static enum source_state probe(const struct driver_context *context, struct error *why)
{
    struct job_choice choice;
    job_choose(context->settings, &choice);
    return check_need(&choice, context->demand, why);
}

static enum source_state open_job(const struct driver_context *context, void **state,
                                  struct error *why)
{
    (void)why;
    struct job *job = xcalloc(1, sizeof *job);
    job->context = context;
    job->processes.context = context;
    job->members = members_open(context->settings);
    members_hold_files(job->members, HELD_FOR_MEMBERS);
    job->confines = confines_new();
    job->entity = sample_entity(context->sample, &job_type, job->members->choice.id);
    *state = job;
    return SOURCE_OK;
}

static enum source_state configure(void *state, struct error *why)
{
    struct job *job = state;
    job->next_scan_ns = 0;
    return check_need(&job->members->choice, job->context->demand, why);
}

static const char *why_absent(const struct members *members)
{
    if (members->why_unknown != NULL)
        return members->why_unknown;
    /* A command's CPUs and limits still explain its last moments. */
    if (members->is_running || members->choice.kind == JOB_OWN ||
        members->choice.kind == JOB_COMMAND)
        return NULL;
    if (members->choice.kind == JOB_PID)
        return "the process and its descendants have ended";
    return members->choice.kind == JOB_CGROUP ? "there is no such cgroup on this node"
                                              : "the job has no cgroup and no process on this node";
}

/* A process that has ended keeps its name. */
static void publish_name(const struct job *job)
{
    const struct members *members = job->members;
    const struct job_choice *choice = &members->choice;
    char name[JOB_ID_SIZE + 8];
    if (choice->kind == JOB_COMMAND)
        text_copy(name, sizeof name, launched.name);
    else if (choice->kind == JOB_OWN)
        text_copy(name, sizeof name, "busy processes");
    else if (choice->kind == JOB_PID)
        text_format(name, sizeof name, "pid %d", choice->root_pid);
    else
        text_format(name, sizeof name, "%s %s", choice->kind == JOB_CGROUP ? "cgroup" : "job",
                    choice->id);
    if (job->entity->values[JOB_NAME].missing != NULL)
        entity_set_text(job->entity, JOB_NAME, name);
    for (size_t i = 0; choice->kind == JOB_PID && i < members->count; i++) {
        if (members->items[i].pid == choice->root_pid)
            entity_set_text(job->entity, JOB_NAME, members->items[i].name);
    }
}

static void publish_identity(const struct job *job, struct error *remark)
{
    const struct members *members = job->members;
    entity_set_text(job->entity, JOB_KIND, job_kind_name(members->choice.kind));
    entity_set_u64(job->entity, JOB_NAMED, members->choice.is_named);
    publish_name(job);
    if (members->why_unknown != NULL)
        entity_set_missing(job->entity, JOB_RUNNING, members->why_unknown);
    else
        entity_set_u64(job->entity, JOB_RUNNING, members->is_running);

    error_set(remark, "%s", members->why_unlisted != NULL ? members->why_unlisted : "");
    entity_set_text(job->entity, JOB_WHY_UNLISTED, remark->text);
    if (job->why_absent != NULL)
        error_set(remark, "%s: %s", members->choice.id, job->why_absent);
}

/* The member that has computed most, since a launcher may sit in other cgroups than its ranks. The
 * present one has a head start, or equal ranks would take turns. */
static void choose_leader(struct job *job)
{
    int32_t leader_pid = job->members->choice.kind == JOB_COMMAND ? launched.keeper_pid : 0;
    uint64_t best = 0;
    for (size_t i = 0; i < job->members->count; i++) {
        const struct member *process = &job->members->items[i];
        const uint64_t score = (process->user_ticks + process->kernel_ticks + 1) *
                               (process->pid == job->leader_pid ? 2 : 1);
        if (score > best) {
            best = score;
            leader_pid = process->pid;
        }
    }
    job->leader_pid = leader_pid;
}

static const struct cgroups *find_inner_cgroups(struct job *job)
{
    job->search.fault = 0;
    choose_leader(job);
    const bool found =
        job->leader_pid != 0 && cgroups_of_process(&job->inner, &job->search, job->leader_pid);
    return found && job->search.fault == 0 ? &job->inner : NULL;
}

/* The cgroup keeps these sums as it goes, so this walks no page table. */
static void read_pages(struct job *job)
{
    const struct cgroup *cgroup = cgroup_for(job->members->cgroups, HIERARCHY_MEMORY);
    struct placement placement;
    const int error =
        cgroup != NULL ? sysfs_slurp(&job->scratch, "%s/memory.numa_stat", cgroup->path) : ENOENT;
    if (error == 0 && placement_of_cgroup(&placement, buffer_text(&job->scratch)))
        placement_publish(&placement, job->entity, JOB_PAGES, &job->scratch);
    else if (error == ENOENT)
        entity_set_missing(job->entity, JOB_PAGES,
                           "the job has no cgroup that accounts memory by node");
    else
        entity_set_missing(job->entity, JOB_PAGES, sysfs_reason(error != 0 ? error : EBADMSG));
}

static void read_fabric_use(struct job *job)
{
    bool can_send = false;
    const int error = fabric_use_read(job->leader_pid, &job->listing, &job->scratch, &can_send);
    if (error == 0)
        entity_set_u64(job->entity, JOB_CAN_SEND, can_send);
    else
        entity_set_missing(job->entity, JOB_CAN_SEND, task_reason(error));
}

/* A fault leaves the source working, since a failed one would keep its last constant values. */
static void scan(struct job *job)
{
    const struct cgroups *inner = find_inner_cgroups(job);
    confines_find(job->confines, job->entity, inner, job->members->cgroups);
    if (job->why_absent != NULL) {
        job->allotment.cpus = (struct id_set){0};
        job_set_missing(job->entity, JOB_CPUS, JOB_PAGES, job->why_absent);
    } else {
        allotment_publish(&job->allotment, job->entity, job->members, inner);
        read_fabric_use(job);
        read_pages(job);
    }
    processes_scan(&job->processes, job->members);
}

/* Returns 0 or an errno. */
static int read_cgroup_time(const struct cgroup *cgroup, uint64_t *ns)
{
    if (!cgroup->is_unified)
        return sysfs_u64(ns, "%s/cpuacct.usage", cgroup->path);
    char text[256];
    const int error = sysfs_text(text, sizeof text, "%s/cpu.stat", cgroup->path);
    if (error != 0 || !lines_number(text, "usage_usec", ns))
        return error != 0 ? error : EBADMSG;
    *ns *= NS_PER_US;
    return 0;
}

static void read_cpu_time(struct job *job)
{
    const struct members *members = job->members;
    const struct cgroup *cgroup = cgroup_for(members->cgroups, HIERARCHY_CPU_TIME);
    const char *why_missing = job->why_absent;
    uint64_t ns = members->cpu_ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
    if (job->had_cgroups != (cgroup != NULL))
        entity_new_epoch(job->entity);
    job->had_cgroups = cgroup != NULL;
    const int error = cgroup != NULL ? read_cgroup_time(cgroup, &ns) : 0;
    if (why_missing == NULL)
        why_missing = error != 0       ? sysfs_reason(error)
                      : cgroup == NULL ? members->why_unlisted
                                       : NULL;
    if (why_missing == NULL)
        entity_set_u64(job->entity, JOB_CPU_TIME, ns);
    else
        entity_set_missing(job->entity, JOB_CPU_TIME, why_missing);
}

static enum source_state sample_job(void *state, struct error *why)
{
    struct job *job = state;
    const uint64_t now_ns = job->context->sample->read_ns;
    const char *why_absent_before = job->why_absent;
    members_list(job->members);
    job->why_absent = why_absent(job->members);
    publish_identity(job, why);
    if (now_ns >= job->next_scan_ns || job->members->has_changed ||
        job->why_absent != why_absent_before) {
        job->next_scan_ns = now_ns + SCAN_PERIOD_NS;
        scan(job);
    }
    read_cpu_time(job);
    confines_sample(job->confines, job->entity);
    members_note_others(job->members, processes_sample(&job->processes));
    return SOURCE_OK;
}

static void close_job(void *state)
{
    struct job *job = state;
    processes_free(&job->processes);
    confines_free(job->confines);
    allotment_free(&job->allotment);
    cgroup_search_free(&job->search);
    members_close(job->members);
    listing_free(&job->listing);
    buffer_free(&job->scratch);
    free(job);
}

extern const struct capture_policy job_capture;

const struct driver job_driver = {
    .name = "job",
    .capture = &job_capture,
    .unlisted_when_absent = true,
    .probe = probe,
    .open = open_job,
    .configure = configure,
    .sample = sample_job,
    .close = close_job,
};
