/* Rules on ranks and threads that wait for each other. */
#include <math.h>

#include "base/text.h"
#include "views/job/trial.h"

/* A rank that sleeps may be a manager, for whom nobody waits unless they mostly wait. */
static const double LEAST_WAIT_FOR_SLEEPER = 0.6;
static const double HABITUAL_SHARE = 0.6;
static const double LEAST_TCP_BYTES_PER_S = 1e6;
/* Three, which chance can take from any count. */
static const double FEW_SAMPLES_S = 0.03;

/* Ranks of one launcher, or the OpenMP threads of one process. */
struct team {
    size_t count;
    double waits; /* their sum, each from 0 to 1 */
    double least_wait;
    double shares[WORK_COUNT]; /* the sums of each member's work_share */
    double most_doubt;         /* by which any wait may be too low */
    const double *work;        /* these four are of the one that waits least */
    bool keeps_place;          /* it was named last time, and stays so among equals */
    const struct process_account *process;
    const struct thread_account *thread; /* NULL in a team of ranks */
};

static void join(struct team *team, double wait, bool keeps_place, const double work[WORK_COUNT],
                 const struct process_account *process, const struct thread_account *thread)
{
    const double margin = 0.05;
    const bool is_least =
        team->count == 0 || wait < team->least_wait + (keeps_place         ? margin
                                                       : team->keeps_place ? -margin
                                                                           : 0);
    team->count++;
    team->waits += wait;
    team->most_doubt = fmax(team->most_doubt, work_share(work, WORK_DOUBTFUL));
    for (enum work part = 0; part < WORK_COUNT; part++)
        team->shares[part] += work_share(work, part);
    if (is_least) {
        team->least_wait = wait;
        team->keeps_place = keeps_place;
        team->work = work;
        team->process = process;
        team->thread = thread;
    }
}

static double others_wait(const struct team *team)
{
    return (team->waits - team->least_wait) / (double)(team->count - 1);
}

static double others_share(const struct team *team, enum work part)
{
    return (team->shares[part] - work_share(team->work, part)) / (double)(team->count - 1);
}

/* The one that waits least may only seem to, unless it is clearly less in MPI's own code too. */
static double benefit_of_doubt(const struct team *team)
{
    const double *work = team->work;
    const double own_s = fmax(0, work[WORK_MPI] - work[WORK_POLLING]) + FEW_SAMPLES_S;
    const double others_s =
        (others_share(team, WORK_MPI) - others_share(team, WORK_POLLING)) * work[WORK_WALL];
    return work_share(work, WORK_DOUBTFUL) * fmin(1, 2 * own_s / fmax(others_s, FEW_SAMPLES_S));
}

/* Less the standard error of sampling, since the least of many shares is always a little low. */
static double gap_pct(const struct team *team)
{
    if (team->count < 2)
        return 0;
    const double samples = team->work[WORK_SAMPLES];
    const double error = samples >= 1 ? 0.5 / sqrt(fmax(samples, 25)) : 0;
    return 100 * (others_wait(team) + others_share(team, WORK_PROBABLE) - team->least_wait -
                  benefit_of_doubt(team) - error);
}

static void keep_worse(struct team *worst, const struct team *team)
{
    if (gap_pct(team) > gap_pct(worst))
        *worst = *team;
}

static void close_team_of_ranks(const struct trial *trial, struct team *worst, struct team *team)
{
    if (team->count > 1 && (others_wait(team) >= LEAST_WAIT_FOR_SLEEPER ||
                            is_working(team->process->work[trial->span])))
        keep_worse(worst, team);
    *team = (struct team){0};
}

static struct team worst_ranks(const struct trial *trial, struct charge *charge)
{
    const struct ledger *ledger = trial->ledger;
    struct team worst = {0};
    struct team team = {0};
    for (size_t i = 0; i < ledger->ranks_listed; i++) {
        const struct process_account *rank = ledger->ranks[i];
        if (i > 0 && rank->launcher_pid != ledger->ranks[i - 1]->launcher_pid)
            close_team_of_ranks(trial, &worst, &team);
        if (!account_is_in(rank, trial->span) ||
            rank->work[trial->span][WORK_WALL] < trial->wall_s / 4)
            continue;
        const struct reading wait = rank_least_wait(rank, trial->span);
        const char *why_unknown = rank_wait_from(rank, trial->span, wait).missing;
        if (why_unknown != NULL)
            charge->why_blind = why_unknown;
        if (wait.missing == NULL && rank->has_mpi)
            join(&team, wait.value, text_equal(rank->key, trial->last_subject),
                 rank->work[trial->span], rank, NULL);
    }
    close_team_of_ranks(trial, &worst, &team);
    return worst;
}

/* A thread that is told to sleep is seldom caught in OpenMP. Either way it waits whenever it is not
 * at its own work. */
static struct team team_of_threads(const struct trial *trial, const struct process_account *process)
{
    struct team team = {0};
    for (const struct thread_account *it = process->threads; it != NULL; it = it->next) {
        const double *work = it->work[trial->span];
        const bool is_member = it->has_met_openmp || is_main_thread(process, it) ||
                               (process->openmp_sleeps && it->sleep != SLEEP_IDLE);
        if (!is_member || !is_working(work) || it->why_unsampled != NULL ||
            work[WORK_WALL] < trial->wall_s / 4 ||
            (it->state == '\0' && trial->span < SPAN_SETTLED))
            continue;
        const double awake = fmin(1, (work[WORK_RUN] + work[WORK_QUEUED]) / work[WORK_WALL]);
        const double spinning = work[WORK_RUN] > 0 ? work[WORK_OPENMP] / work[WORK_RUN] * awake : 0;
        const double asleep =
            it->sleep == SLEEP_LOCKED || it->sleep == SLEEP_UNKNOWN ? 1 - awake : 0;
        /* While the main thread is in MPI, the others wait for other ranks, not for it. */
        const double in_mpi = work[WORK_RUN] > 0 ? work[WORK_MPI] / work[WORK_RUN] * awake : 0;
        join(&team, spinning + asleep + in_mpi, false, work, process, it);
    }
    return team;
}

static struct team worst_threads(const struct trial *trial, struct charge *charge)
{
    struct team worst = {0};
    for (size_t i = 0; i < trial->ledger->count; i++) {
        const struct process_account *process = trial->ledger->processes[i];
        if (!account_is_in(process, trial->span) || !is_working(process->work[trial->span]) ||
            process->thread_count.value < 2)
            continue;
        const struct shares shares = process_shares(process, trial->span);
        if (shares.least_runtime.missing != NULL && shares.wall_s > 1.5 * trial->wall_s)
            charge->why_blind = shares.least_runtime.missing;
        if (!process->has_openmp)
            continue;
        const struct team team = team_of_threads(trial, process);
        charge->is_moot &= team.count < 2;
        if (gap_pct(&team) > gap_pct(&worst) + (worst.count > 0 ? 5 : 0))
            worst = team;
    }
    return worst;
}

/* Its two largest occupations. */
static void say_occupation(struct charge *charge, struct shares shares, const double *work,
                           const struct thread_account *thread, enum span span)
{
    const double busy =
        100 * (work[WORK_RUN] + work[WORK_QUEUED]) / shares.wall_s + shares.blocked.value;
    struct {
        const char *words;
        double pct;
    } parts[] = {
        {"computes", shares.compute.value},
        {"is in the kernel", 100 * (work[WORK_KERNEL] - work[WORK_POLLING]) / shares.wall_s},
        {"waits for its GPU",
         thread != NULL && thread->work[span][WORK_WALL] > 0
             ? 100 * thread->work[span][WORK_GPU] / thread->work[span][WORK_WALL]
             : 0},
        {"waits for a CPU", shares.queued.missing == NULL ? shares.queued.value : 0},
        {"waits for storage", shares.blocked.value},
        {thread != NULL && thread->sleep == SLEEP_STOPPED ? "is stopped" : "sleeps", 100 - busy},
    };
    for (size_t told = 0; told < 2; told++) {
        size_t most = 0;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            most = parts[i].pct > parts[most].pct ? i : most;
        if (told == 0 || parts[most].pct >= 20)
            charge_say(charge, told == 0 ? "it %s %.0f%% of the time" : " and %s %.0f%%",
                       parts[most].words, parts[most].pct);
        parts[most].pct = 0;
    }
}

/* A few phases that one rank does alone, as in hpcc, are how a program is made. */
static bool is_occasional(const struct trial *trial, const struct team *team)
{
    const struct process_account *rank = team->process;
    return team->thread == NULL &&
           rank->late_s[trial->span] < HABITUAL_SHARE * rank->work[trial->span][WORK_WALL];
}

static void describe_imbalance(const struct trial *trial, const struct team *team,
                               struct charge *charge)
{
    const struct process_account *process = team->process;
    const bool is_pair = team->count == 2;
    if (team->thread == NULL) {
        charge_say(charge,
                   "%s holds the other rank%s up%s: ", PROCESS_TITLE(trial->ledger, process),
                   is_pair ? "" : "s", is_occasional(trial, team) ? " at times" : "");
        say_occupation(charge, process_shares(process, trial->span), process->work[trial->span],
                       busiest_thread(process, trial->span), trial->span);
    } else {
        charge_say(charge, "Thread %s of %s holds the other%s up: ", team->thread->key,
                   PROCESS_NAME(trial->ledger, process), is_pair ? "" : "s");
        say_occupation(charge, thread_shares(team->thread, trial->span),
                       team->thread->work[trial->span], team->thread, trial->span);
        text_copy(charge->advice, sizeof charge->advice,
                  "Try schedule(dynamic) or schedule(guided) on the loop, and look for serial "
                  "code between the parallel regions.");
    }
    charge_say(charge, ", while %s %s%.0f%% in %s.", is_pair ? "that waits" : "they wait",
               charge->may_cost_more ? "at least " : "", 100 * others_wait(team),
               team->thread == NULL ? "MPI" : "OpenMP");
    for (enum job_rule cause = JOB_STALLED; cause-- > 0;) {
        if (trial->holds[cause])
            text_format(charge->advice, sizeof charge->advice,
                        "Mend the trouble with %s first, since this may only follow from it.",
                        cause_titles[cause]);
    }
    charge_blame_hardware(charge, trial, process);
}

void test_imbalance(const struct trial *trial, struct charge *charge)
{
    const double threshold = trial_setting(trial, "job.imbalance_pct");
    charge->is_moot = trial->ledger->most_ranks < 2;
    struct team team = worst_ranks(trial, charge);
    if (gap_pct(&team) < threshold) {
        const struct team threads = worst_threads(trial, charge);
        keep_worse(&team, &threads);
    }
    charge->is_moot = (charge->is_moot && charge->why_blind == NULL) || trial->holds[JOB_STALLED];
    if (team.count < 2 || charge->is_moot)
        return;
    charge->strength = gap_pct(&team) / threshold;
    charge->cost_pct = 100 * (team.waits / (double)team.count - team.least_wait);
    charge->may_cost_more = team.most_doubt > MOST_DOUBT;
    charge->is_harmless = charge->strength < 2 && is_occasional(trial, &team);
    text_copy(charge->subject, sizeof charge->subject, team.process->key);
    if (charge_may_hold(trial, charge))
        describe_imbalance(trial, &team, charge);
}

void test_stalled(const struct trial *trial, struct charge *charge)
{
    const struct ledger *ledger = trial->ledger;
    const bool is_whole = trial->span == SPAN_SETTLED;
    const struct stall *stall = is_whole ? &ledger->longest_stall : &ledger->stall;
    const double patience_s = trial_setting(trial, "job.stalled_after");
    if (stall->duration_s < patience_s) {
        if (trial->work[WORK_UNSAMPLED] > trial->work[WORK_RUN] / 2)
            charge->why_blind = ledger->why_unsampled;
        else if (is_whole && stall->duration_s > trial->wall_s / 2)
            charge->why_blind = "it has run none of its own code, but for too short a time to tell";
        return;
    }
    charge->strength = 1;
    charge->is_an_event = true;
    charge->cost_pct =
        is_whole ? 100 * fmin(1, stall->duration_s / ledger->work[SPAN_WHOLE][WORK_WALL]) : 100;
    charge_say(charge,
               "For %s the job has run none of its own code, with no I/O, GPU work or "
               "traffic to explain it: %s.",
               UNIT_STRING(UNIT_SECONDS, stall->duration_s), stall->how);
}

void test_mpi_over_tcp(const struct trial *trial, struct charge *charge)
{
    const struct ledger *ledger = trial->ledger;
    const double ethernet = trial->room[ROOM_ETHERNET_BYTES] / trial->wall_s;
    const double fabric = trial->room[ROOM_FABRIC_BYTES] / trial->wall_s;
    charge->is_moot = ledger->faster_port.table == NULL || ledger->most_ranks == 0;
    if (charge->is_moot || ethernet < LEAST_TCP_BYTES_PER_S || fabric > ethernet / 10)
        return;
    /* Every rank must wait, or one that is slow explains it better. TCP's work is the kernel's. */
    double least = 1;
    size_t count = 0;
    for (size_t i = 0; i < ledger->ranks_listed; i++) {
        const struct process_account *rank = ledger->ranks[i];
        const double *work = rank->work[trial->span];
        const struct reading wait = rank_least_wait(rank, trial->span);
        if (!account_is_in(rank, trial->span) || !is_working(work))
            continue;
        charge->why_blind = rank_wait_from(rank, trial->span, wait).missing;
        charge->may_cost_more |= charge->why_blind != NULL;
        if (wait.missing == NULL && rank->has_mpi) {
            least = fmin(least, wait.value);
            count++;
        }
    }
    if (count == 0)
        return;
    charge->cost_pct = 100 * least;
    charge->strength = charge->cost_pct / trial_setting(trial, "job.tcp_wait_pct");
    text_copy(charge->subject, sizeof charge->subject, ledger->ethernet.id);
    charge_say(charge,
               "The ranks wait in MPI at least %.0f%% of the time while Ethernet (%s) "
               "carries %s and the faster %s only %s.",
               charge->cost_pct, ledger->ethernet.id, UNIT_STRING(UNIT_BYTES_PER_S, ethernet),
               ledger->faster_port.id, UNIT_STRING(UNIT_BYTES_PER_S, fabric));
}
