#include "worker/worker.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"
#include "codec/codec.h"
#include "model/units.h"
#include "worker/driver_run.h"
#include "worker/serve.h"

#define FIRST_PROBE_WAIT_NS (5 * NS_PER_S)
#define FIRST_BACKOFF_NS (250 * NS_PER_MS)
#define LONGEST_WAIT_NS (30 * NS_PER_S)
#define WORTH_LOGGING_NS NS_PER_S

enum {
    LEAST_READ_BYTES = 2048,
    OUTPUT_READ_BYTES = 16384,
    START_PATIENCE = 6,
    MAX_LINES_PER_TICK = 10,
    MAX_PRINTED_BYTES_PER_TICK = 1 << 20,
    MAX_LINE_BYTES = 300,
};

static void log_event(const struct worker *worker, enum event_kind kind, enum severity severity,
                      const char *subject, const char *text)
{
    event_add(&worker->shared->model->events, clock_wall_ns(), kind, severity, worker->source->name,
              subject, "%s", text);
}

static void show_state(struct worker *worker, enum source_state state, const char *reason)
{
    struct source *source = worker->source;
    worker->shared->has_update |= source->state != state;
    source->state = state;
    source->unlisted = state == SOURCE_ABSENT && worker->driver->unlisted_when_absent;
    text_copy(source->reason, sizeof source->reason, reason);
    if (state == SOURCE_ABSENT)
        sample_clear(&source->sample);
}

static void log_state(struct worker *worker)
{
    const struct source *source = worker->source;
    const enum source_state before = worker->logged_state;
    worker->logged_state = source->state;
    if (source->state == before || source->unlisted)
        return;
    char text[sizeof source->reason + 16];
    text_format(text, sizeof text, "%s%s%s", source_state_name(source->state),
                source->reason[0] != '\0' ? ": " : "", source->reason);
    log_event(worker, EVENT_SOURCE, source->state == SOURCE_OK ? SEVERITY_INFO : SEVERITY_WARNING,
              source->name, text);
}

static uint64_t longer_wait_ns(uint64_t last_ns, uint64_t least_ns)
{
    return smaller(larger(2 * last_ns, least_ns), LONGEST_WAIT_NS);
}

static void back_off(struct worker *worker, uint64_t now_ns)
{
    if (now_ns - worker->started_ns > LONGEST_WAIT_NS + worker->shared->hang_timeout_ns)
        worker->backoff_ns = 0;
    worker->backoff_ns = longer_wait_ns(worker->backoff_ns, FIRST_BACKOFF_NS);
    worker->retry_ns = now_ns + worker->backoff_ns;
}

/* From here on nothing that the process says or does counts. */
static void retire(struct worker *worker, enum source_state state, const char *reason,
                   uint64_t now_ns)
{
    worker_read_output(worker);
    child_close(&worker->child);
    if (worker->has_call) {
        worker->shared->call.outcome = CALL_LOST;
        error_set(&worker->shared->call.error, "%s", reason);
    }
    worker->has_call = worker->source->fresh = false;
    worker->ask = worker->next_ask = ASK_NONE;
    worker->asked_ns = now_ns;
    show_state(worker, state, reason);
    if (!worker->explain_end)
        log_state(worker);
    /* A refusal seldom passes by itself, so it is not worth quick retries. */
    if (state != SOURCE_FAILED && worker->backoff_ns < 4 * FIRST_BACKOFF_NS)
        worker->backoff_ns = 4 * FIRST_BACKOFF_NS;
    back_off(worker, now_ns);
}

static void kill_worker(struct worker *worker, const char *reason, uint64_t now_ns)
{
    child_kill(&worker->child);
    retire(worker, SOURCE_FAILED, reason, now_ns);
}

bool worker_is_running(const struct worker *worker)
{
    return worker->child.channel.answers >= 0;
}

static void serve(struct channel channel, void *context)
{
    const struct worker *worker = context;
    struct demand demand = {0};
    demand_copy(&demand, worker->shared->demand);
    if (worker->shared->shed != NULL) {
        worker->shared->shed(worker->shared->shed_context);
        malloc_trim(0);
    }
    worker_serve(channel, worker->driver, worker->instance, worker->shared->settings, &demand);
    demand_free(&demand);
}

void worker_start(struct worker *worker, uint64_t now_ns)
{
    const struct driver_context context = {
        .settings = worker->shared->settings,
        .demand = worker->shared->demand,
        .instance = worker->instance,
    };
    struct error why = {""};
    enum source_state state = driver_probe(worker->driver, &context, &why);
    if (state == SOURCE_OK &&
        !child_start(&worker->child, worker->source->name, serve, worker, &why))
        state = SOURCE_FAILED;
    if (state != SOURCE_OK) {
        show_state(worker, state, why.text);
        log_state(worker);
        worker->backoff_ns = 0;
        /* What is missing at the start seldom comes later, and a change of view looks at once. */
        worker->probe_wait_ns = longer_wait_ns(worker->probe_wait_ns, FIRST_PROBE_WAIT_NS);
        worker->retry_ns = now_ns + worker->probe_wait_ns;
        return;
    }
    worker->probe_wait_ns = 0;
    if (worker->decoder != NULL)
        sample_decoder_free(worker->decoder);
    worker->decoder = sample_decoder_new_plain();
    buffer_clear(&worker->in);
    buffer_clear(&worker->out);
    worker->has_answered = false;
    worker->is_dirty = true;
    worker->is_late = worker->backoff_ns > 0;
    worker->started_ns = now_ns;
    worker->source->generation++;
    /* After a failure, the failure stays on show until there is something better to say. */
    if (worker->backoff_ns == 0)
        show_state(worker, SOURCE_STALE, "starting");
}

void worker_flush(struct worker *worker)
{
    const ssize_t sent =
        write(worker->child.channel.requests, worker->out.data, worker->out.length);
    if (sent > 0 || errno != EAGAIN)
        buffer_drop_front(&worker->out, sent > 0 ? (size_t)sent : worker->out.length);
}

void worker_configure(struct worker *worker)
{
    configuration_encode(&worker->out, worker->shared->settings, worker->shared->demand);
    worker_flush(worker);
}

static bool is_busy(const struct worker *worker)
{
    return worker->ask != ASK_NONE || worker->has_call;
}

void worker_ask(struct worker *worker, enum sample_ask ask, uint64_t now_ns)
{
    if (worker->ask != ASK_NONE) {
        /* A tick that finds the last one unanswered is dropped, so that none pile up. */
        if (ask > worker->next_ask && (ask == ASK_PEEK || worker->ask == ASK_PEEK))
            worker->next_ask = ask;
        return;
    }
    if (!is_busy(worker))
        worker->asked_ns = now_ns;
    worker->ask = ask;
    message_add(&worker->out, MESSAGE_READ, &worker->shared->elapsed_ns, sizeof(uint64_t));
    worker_flush(worker);
}

void worker_call(struct worker *worker, uint64_t now_ns)
{
    if (!is_busy(worker))
        worker->asked_ns = now_ns;
    worker->has_call = true;
    message_add(&worker->out, MESSAGE_REGISTER, &worker->shared->call, sizeof worker->shared->call);
    worker_flush(worker);
}

static void accept_sample(struct worker *worker, const char *remark, uint64_t now_ns)
{
    struct worker_shared *shared = worker->shared;
    const bool is_early = worker->ask == ASK_PEEK || !worker->has_answered;
    text_copy(worker->remark, sizeof worker->remark, remark);
    worker->source->fresh |= worker->ask == ASK_TICK;
    worker->is_late = worker->has_answered && now_ns - worker->asked_ns > shared->round_wait_ns;
    if (shared->shows_early && is_early) {
        /* A tick's sample starts the counters by itself, when its round closes. */
        if (worker->ask == ASK_PEEK)
            model_prime(worker->source);
        if (!worker->has_answered)
            show_state(worker, SOURCE_OK, remark);
        shared->has_update = true;
    }
    worker->has_answered = true;
    worker->answered_ns = worker->asked_ns = now_ns;

    const enum sample_ask next = worker->next_ask;
    worker->ask = worker->next_ask = ASK_NONE;
    if (next != ASK_NONE)
        worker_ask(worker, next, now_ns);
}

static bool take_sample(struct worker *worker, const struct message *message, uint64_t now_ns)
{
    struct sample_head head;
    struct error error;
    if (!message_to_head(message, &head))
        return false;
    if (head.state != SOURCE_OK) {
        retire(worker, (enum source_state)head.state, head.why.text, now_ns);
        return true;
    }
    if (!sample_decode(worker->decoder, message->bytes + sizeof head, message->length - sizeof head,
                       &worker->source->sample, &error))
        return false;
    accept_sample(worker, head.why.text, now_ns);
    return true;
}

static bool take_message(struct worker *worker, const struct message *message, uint64_t now_ns)
{
    struct event_message event;
    struct register_call call;
    if (message->type == MESSAGE_SAMPLE)
        return take_sample(worker, message, now_ns);
    if (message->type == MESSAGE_EVENT && message_to_event(message, &event)) {
        log_event(worker, EVENT_DEVICE, (enum severity)event.severity, event.subject, event.text);
        return true;
    }
    if (message->type != MESSAGE_REGISTER || !message_to_call(message, &call))
        return false;
    if (call.number == worker->shared->call.number) {
        worker->shared->call = call;
        worker->has_call = false;
    }
    worker->asked_ns = now_ns;
    return true;
}

void worker_receive(struct worker *worker, uint64_t now_ns)
{
    /* Most samples are small, and a buffer that has grown for a large one is filled at once. */
    char *room = buffer_reserve(&worker->in, LEAST_READ_BYTES);
    const ssize_t count =
        read(worker->child.channel.answers, room, worker->in.capacity - worker->in.length - 1);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count <= 0) {
        /* Its pipe closes a moment before its status can be had, and the round waits for that. */
        worker->explain_end = true;
        worker->is_late = false;
        retire(worker, SOURCE_FAILED, "its worker ended", now_ns);
        return;
    }
    buffer_resize(&worker->in, worker->in.length + (size_t)count);
    size_t offset = 0;
    struct message message;
    enum message_status status;
    while (worker_is_running(worker) &&
           (status = message_next(&worker->in, &offset, &message)) != MESSAGE_PARTIAL) {
        if (status == MESSAGE_GARBLED || !take_message(worker, &message, now_ns))
            kill_worker(worker, "its worker sent nonsense; restarting it", now_ns);
    }
    buffer_drop_front(&worker->in, offset);
}

bool worker_may_print(const struct worker *worker)
{
    return worker->child.output >= 0 && worker->printed_bytes < MAX_PRINTED_BYTES_PER_TICK;
}

static void log_printed_line(struct worker *worker)
{
    if (worker->printed.length > 0 && ++worker->printed_lines <= MAX_LINES_PER_TICK + 1)
        log_event(worker, EVENT_OUTPUT, SEVERITY_INFO, "",
                  worker->printed_lines <= MAX_LINES_PER_TICK ? buffer_text(&worker->printed)
                                                              : "(further output is left out)");
    buffer_clear(&worker->printed);
}

void worker_read_output(struct worker *worker)
{
    uint8_t bytes[OUTPUT_READ_BYTES];
    const ssize_t count = read(worker->child.output, bytes, sizeof bytes);
    if (count == 0) {
        close(worker->child.output);
        worker->child.output = -1;
    }
    for (ssize_t i = 0; i < count; i++, worker->printed_bytes++) {
        if (bytes[i] == '\n')
            log_printed_line(worker);
        else if (worker->printed.length < MAX_LINE_BYTES)
            buffer_add_byte(&worker->printed, bytes[i] != '\0' ? bytes[i] : '?');
    }
}

uint64_t worker_deadline(const struct worker *worker)
{
    if (worker_is_running(worker)) {
        const uint64_t patience_ns =
            worker->shared->hang_timeout_ns * (worker->has_answered ? 1 : START_PATIENCE);
        return is_busy(worker) ? worker->asked_ns + patience_ns + worker->driver->period_ns
                               : NEVER_NS;
    }
    if (worker->child.pid == 0)
        return worker->retry_ns;
    /* Most end within a moment; one stuck in a driver may never, and is looked at ever less. */
    const uint64_t now_ns = clock_monotonic_ns();
    const uint64_t waited_ns = now_ns - worker->asked_ns;
    return now_ns + NS_PER_MS + (waited_ns < NS_PER_S ? waited_ns : NS_PER_S);
}

static void bury(struct worker *worker, uint64_t now_ns)
{
    if (now_ns - worker->asked_ns > NS_PER_S)
        child_kill(&worker->child);
    const uint64_t cpu_ns = clock_child_cpu_ns(worker->child.pid);
    if (!child_reap(&worker->child))
        return;
    worker->ended_cpu_ns += cpu_ns;
    log_printed_line(worker);
    worker->is_dirty = worker->explain_end || worker->child.status != 0;
    if (worker->explain_end) {
        char how[96];
        char reason[160];
        child_describe_end(&worker->child, how, sizeof how);
        text_format(reason, sizeof reason, "its worker %s; restarting it", how);
        show_state(worker, SOURCE_FAILED, reason);
        log_state(worker);
    }
    worker->explain_end = false;
}

void worker_tend(struct worker *worker, uint64_t now_ns)
{
    if (worker_is_running(worker)) {
        if (now_ns < worker_deadline(worker))
            return;
        char reason[96];
        text_format(reason, sizeof reason, "no answer for %s; restarting its worker",
                    UNIT_STRING(UNIT_SECONDS, ns_to_seconds(now_ns - worker->asked_ns)));
        kill_worker(worker, reason, now_ns);
    } else if (worker->child.pid != 0) {
        bury(worker, now_ns);
    } else if (now_ns >= worker->retry_ns) {
        worker_start(worker, now_ns);
        if (worker_is_running(worker) && worker->shared->shows_early)
            worker_ask(worker, ASK_PEEK, now_ns);
    }
}

void worker_close_round(struct worker *worker, uint64_t now_ns)
{
    log_printed_line(worker);
    worker->printed_bytes = worker->printed_lines = 0;
    worker->is_late |= worker->ask != ASK_NONE || worker->explain_end;
    if (!worker_is_running(worker) || !worker->has_answered)
        return;
    if (worker->source->fresh || now_ns - worker->answered_ns < 2 * worker->driver->period_ns) {
        show_state(worker, SOURCE_OK, worker->remark);
        log_state(worker);
        return;
    }
    show_state(worker, SOURCE_STALE, "its worker has not answered in time");
    if (now_ns - worker->asked_ns >= WORTH_LOGGING_NS)
        log_state(worker);
}
