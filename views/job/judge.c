/* The job's rules, their thresholds, and the patience that keeps a passing phase from raising one.
 */
#include <math.h>

#include "base/text.h"
#include "views/job/parts.h"
#include "views/job/trial.h"

/* clang-format off */
const struct setting job_settings[] = {
    {.name = "job.window", .type = SETTING_DURATION, .fallback = "4s",
     .minimum = 0.01, .maximum = 86400,
     .help = "The job's rules judge its recent past, which fades with this time constant. why and "
             "report judge all of it."},
    {.name = "job.patience", .type = SETTING_DURATION, .fallback = "3s", .maximum = 86400,
     .help = "How long the job must show a trouble before it becomes a finding. why needs a "
             "third of this."},
    /* PIKA flags a deviation of 0.2; Intel's APS an MPI time of 15%. */
    {.name = "job.imbalance_pct", .type = SETTING_NUMBER, .fallback = "20",
     .minimum = 1, .maximum = 100,
     .help = "By how many points of their time the other ranks or threads must wait more than one, "
             "for that one to be named."},
    /* ClusterCockpit's tagger: a load above 1.2 times the cores. */
    {.name = "job.oversubscribed_ratio", .type = SETTING_NUMBER, .fallback = "1.2",
     .minimum = 1.01, .maximum = 1000,
     .help = "The runnable threads for each CPU from which the job, or one binding, is crowded."},
    /* jobstats: CPU use below 65% is red. */
    {.name = "job.unused_pct", .type = SETTING_NUMBER, .fallback = "35",
     .minimum = 1, .maximum = 101,
     .help = "The share of its CPUs that the job must leave unused for that to be reported."},
    /* These three: a slowdown of 10% is what Greyhound and ByteDance call a straggler. */
    {.name = "job.contended_pct", .type = SETTING_NUMBER, .fallback = "10",
     .minimum = 0.1, .maximum = 101,
     .help = "The share of its time that the job must lose to other processes or a hypervisor."},
    {.name = "job.throttled_pct", .type = SETTING_NUMBER, .fallback = "10",
     .minimum = 0.1, .maximum = 101,
     .help = "The share of its time that the job must lose to a cgroup's CPU quota."},
    {.name = "job.reclaim_pct", .type = SETTING_NUMBER, .fallback = "10",
     .minimum = 0.1, .maximum = 101,
     .help = "The share of its time that the job must lose to reclaim at its memory limit."},
    /* These two: above what the healthy jobs of docs/why.md show, and below the slow ones. */
    {.name = "job.faults_pct", .type = SETTING_NUMBER, .fallback = "25",
     .minimum = 0.1, .maximum = 101,
     .help = "The share of a process's time that must go to page faults which do not make it "
             "larger."},
    {.name = "job.io_wait_pct", .type = SETTING_NUMBER, .fallback = "25",
     .minimum = 0.1, .maximum = 101,
     .help = "The share of its time for which a process must wait for storage."},
    /* Intel's APS: an MPI time above 15%. */
    {.name = "job.tcp_wait_pct", .type = SETTING_NUMBER, .fallback = "15",
     .minimum = 0.1, .maximum = 101,
     .help = "The share of their time that all ranks must spend in MPI, for traffic on Ethernet "
             "beside an idle fabric to be reported."},
    {.name = "job.stalled_after", .type = SETTING_DURATION, .fallback = "10s",
     .minimum = 0.1, .maximum = 86400,
     .help = "How long the job must run none of its own code to count as stalled."},
    {0},
};

const struct rule job_rules[JOB_RULE_COUNT] = {
    [CPU_QUOTA] = {.name = "cpu_quota", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "budget", .threshold = "job.throttled_pct",
        .advice = "Raise the quota (cpu.max, docker --cpus, a Kubernetes limit), or run no more "
                  "threads than it pays for."},
    [CPU_SHARED] = {.name = "cpu_shared", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "job_process", .threshold = "job.oversubscribed_ratio",
        .evidence = "queued_pct cpu_pct threads cpu_list",
        .advice = "Give each rank as many CPUs as it has threads: srun -c N, mpirun --map-by "
                  "slot:PE=N, or --bind-to none. Check OMP_PLACES and any taskset."},
    [CPU_OVERSUBSCRIBED] = {.name = "cpu_oversubscribed", .area = "cpu",
        .severity = SEVERITY_WARNING, .table = "job_process",
        .threshold = "job.oversubscribed_ratio",
        .advice = "Make ranks x threads no more than the CPUs. Set OMP_NUM_THREADS, which OpenBLAS "
                  "and MKL also obey."},
    [CPU_CONTENDED] = {.name = "cpu_contended", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "cpu", .threshold = "job.contended_pct",
        .advice = "End or move the other process, bind the job to other CPUs, or ask for the node "
                  "alone (--exclusive)."},
    [MEMORY_LIMIT] = {.name = "memory_limit", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "job_process", .threshold = "job.reclaim_pct",
        .advice = "Ask for more memory (--mem), or run fewer ranks on each node. Files in /dev/shm "
                  "count towards the limit."},
    [PAGE_FAULTS] = {.name = "page_faults", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "job_process", .threshold = "job.faults_pct",
        .evidence = "kernel_pct minor_faults_per_s major_faults_per_s resident_bytes",
        .advice = "It keeps giving memory back and asking for it again. Reuse large buffers, or "
                  "raise MALLOC_MMAP_THRESHOLD_ and MALLOC_TRIM_THRESHOLD_."},
    [IO_WAIT] = {.name = "io_wait", .area = "storage", .severity = SEVERITY_WARNING,
        .table = "job_process", .threshold = "job.io_wait_pct",
        .evidence = "blocked_pct read_bytes_per_s write_bytes_per_s io_calls_per_s sleeps_in",
        .advice = "Read and write in larger pieces, sync less often, or use a faster or local file "
                  "system. If no request completes, look at the server."},
    [MPI_OVER_TCP] = {.name = "mpi_over_tcp", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "ethernet", .threshold = "job.tcp_wait_pct",
        .advice = "MPI has fallen back to TCP. Use the site's MPI, check UCX_TLS, FI_PROVIDER and "
                  "--mca btl, and give a container the fabric's devices."},
    [JOB_STALLED] = {.name = "job_stalled", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "job_process", .threshold = "job.stalled_after", .is_symptom = true,
        .advice = "It is deadlocked, or waits for a rank on another node. Look at those, then take "
                  "a backtrace of each rank: gdb -batch -ex 'thread apply all bt' -p PID."},
    [RANK_IMBALANCE] = {.name = "rank_imbalance", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "job_process", .threshold = "job.imbalance_pct", .is_symptom = true,
        .evidence = "runtime_pct compute_pct queued_pct blocked_pct",
        .advice = "Spread the work more evenly, or see with perf top -p PID what that rank does "
                  "and the others do not."},
    [CPU_UNUSED] = {.name = "cpu_unused", .area = "cpu", .severity = SEVERITY_WARNING,
        .table = "cpu", .threshold = "job.unused_pct", .is_symptom = true,
        .advice = "Run more ranks or threads (OMP_NUM_THREADS), or ask for fewer CPUs."},
};
/* clang-format on */

static rule_fn *const tests[JOB_RULE_COUNT] = {
    [CPU_QUOTA] = test_quota,
    [CPU_SHARED] = test_shared,
    [CPU_OVERSUBSCRIBED] = test_oversubscribed,
    [CPU_CONTENDED] = test_contended,
    [MEMORY_LIMIT] = test_memory_limit,
    [PAGE_FAULTS] = test_page_faults,
    [IO_WAIT] = test_io_wait,
    [MPI_OVER_TCP] = test_mpi_over_tcp,
    [JOB_STALLED] = test_stalled,
    [RANK_IMBALANCE] = test_imbalance,
    [CPU_UNUSED] = test_unused,
};

static struct trial open_trial(const struct scene *scene, enum span span)
{
    const struct ledger *ledger = scene_ledger(scene);
    return (struct trial){
        .scene = scene,
        .ledger = ledger,
        .span = span,
        .work = ledger->work[span],
        .room = ledger->room[span],
        .wall_s = ledger->work[span][WORK_WALL],
    };
}

static void try_rule(struct trial *trial, enum job_rule rule, const struct outcome *outcome,
                     struct charge *charge)
{
    *charge = (struct charge){.cost_pct = (double)NAN};
    trial->last_subject = outcome->subject;
    /* These two can have something to tell of a job that has only just begun. */
    if (trial->room[ROOM_CAPACITY] > 0 || rule == MEMORY_LIMIT || rule == JOB_STALLED)
        tests[rule](trial, charge);
    trial->holds[rule] =
        charge->strength >= (outcome->holds ? trial->scene->findings->clear_share : 1);
}

static void report(struct findings *findings, enum job_rule rule, const struct charge *charge)
{
    char cost[64] = "";
    if (charge->cost_pct >= 1 && !(charge->is_an_event && charge->cost_pct >= 100))
        text_format(cost, sizeof cost, " Costs %s %.0f%% of the job's time.",
                    charge->may_cost_more ? "at least" : "about", charge->cost_pct);
    struct finding *finding =
        findings_report(findings, &job_rules[rule], charge->subject, "%s%s", charge->text, cost);
    if (finding == NULL)
        return;
    finding->cost_pct = charge->cost_pct;
    finding->severity = charge->is_harmless ? SEVERITY_INFO : job_rules[rule].severity;
    if (charge->advice[0] != '\0')
        finding_advise(finding, "%s", charge->advice);
}

/* A finding wants both the recent past and, for a while, the intervals one by one. */
static bool has_lasted(struct trial *latest, enum job_rule rule, struct outcome *outcome,
                       double patience_s)
{
    struct charge charge;
    try_rule(latest, rule, outcome, &charge);
    if (latest->ledger->is_settled) {
        const double step_s = latest->holds[rule] ? latest->wall_s : -latest->wall_s;
        outcome->streak_s = fmax(0, fmin(patience_s, outcome->streak_s + step_s));
    }
    /* Intervals are never quite as long as the delay. */
    return outcome->streak_s >= 0.95 * patience_s || (outcome->holds && outcome->streak_s > 0);
}

static void judge_rules(struct findings *findings, const struct scene *scene,
                        struct outcome outcomes[JOB_RULE_COUNT])
{
    struct trial latest = open_trial(scene, SPAN_LATEST);
    struct trial trial = open_trial(scene, scene->is_summed_up ? SPAN_SETTLED : SPAN_RECENT);
    const double settled_s = trial.ledger->work[SPAN_SETTLED][WORK_WALL];
    const double patience_s = trial_setting(&trial, "job.patience");
    const bool is_too_short = settled_s < patience_s / 3;
    for (enum job_rule rule = 0; rule < JOB_RULE_COUNT; rule++) {
        struct outcome *outcome = &outcomes[rule];
        struct charge charge;
        outcome->holds &= !scene->is_summed_up;
        const bool is_due =
            scene->is_summed_up ? !is_too_short : has_lasted(&latest, rule, outcome, patience_s);
        try_rule(&trial, rule, outcome, &charge);
        outcome->holds = trial.holds[rule] && (is_due || charge.is_an_event);
        outcome->is_moot = charge.is_moot;
        outcome->why_blind =
            is_too_short ? "the job was watched for too short a time" : charge.why_blind;
        text_copy(outcome->subject, sizeof outcome->subject, outcome->holds ? charge.subject : "");
        if (outcome->holds)
            report(findings, rule, &charge);
        else if (rule == RANK_IMBALANCE && charge.why_blind != NULL && !trial.ledger->is_own)
            findings_unjudged(findings, &job_rules[rule], NULL, charge.why_blind);
    }
}

static struct reading node_busy_pct(const struct scene *scene, double *cpus)
{
    const struct table *nodes = scene_table(scene, "numa_node");
    struct reading busy = reading_missing(nodes->why_empty != NULL ? nodes->why_empty : "no CPUs");
    *cpus = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const double count = number_or_zero(nodes->rows[i], "cpus");
        if (count <= 0)
            continue;
        const struct reading part = reading_scale(row_number(nodes->rows[i], "cpu_pct"), count);
        busy = *cpus > 0 ? reading_add(busy, part) : part;
        *cpus += count;
    }
    return *cpus > 0 ? reading_scale(busy, 1 / *cpus) : busy;
}

static void report_headline(struct findings *findings, const struct scene *scene)
{
    const struct budget budget = budget_of(scene_ledger(scene), shown_span(scene));
    const struct reading runtime = budget.parts[BUDGET_RUNTIME];
    char waiting[64] = "";
    double cpus;
    const struct reading busy = node_busy_pct(scene, &cpus);
    if (runtime.missing == NULL && runtime.value >= 1)
        text_format(waiting, sizeof waiting, "; the job is %.0f%% in %s", runtime.value,
                    runtime_name(scene_ledger(scene), shown_span(scene)));
    findings_headline(findings, "cpu", busy, UNIT_PERCENT, "%.0f%% busy on %.0f CPU%s%s",
                      busy.value, cpus, cpus == 1 ? "" : "s", waiting);
}

static void judge(struct findings *findings, const struct scene *scene)
{
    struct outcome *outcomes = scene_outcomes(scene);
    const struct ledger *ledger = scene_ledger(scene);
    const char *why = ledger->why_unmeasured;
    report_headline(findings, scene);
    if (why == NULL || (scene->is_summed_up && ledger->work[SPAN_WHOLE][WORK_WALL] > 0)) {
        judge_rules(findings, scene, outcomes);
        return;
    }
    const bool has_ended = ledger->processes_by_key.count == 0;
    for (enum job_rule rule = 0; rule < JOB_RULE_COUNT; rule++) {
        outcomes[rule].why_blind = why;
        outcomes[rule].holds &= !has_ended;
        if (outcomes[rule].holds)
            findings_unjudged(findings, &job_rules[rule], NULL, why);
    }
}

static const struct area area = {
    .name = "cpu", .title = "CPU", .number = "CPU use", .order = 50, .is_of_job = true};

#define BUDGET_MEASURE(part, title)                                                                \
    {                                                                                              \
        "budget_" part "_pct", title, UNIT_PERCENT, "budget", "share_pct", FOLD_MEAN,              \
            .row = (part), .notable = 10                                                           \
    }

static const struct measure measures[] = {
    BUDGET_MEASURE("compute", "job's own code"),
    BUDGET_MEASURE("runtime", "job in MPI or OpenMP"),
    BUDGET_MEASURE("kernel", "job in the kernel"),
    BUDGET_MEASURE("others", "others on job's CPUs"),
    BUDGET_MEASURE("idle", "job's CPUs idle"),
};

const struct judge job_judge = {
    .area = &area, JUDGE_RULES(job_rules), JUDGE_MEASURES(measures), .sums_up = true, .run = judge};
