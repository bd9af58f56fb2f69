#include "capture/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/lines.h"
#include "capture/scrub.h"
#include "capture/tap.h"
#include "codec/codec.h"
#include "worker/child.h"

#define TICK_NS (500 * NS_PER_MS)
#define DONE_LINE "\nend done\n"

enum {
    TICKS = 3,
    READ_STEP_BYTES = 65536,
    MAX_SOURCE_BYTES = 256 << 20,
};

struct take {
    struct driver_run run;
    char name[64];
    uint64_t salt;
    bool saves_calls;
    struct child child;
    struct buffer lines;
    const char *cut_short; /* why it was killed, or NULL */
};

struct capture_run {
    struct settings settings;
    struct demand demand;
    struct model model;
    struct take takes[MODEL_MAX_SOURCES];
    uint64_t salt;
};

static void choose_setting(struct settings *chosen, const char *name, const char *text,
                           struct buffer *out)
{
    settings_assign(chosen, name, text, &(struct error){0});
    if (out == NULL)
        return;
    buffer_add_text(out, "setting");
    line_add_text(out, name);
    line_add_text(out, text);
    buffer_add_byte(out, '\n');
}

/* All other settings stay at their defaults, under which no source writes or maps anything. */
static void choose_settings(struct settings *chosen, const struct settings *given,
                            const struct backend *const *backends, struct buffer *out)
{
    settings_copy(chosen, given);
    settings_unset(chosen, NULL);
    for (size_t i = 0; i < given->count; i++) {
        const struct setting_value *value = &given->values[i];
        const enum setting_use use = capture_setting_use(backends, value->name);
        if (use == SETTING_IS_SAVED || use == SETTING_IS_USED)
            choose_setting(chosen, value->name, value->text, use == SETTING_IS_SAVED ? out : NULL);
    }
    for (size_t i = 0; i < given->declaration_count; i++) {
        const char *name = given->declarations[i]->name;
        if (capture_setting_use(backends, name) == SETTING_IS_DISABLED)
            choose_setting(chosen, name, "no", out);
    }
}

static void send_outcome(struct driver_run *run, enum source_state state,
                         struct sample_encoder *encoder)
{
    struct buffer line = {0};
    struct buffer bytes = {0};
    scrub_reason(run->why.text, &bytes);
    buffer_printf(&line, "state %s", source_state_name(state));
    line_add_text(&line, buffer_text(&bytes));
    capture_tap_send(&line);
    if (state == SOURCE_OK) {
        buffer_clear(&bytes);
        scrub_sample(run->context.sample, run->driver->capture);
        sample_encode(encoder, run->context.sample, &bytes);
        buffer_add_text(&line, "sample");
        line_add_bytes(&line, bytes.data, bytes.length);
        capture_tap_send(&line);
    }
    buffer_free(&bytes);
    buffer_free(&line);
}

static void run_source(struct channel channel, void *context)
{
    struct take *take = context;
    struct sample_encoder *encoder = sample_encoder_new();
    struct buffer line = {0};
    static const struct capture_policy nothing = {.saves_only_samples = true};
    const struct capture_policy *policy = take->run.driver->capture;
    capture_tap_start(channel.answers, take->salt, policy != NULL ? policy : &nothing);
    enum source_state state = SOURCE_OK;
    for (uint64_t tick = 0; tick < TICKS && state == SOURCE_OK; tick++) {
        if (os->set_time != NULL)
            os->set_time(tick * TICK_NS);
        else if (tick > 0)
            nanosleep(&(struct timespec){.tv_nsec = (long)TICK_NS}, NULL);
        buffer_printf(&line, "tick %" PRIu64, tick * TICK_NS);
        capture_tap_send(&line);
        if (policy != NULL)
            state = capture_step(&take->run);
        else
            state = refuse(&take->run.why, SOURCE_ABSENT, "left out of the capture");
        send_outcome(&take->run, state, encoder);
    }
    driver_run_close(&take->run);
    buffer_add_text(&line, "end done");
    capture_tap_send(&line);
    buffer_free(&line);
    sample_encoder_free(encoder);
}

static void add_take(void *context, struct source *source, const struct driver *driver,
                     const char *instance)
{
    struct capture_run *run = context;
    struct take *take = &run->takes[source->position];
    *take = (struct take){
        .run = {.driver = driver,
                .context = {&run->settings, &run->demand, instance, &source->sample}},
        .salt = run->salt,
        .saves_calls = driver->capture != NULL && !driver->capture->saves_only_samples,
        .child = NO_CHILD,
    };
    text_copy(take->name, sizeof take->name, driver->name);
    if (instance != NULL)
        text_append(take->name, sizeof take->name, "#%zu", source->position);
}

/* What a library prints is read only so that it does not block. */
static void drain(int *fd, struct buffer *kept)
{
    char bytes[READ_STEP_BYTES];
    const ssize_t length = read(*fd, bytes, sizeof bytes);
    if (length > 0 && kept != NULL)
        buffer_add(kept, bytes, (size_t)length);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) {
        close(*fd);
        *fd = -1;
    }
}

static void cut_short(struct take *take, const char *why)
{
    take->cut_short = why;
    child_kill(&take->child);
    child_close(&take->child);
}

static void gather(struct take *takes, size_t count, uint64_t deadline_ns)
{
    for (bool is_any_running = true; is_any_running && clock_monotonic_ns() < deadline_ns;) {
        struct pollfd fds[2 * MODEL_MAX_SOURCES];
        for (size_t i = 0; i < count; i++) {
            fds[2 * i] = (struct pollfd){.fd = takes[i].child.channel.answers, .events = POLLIN};
            fds[2 * i + 1] = (struct pollfd){.fd = takes[i].child.output, .events = POLLIN};
        }
        poll(fds, 2 * count, 100);
        is_any_running = false;
        for (size_t i = 0; i < count; i++) {
            if (fds[2 * i + 1].revents != 0)
                drain(&takes[i].child.output, NULL);
            if (fds[2 * i].revents != 0)
                drain(&takes[i].child.channel.answers, &takes[i].lines);
            if (takes[i].lines.length > MAX_SOURCE_BYTES)
                cut_short(&takes[i], "sent too much");
            is_any_running |= takes[i].child.channel.answers >= 0;
        }
    }
}

static void summarise(struct buffer *out, const struct take *take, const char *trouble)
{
    const char *lines = buffer_text(&take->lines);
    size_t calls = 0;
    const char *state = "";
    for (const char *at = lines; (at = strchr(at, '\n')) != NULL; at++) {
        calls += text_after(at, "\ncall ") != NULL;
        if (text_after(at, "\nstate ") != NULL)
            state = text_after(at, "\nstate ");
    }
    buffer_printf(out, "  %-12s ", take->name);
    if (trouble != NULL)
        buffer_printf(out, "%s; saved as far as it got\n", trouble);
    else if (take->saves_calls)
        buffer_printf(out, "%-7.*s %zu call%s\n", (int)strcspn(state, " "), state, calls,
                      calls == 1 ? "" : "s");
    else if (text_after(state, "ok ") != NULL)
        buffer_add_text(out, "ok      its samples only, not its calls\n");
    else
        buffer_printf(out, "%.*s\n", (int)strcspn(state, " "), state);
}

/* Saves the whole lines, and returns how many calls were on undeclared paths. */
static size_t save_lines(struct capture *capture, const struct take *take)
{
    size_t undeclared = 0;
    for (const char *line = buffer_text(&take->lines), *end; (end = strchr(line, '\n')) != NULL;
         line = end + 1) {
        const char *path = text_after(line, TAP_UNDECLARED " ");
        undeclared += path != NULL;
        if (path != NULL)
            buffer_printf(&capture->undeclared, "%s %.*s\n", take->name, (int)(end - path), path);
        else
            buffer_add(&capture->text, line, (size_t)(end + 1 - line));
    }
    return undeclared;
}

static void finish(struct capture *capture, struct take *take)
{
    if (take->child.channel.answers >= 0)
        cut_short(take, "hung");
    /* One that is stuck in the kernel is left behind. */
    if (!child_await(&take->child, clock_monotonic_ns() + NS_PER_S))
        child_kill(&take->child);
    child_close(&take->child);

    const char *lines = buffer_text(&take->lines);
    const bool is_done = text_ends_with(lines, DONE_LINE);
    buffer_printf(&capture->text, "source %s %s\n", take->name,
                  take->saves_calls ? "calls" : "samples");
    const size_t undeclared = save_lines(capture, take);
    char trouble[128];
    if (take->cut_short != NULL)
        text_copy(trouble, sizeof trouble, take->cut_short);
    else
        child_describe_end(&take->child, trouble, sizeof trouble);
    if (!is_done) {
        buffer_add_text(&capture->text, "end cut");
        line_add_text(&capture->text, trouble);
        buffer_add_byte(&capture->text, '\n');
    }
    summarise(&capture->summary, take, is_done ? NULL : trouble);
    if (undeclared > 0)
        buffer_printf(&capture->summary, "  %-12s %zu call%s left out, as not declared safe\n", "",
                      undeclared, undeclared == 1 ? "" : "s");
    buffer_free(&take->lines);
}

bool capture_take(struct capture *capture, const struct board *board,
                  const struct backend *const *backends, struct error *error)
{
    struct capture_run *run = xcalloc(1, sizeof *run);
    run->salt = clock_wall_ns() ^ (uintptr_t)run;
    buffer_printf(&capture->text,
                  CAPTURE_FIRST_LINE "\nby hwtop " HWTOP_VERSION " %s %" PRIu64 "\n",
                  os->phase_name != NULL ? "simulated" : "real", clock_wall_ns());
    choose_settings(&run->settings, board->settings, backends, &capture->text);
    for (size_t i = 0; i < board->table_count; i++) {
        demand_add(&run->demand, WANT_SHOWN, board->tables[i].spec->name, "*");
        buffer_printf(&capture->text, "shown %s\n", board->tables[i].spec->name);
    }
    bool is_sound = true;
    for (; is_sound && *backends != NULL; backends++)
        is_sound =
            add_backend_sources(&run->model, *backends, &run->settings, add_take, run, error);
    const size_t count = run->model.source_count;
    for (size_t i = 0; is_sound && i < count; i++) {
        struct take *take = &run->takes[i];
        const struct capture_policy *policy = take->run.driver->capture;
        is_sound =
            (policy == NULL || policy->allows == NULL || policy->allows(&run->settings, error)) &&
            child_start(&take->child, take->name, run_source, take, error);
    }
    const double patience_s = settings_number(board->settings, "general.hang_timeout");
    if (is_sound)
        gather(run->takes, count,
               clock_monotonic_ns() + TICKS * TICK_NS + seconds_to_ns(patience_s));
    for (size_t i = 0; i < count; i++)
        finish(capture, &run->takes[i]);
    buffer_add_text(&capture->text, "complete\n");
    model_free(&run->model);
    demand_free(&run->demand);
    settings_free(&run->settings);
    free(run);
    return is_sound;
}

void capture_free(struct capture *capture)
{
    buffer_free(&capture->text);
    buffer_free(&capture->summary);
    buffer_free(&capture->undeclared);
}
