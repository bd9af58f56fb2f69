#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/verdict.h"
#include "cli/warnings.h"
#include "cli/wrapped.h"
#include "record/recorder.h"
#include "report/report.h"
#include "report/why.h"
#include "session/sink.h"

enum {
    OPEN_PATIENCE_MS = 2000,
    CLOSE_PATIENCE_MS = 5000,
};

struct recording {
    struct session *session;
    const struct options *options;
    bool wraps;
    bool prints;
    bool has_failed;
    bool is_dropping;
    uint64_t samples; /* with rates */
    uint64_t dropped;
    uint64_t tick_ns;
    struct recorder *recorder;
    struct sink sink;
    struct sink printer; /* a reader that stalls must not stall the recording */
    uint64_t unprinted;
    struct output output;
    struct summary summary;
};

static void print_sample(struct recording *recording)
{
    struct session *session = recording->session;
    output_sample(&recording->output, &session->board);
    if (!sink_add(&recording->printer, &recording->output.text))
        recording->unprinted += sink_is_active(&recording->printer);
}

static void drop_frame(struct recording *recording)
{
    if (!recording->is_dropping)
        complain(EXIT_FAILED, "writing %s has stalled; samples are dropped until it goes on",
                 recording->sink.path);
    recording->is_dropping = true;
    recording->dropped++;
    recorder_restart(recording->recorder);
}

static void take_tick(struct recording *recording)
{
    const struct buffer *bytes = recorder_tick(recording->recorder, &recording->session->board);
    struct frame frame;
    if (sink_add(&recording->sink, bytes)) {
        recording->is_dropping = false;
        if (frame_read_header((const uint8_t *)bytes->data, &frame))
            summary_add(&recording->summary, &frame);
    } else if (sink_is_active(&recording->sink)) {
        drop_frame(recording);
    }
    recording->tick_ns = clock_monotonic_ns();
    if (recording->session->model.interval_ns == 0)
        return;
    if (recording->samples++ == 0)
        warn_of_idle_watches(&recording->session->board);
    if (sink_is_active(&recording->printer))
        print_sample(recording);
    /* Or else the table of events would grow to the whole log. */
    recording->session->board.events_seen = recording->session->model.events.count;
}

static bool goes_on(const struct recording *recording)
{
    const uint64_t wanted = recording->options->iterations;
    return sink_is_active(&recording->sink) && (wanted == 0 || recording->samples < wanted);
}

static void step(struct recording *recording)
{
    struct pollfd links[] = {sink_pollfd(&recording->sink), sink_pollfd(&recording->printer)};
    const enum news news = session_wait(recording->session, links, COUNT_OF(links), NEVER_NS);
    if (links[0].revents != 0)
        sink_pump(&recording->sink);
    if (links[1].revents != 0)
        sink_pump(&recording->printer);
    if (news == NEWS_TICK)
        take_tick(recording);
}

static int begin(struct recording *recording)
{
    struct session *session = recording->session;
    const struct options *options = recording->options;
    catch_interrupts();
    show_tables(session, options);
    struct demand shown = {0};
    demand_copy(&shown, &session->board.shown);
    board_want_recorded(&session->board, &shown);
    board_show(&session->board, &shown);
    demand_free(&shown);
    const int status =
        start_live(session, options, &(struct live_options){.waits_for_sources = true});
    if (status != EXIT_DONE)
        return status;
    /* The name may hold the job, which is known once the sources have been read. */
    if (!await_tick(session))
        return EXIT_FAILED;

    char path[PATH_MAX];
    struct error error;
    if (!sink_path(path, options->operands.items[0], &session->model, &error))
        return complain(EXIT_USAGE, "%s", error.text);
    sink_start(&recording->sink, path, options->force);
    sink_wait(&recording->sink, OPEN_PATIENCE_MS);
    if (recording->sink.state == SINK_FAILED)
        return complain(EXIT_FAILED, "%s", recording->sink.error.text);
    if (recording->prints)
        sink_start(&recording->printer, "-", false);
    return EXIT_DONE;
}

static void take_last_sample(struct recording *recording)
{
    const uint64_t samples = recording->samples;
    if (!hasten_last_sample(&recording->session->settings, recording->tick_ns, samples > 0))
        return;
    while (goes_on(recording) && recording->samples == samples)
        step(recording);
}

/* A pager may take its time, but it holds up neither a job nor an interrupt for long. */
static void finish_printing(struct recording *recording)
{
    struct sink *printer = &recording->printer;
    sink_finish(printer);
    while (!sink_wait(printer, CLOSE_PATIENCE_MS) && !recording->wraps && !was_interrupted())
        continue;
    if (printer->state == SINK_FAILED)
        complain(EXIT_FAILED, "%s", printer->error.text);
    else if (printer->state != SINK_DONE || recording->unprinted > 0)
        complain(EXIT_FAILED, "the output stalled and lacks samples; hwtop replay %s has them all",
                 recording->sink.path);
    recording->has_failed |= printer->state != SINK_DONE || recording->unprinted > 0;
}

static void finish(struct recording *recording)
{
    struct sink *sink = &recording->sink;
    sink_finish(sink);
    const bool is_stalled = !sink_wait(sink, CLOSE_PATIENCE_MS);
    if (is_stalled)
        complain(EXIT_FAILED, "writing %s has stalled; its end may be missing", sink->path);
    if (sink->state == SINK_FAILED)
        complain(EXIT_FAILED, "%s; the recording ends early", sink->error.text);
    if (recording->dropped > 0)
        complain(EXIT_FAILED, "%" PRIu64 " samples were dropped while writing %s stalled",
                 recording->dropped, sink->path);
    recording->has_failed |= sink->state != SINK_DONE || recording->dropped > 0;
    if (recording->prints)
        finish_printing(recording);
}

static void print_summary(const struct recording *recording)
{
    const struct summary *summary = &recording->summary;
    struct buffer out = {0};
    if (recording->sink.state != SINK_DONE)
        return;
    complain(EXIT_DONE, "recorded %" PRIu64 " %ssample%s over %s to %s (%s)", summary->samples,
             summary->preface.simulated ? "SIMULATED " : "", summary->samples == 1 ? "" : "s",
             UNIT_STRING(UNIT_SECONDS, ns_to_seconds(summary->duration_ns)), recording->sink.path,
             UNIT_STRING(UNIT_BYTES, (double)recording->sink.bytes));
    if (recording->wraps) {
        why_conclude(&recording->session->board);
        why_page(&recording->session->board, page_width(STDERR_FILENO), !locale_is_utf8(), &out);
    }
    /* The page has no place for alarms. */
    if (!recording->wraps || recording->session->board.watches.alarms > 0)
        summary_brief(summary, !locale_is_utf8(), &out);
    fputs(buffer_text(&out), stderr);
    buffer_free(&out);
}

static int record_alone(struct recording *recording)
{
    take_tick(recording);
    while (goes_on(recording) && !was_interrupted())
        step(recording);
    finish(recording);
    if (isatty(STDERR_FILENO) && !text_equal(recording->sink.path, "-"))
        print_summary(recording);
    return recording->has_failed ? EXIT_FAILED : EXIT_DONE;
}

/* A pipe or a device stays, and so does a file that was to be overwritten. */
static void discard(struct recording *recording)
{
    struct sink *sink = &recording->sink;
    struct stat status;
    sink_finish(sink);
    if (sink_wait(sink, CLOSE_PATIENCE_MS) && lstat(sink->path, &status) == 0 &&
        S_ISREG(status.st_mode) && status.st_size == 0)
        unlink(sink->path);
}

/* Whatever becomes of the recording, the command runs to its end. */
static void follow_command(struct recording *recording)
{
    struct error error;
    if (!wrapped_release(&error)) {
        complain(EXIT_FAILED, "%s", error.text);
        discard(recording);
        return;
    }
    take_tick(recording);
    while (goes_on(recording) && !wrapped_has_ended(false)) {
        step(recording);
        while (signals_next() != 0)
            continue;
    }
    if (goes_on(recording))
        take_last_sample(recording);
    finish(recording);
    wrapped_has_ended(true);
    print_summary(recording);
}

static int record_command(struct recording *recording)
{
    const struct options *options = recording->options;
    struct error error;
    if (!wrapped_prepare(options->trailing.items, options->demo == NULL, &error))
        return complain(wrapped_finish(), "%s", error.text);
    const int status = begin(recording);
    if (status == EXIT_DONE)
        follow_command(recording);
    const int command_status = wrapped_finish();
    return status == EXIT_DONE ? command_status : status;
}

static bool check_usage(const struct recording *recording, struct error *error)
{
    const char *path = recording->options->operands.items[0];
    if (recording->options->file != NULL)
        return fail(error, "record has no use for --file; it writes to %s", path);
    if (!text_equal(path, "-"))
        return sink_path((char[PATH_MAX]){0}, path, &recording->session->model, error);
    if (recording->wraps)
        return fail(error, "the command needs the standard output; record to a file");
    if (recording->prints)
        return fail(error, "the recording needs the standard output; leave out -o");
    return !isatty(STDOUT_FILENO) ||
           fail(error, "a recording is no text for a terminal; name a file or use a pipe");
}

static int record(struct recording *recording)
{
    struct error error;
    if (!check_usage(recording, &error))
        return complain(EXIT_USAGE, "%s", error.text);
    if (recording->wraps)
        return record_command(recording);
    const int status = begin(recording);
    return status == EXIT_DONE ? record_alone(recording) : status;
}

int command_record(struct session *session, const struct options *options)
{
    const bool is_piped = text_equal(options->operands.items[0], "-");
    struct recording recording = {
        .session = session,
        .options = options,
        .wraps = options->trailing.count > 0,
        .prints = options->has_format || (options->batch && !is_piped),
        .recorder = recorder_new(),
        .output = {.format = options->format,
                   .choice = &options->tables,
                   .ascii = !locale_is_utf8()},
    };
    const int status = record(&recording);
    recorder_free(recording.recorder);
    sink_free(&recording.sink);
    sink_free(&recording.printer);
    output_free(&recording.output);
    summary_free(&recording.summary);
    return status;
}
