/* What a capture may keep of the job. */
#include "backends/job/members.h"
#include "capture/policy.h"

/* These hold names, which stay private only because the calls are not saved. */
static const struct safe_paths job_paths[] = {
    {"/sys/fs/cgroup", .names = ". **"},
    {"/proc", .names = "loadavg self/stat [0-9]*/numa_maps"},
    {"/proc", .names = "stat self/status sys/kernel/perf_event_paranoid"},
    {"/proc/[0-9]*", .names = "io maps task/*/schedstat task/*/wchan"},
    {"/proc/*", "environ mountinfo fd fd/* fdinfo fdinfo/*", .is_withheld = true},
    {0},
};

static bool keeps_text(const struct entity *entity, const char *metric)
{
    (void)entity;
    return policy_names("kind name command why_unlisted cpus memory_nodes pages sleeps_in files_on",
                        metric);
}

static bool allows(const struct settings *settings, struct error *error)
{
    struct job_choice choice;
    job_choose(settings, &choice);
    return choice.kind != JOB_CGROUP ||
           fail(error,
                "a capture would hold the path of that cgroup; name the job by its id or -p");
}

const struct capture_policy job_capture = {
    .paths = {job_paths, safe_processes, safe_cpus},
    .saves_only_samples = true, /* a cgroup's path names the node and the user */
    .keeps_text = keeps_text,
    .used_settings = "job.id job.pid",
    .allows = allows,
};
