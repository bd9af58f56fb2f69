/* hwtop doctor: the diagnosis, --verify and --capture. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/sim/sim.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/capture.h"
#include "cli/commands.h"
#include "doctor/print.h"
#include "doctor/verify.h"

static bool is_any_late(const struct model *model)
{
    for (size_t i = 0; i < model->source_count; i++) {
        if (model->sources[i]->state == SOURCE_STALE)
            return true;
    }
    return false;
}

/* A slow library gets its time to start, so that "late" is not given as its diagnosis. */
static bool examine(struct session *session)
{
    if (session->model.captured)
        return await_end(session);
    const double patience_s = settings_number(&session->settings, "general.hang_timeout");
    do {
        if (!await_sample(session))
            return false;
    } while (is_any_late(&session->model) && ns_to_seconds(session->model.elapsed_ns) < patience_s);
    return true;
}

static int start(struct session *session, const struct options *options)
{
    settings_assign(&session->settings, "general.delay", DOCTOR_DELAY, &session->error);
    settings_unset(&session->settings, "general.align");
    catch_interrupts();
    const int status =
        start_live(session, options, &(struct live_options){.waits_for_sources = true});
    if (status != EXIT_DONE)
        return status;
    return examine(session) ? EXIT_DONE : EXIT_FAILED;
}

static int diagnose(struct session *session, const struct options *options)
{
    /* No verdict needs the power meters, so they would not be tried. */
    struct demand shown = {0};
    demand_add(&shown, WANT_SHOWN, "power", "*");
    board_show(&session->board, &shown);
    demand_free(&shown);
    const int status = start(session, options);
    if (status != EXIT_DONE)
        return status;

    struct buffer out = {0};
    if (options->format == OUTPUT_TEXT)
        doctor_add_diagnosis(&out, &session->board, !locale_is_utf8());
    else
        add_tables(&out, &session->board, "source,area", options->format);
    return print_and_free(&out);
}

static int verify(struct session *session, const struct options *options)
{
    verify_prepare(session);
    int status = start(session, options);
    if (status != EXIT_DONE)
        return status;
    struct checks checks = {0};
    status = EXIT_FAILED;
    if (verify_all(&checks, session, await_sample)) {
        struct buffer out = {0};
        doctor_add_checks(&out, &checks, &session->model, options->format, !locale_is_utf8());
        if (print_and_free(&out) == EXIT_DONE && !checks_have_failure(&checks, NULL))
            status = EXIT_DONE;
    }
    free(checks.items);
    return status;
}

static bool save(const char *path, bool overwrites, const struct buffer *text, struct error *error)
{
    const int fd = file_create(path, overwrites, error);
    if (fd < 0)
        return false;
    const bool is_written = file_empty(fd) && file_write_all(fd, text->data, text->length);
    const int cause = errno;
    if (close(fd) != 0 || !is_written)
        return fail(error, "cannot write %s: %s", path, strerror(is_written ? errno : cause));
    return true;
}

static int report_capture(const struct capture *capture, const struct options *options)
{
    struct buffer out = {0};
    text_add_line(&out, !locale_is_utf8(), "Saved %s, %zu kB of text%s:", options->capture,
                  (capture->text.length + 999) / 1000,
                  options->demo != NULL ? " on a SIMULATED node" : "");
    buffer_printf(&out,
                  "%sNames of hosts, users and processes, and serial numbers, are left out.\n",
                  buffer_text(&capture->summary));
    if (options->verify)
        buffer_add_byte(&out, '\n');
    if (options->format == OUTPUT_TEXT)
        return print_and_free(&out);
    fputs(buffer_text(&out), stderr);
    buffer_free(&out);
    return EXIT_DONE;
}

static int take_capture(struct session *session, const struct options *options)
{
    struct error error;
    const bool is_piped = text_equal(options->capture, "-");
    if (is_piped && options->verify)
        return complain(EXIT_USAGE, "--verify and --capture - would both print; name a file");
    if (options->demo != NULL && !sim_start(options->demo, &session->settings, &error))
        return complain(EXIT_USAGE, "%s", error.text);
    struct capture capture = {0};
    int status;
    if (!capture_take(&capture, &session->board, backend_registry, &error) ||
        (!is_piped && !save(options->capture, options->force, &capture.text, &error)))
        status = complain(EXIT_FAILED, "%s", error.text);
    else
        status = is_piped ? print_and_free(&capture.text) : report_capture(&capture, options);
    capture_free(&capture);
    if (options->demo != NULL)
        sim_stop();
    return status;
}

int command_doctor(struct session *session, const struct options *options)
{
    if (options->capture == NULL && !options->verify)
        return diagnose(session, options);
    const int status = options->capture != NULL ? take_capture(session, options) : EXIT_DONE;
    return status == EXIT_DONE && options->verify ? verify(session, options) : status;
}
