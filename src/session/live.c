/* The feed of a live node: asks every worker at each tick, and closes the round when the punctual
 * ones have answered. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/parse.h"
#include "base/text.h"
#include "os/os.h"
#include "os/sysfs.h"
#include "session/session.h"
#include "worker/driver_run.h"
#include "worker/supervisor.h"

#define FIRST_READING_WAIT_NS (2 * NS_PER_S)
#define LONGEST_ROUND_NS (500 * NS_PER_MS)
#define QUICK_START_NS (250 * NS_PER_MS)
#define COST_WINDOW_NS (2 * NS_PER_S)

enum live_stage {
    LIVE_WARMING_UP,
    LIVE_BETWEEN_ROUNDS,
    LIVE_IN_ROUND,
};

struct live {
    struct feed feed;
    struct session *session;
    struct supervisor *supervisor;
    enum live_stage stage;
    bool takes_no_ticks;
    uint64_t settings_version;
    uint64_t demand_version;

    uint64_t delay_ns;
    uint64_t start_ns;
    uint64_t due_ns;      /* when the stage ends at the latest */
    uint64_t tick_due_ns; /* when the latest tick was meant to be */
    uint64_t tick_ns;
    uint64_t tick_wall_ns;

    uint64_t cost_since_ns;
    uint64_t cost_cpu_ns;
    struct reading cost_pct;
};

static void take_delay(struct live *live)
{
    live->delay_ns = seconds_to_ns(settings_number(&live->session->settings, "general.delay"));
    live->supervisor->shared.round_wait_ns = smaller(live->delay_ns / 10 * 9, LONGEST_ROUND_NS);
}

/* With general.align, how far this monotonic time is short of a whole multiple of the delay on the
 * wall clock. */
static uint64_t until_aligned_ns(const struct live *live, uint64_t at_ns)
{
    if (!settings_bool(&live->session->settings, "general.align"))
        return 0;
    return live->delay_ns - (clock_wall_ns() - clock_monotonic_ns() + at_ns) % live->delay_ns;
}

/* Ticks stay on their grid, which moves only to align. One that is over half a delay overdue is
 * skipped, not made up. */
static void schedule(struct live *live, uint64_t now_ns)
{
    live->stage = LIVE_BETWEEN_ROUNDS;
    live->due_ns = live->tick_due_ns + live->delay_ns;
    const uint64_t short_ns = until_aligned_ns(live, live->due_ns);
    live->due_ns += short_ns - (short_ns > live->delay_ns / 2 ? live->delay_ns : 0);
    if (now_ns > live->due_ns + live->delay_ns / 2)
        live->due_ns += ((now_ns - live->due_ns) / live->delay_ns + 1) * live->delay_ns;
    if (live->supervisor->shared.shows_early && live->session->model.round == 1 &&
        live->delay_ns > QUICK_START_NS)
        live->due_ns = now_ns + QUICK_START_NS;
}

static void pass_on_changes(struct live *live)
{
    struct session *session = live->session;
    board_demand(&session->board);
    if (live->settings_version == session->settings.version &&
        live->demand_version == session->board.demand_version)
        return;
    live->settings_version = session->settings.version;
    live->demand_version = session->board.demand_version;
    const uint64_t old_delay_ns = live->delay_ns;
    const uint64_t now_ns = clock_monotonic_ns();
    take_delay(live);
    if (live->delay_ns != old_delay_ns && live->stage == LIVE_BETWEEN_ROUNDS)
        schedule(live, now_ns);
    supervisor_configure(live->supervisor);
    if (live->supervisor->shared.shows_early && session->model.round > 0)
        supervisor_ask(live->supervisor, ASK_PEEK, now_ns - live->start_ns);
}

static size_t live_prepare(struct feed *feed, struct pollfd fds[FEED_MAX_FDS],
                           uint64_t *deadline_ns)
{
    struct live *live = (struct live *)feed;
    pass_on_changes(live);
    if (!live->takes_no_ticks)
        *deadline_ns = live->due_ns;
    return supervisor_prepare(live->supervisor, fds, deadline_ns);
}

static void begin_round(struct live *live, uint64_t now_ns)
{
    live->stage = LIVE_IN_ROUND;
    live->tick_due_ns = now_ns - (now_ns - live->due_ns) % live->delay_ns;
    live->tick_ns = now_ns;
    live->tick_wall_ns = clock_wall_ns();
    live->due_ns = now_ns + live->supervisor->shared.round_wait_ns;
    supervisor_ask(live->supervisor, ASK_TICK, live->tick_due_ns - live->start_ns);
}

static void measure_cost(struct live *live, uint64_t now_ns)
{
    const bool has_begun = live->session->model.round > 2;
    if (has_begun && live->cost_pct.missing == NULL &&
        now_ns - live->cost_since_ns < COST_WINDOW_NS)
        return;
    const uint64_t cpu_ns = clock_cpu_ns() + supervisor_cpu_ns(live->supervisor);
    if (has_begun)
        live->cost_pct = reading_of(100.0 * (double)(cpu_ns - live->cost_cpu_ns) /
                                    (double)(now_ns - live->cost_since_ns));
    live->cost_cpu_ns = cpu_ns;
    live->cost_since_ns = now_ns;
}

static void end_round(struct live *live, uint64_t now_ns)
{
    struct model *model = &live->session->model;
    supervisor_close_round(live->supervisor);
    /* The simulator lives on the grid itself, which is what makes a demo repeat exactly. */
    const uint64_t elapsed_ns =
        (model->simulated ? live->tick_due_ns : live->tick_ns) - live->start_ns;
    if (model->simulated) {
        os->set_time(elapsed_ns);
        text_copy(model->phase, sizeof model->phase, os->phase_name());
    }
    model_advance(model, live->tick_wall_ns, elapsed_ns);
    board_tick(&live->session->board);
    live->supervisor->shared.has_update = false;
    if (live->supervisor->shared.shows_early)
        measure_cost(live, now_ns);
    schedule(live, now_ns);
}

static enum news live_step(struct feed *feed, const struct pollfd *fds, struct error *error)
{
    struct live *live = (struct live *)feed;
    struct supervisor *supervisor = live->supervisor;
    (void)error;
    supervisor_step(supervisor, fds);
    const uint64_t now_ns = clock_monotonic_ns();
    if (live->stage == LIVE_WARMING_UP &&
        (now_ns >= live->due_ns || !supervisor_is_waiting(supervisor, true))) {
        live->stage = LIVE_BETWEEN_ROUNDS;
        live->start_ns = live->due_ns = now_ns + until_aligned_ns(live, now_ns);
    }
    if (live->stage == LIVE_BETWEEN_ROUNDS && now_ns >= live->due_ns && !live->takes_no_ticks)
        begin_round(live, now_ns);
    if (live->stage == LIVE_IN_ROUND) {
        if (now_ns < live->due_ns && supervisor_is_waiting(supervisor, false))
            return NEWS_NONE;
        end_round(live, now_ns);
        return NEWS_TICK;
    }
    if (!supervisor->shared.has_update || !supervisor->shared.shows_early)
        return NEWS_NONE;
    supervisor->shared.has_update = false;
    board_rebuild(&live->session->board);
    return NEWS_UPDATE;
}

static bool step_delay(struct live *live, bool longer, struct error *error)
{
    static const double steps_s[] = {0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60};
    const double now_s = settings_number(&live->session->settings, "general.delay");
    for (size_t i = 0; i < COUNT_OF(steps_s); i++) {
        const double step_s = steps_s[longer ? i : COUNT_OF(steps_s) - 1 - i];
        if (longer ? step_s > now_s : step_s < now_s) {
            char text[16];
            text_format(text, sizeof text, "%g", step_s);
            return settings_assign(&live->session->settings, "general.delay", text, error);
        }
    }
    return fail(error, "That is the %s delay.", longer ? "longest" : "shortest");
}

static bool live_control(struct feed *feed, enum feed_control control, struct error *error)
{
    struct live *live = (struct live *)feed;
    if (control == FEED_FASTER || control == FEED_SLOWER)
        return step_delay(live, control == FEED_SLOWER, error);
    return fail(error, "Only a replay can do that.");
}

static void live_describe(const struct feed *feed, char *out, size_t size)
{
    const struct live *live = (const struct live *)feed;
    const double delay_s = settings_number(&live->session->settings, "general.delay");
    text_format(out, size, delay_s == (double)(int)delay_s ? "%.1fs" : "%gs", delay_s);
    if (live->cost_pct.missing == NULL)
        text_append(out, size, "  self %.1f%%", live->cost_pct.value);
}

static void live_close(struct feed *feed)
{
    struct live *live = (struct live *)feed;
    supervisor_free(live->supervisor);
    live->session->supervisor = NULL;
    free(live);
}

static const struct feed_ops live_ops = {
    .prepare = live_prepare,
    .step = live_step,
    .control = live_control,
    .describe = live_describe,
    .close = live_close,
};

static bool pin(const struct settings *settings, struct error *error)
{
    if (settings_is(settings, "general.cpu", ""))
        return true;
    const size_t cpu = (size_t)settings_integer(settings, "general.cpu");
    cpu_set_t sets[ID_SET_SIZE / CPU_SETSIZE] = {0};
    CPU_SET_S(cpu, sizeof sets, sets);
    return sched_setaffinity(0, sizeof sets, sets) == 0 ||
           fail(error, "general.cpu: cannot run on CPU %zu: %s", cpu,
                errno == EINVAL ? "it is offline, or outside this job's CPUs" : strerror(errno));
}

static bool find_named_process(const struct settings *settings, struct error *error)
{
    const int pid = (int)settings_integer(settings, "job.pid");
    char text[8];
    const int result = pid != 0 ? sysfs_text(text, sizeof text, "/proc/%d/stat", pid) : 0;
    if (result == ENOENT || result == ESRCH)
        return fail(error, "there is no process %d, or /proc hides it from this user", pid);
    return result == 0 || fail(error, "cannot look at process %d: %s", pid, sysfs_reason(result));
}

bool session_go_live(struct session *session, const struct live_options *options,
                     struct error *error)
{
    if (!find_named_process(&session->settings, error) || !pin(&session->settings, error))
        return false;
    describe_machine(&session->model);
    session->supervisor =
        supervisor_new(&session->model, &session->settings, board_demand(&session->board),
                       options->registers_of, error);
    if (session->supervisor == NULL)
        return false;

    struct live *live = xcalloc(1, sizeof *live);
    const uint64_t now_ns = clock_monotonic_ns();
    *live = (struct live){
        .feed = {&live_ops},
        .session = session,
        .supervisor = session->supervisor,
        .stage = LIVE_BETWEEN_ROUNDS,
        .takes_no_ticks = options->registers_of != NULL,
        .settings_version = session->settings.version,
        .demand_version = session->board.demand_version,
        .start_ns = now_ns,
        .due_ns = now_ns,
        .cost_pct = reading_missing(MISSING_NOT_READ),
    };
    session->feed = &live->feed;
    take_delay(live);
    live->supervisor->shared.shows_early = !options->waits_for_sources && !live->takes_no_ticks;
    if (options->waits_for_sources && !live->takes_no_ticks) {
        live->stage = LIVE_WARMING_UP;
        supervisor_ask(live->supervisor, ASK_PEEK, 0);
        if (supervisor_is_waiting(live->supervisor, true))
            live->due_ns = now_ns + FIRST_READING_WAIT_NS;
    }
    return true;
}
