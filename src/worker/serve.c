#include "worker/serve.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "codec/codec.h"
#include "os/os.h"
#include "worker/driver_run.h"
#include "worker/protocol.h"

enum {
    READ_BYTES = 4096,
    MAX_EVENT_BYTES = 1 << 18
};

struct server {
    struct driver_run run;
    struct sample sample;
    struct sample_encoder *encoder;
    struct settings *settings;
    struct demand *demand;
    struct buffer out;
};

static void queue_event(void *context, enum severity severity, const char *subject,
                        const char *text)
{
    struct server *server = context;
    struct event_message event = {.severity = severity};
    text_copy(event.subject, sizeof event.subject, subject);
    text_copy(event.text, sizeof event.text, text);
    if (server->out.length < MAX_EVENT_BYTES)
        message_add(&server->out, MESSAGE_EVENT, &event, sizeof event);
}

static void set_time(uint64_t elapsed_ns)
{
    if (os->set_time != NULL)
        os->set_time(elapsed_ns);
}

static bool answer_state(struct server *server, enum source_state state)
{
    struct sample_head head = {.state = state, .why = server->run.why};
    const size_t mark = message_begin(&server->out, MESSAGE_SAMPLE);
    buffer_add(&server->out, &head, sizeof head);
    if (state == SOURCE_OK)
        sample_encode(server->encoder, &server->sample, &server->out);
    message_end(&server->out, mark);
    return state == SOURCE_OK;
}

static enum call_outcome write_register(const struct driver_run *run, struct register_call *call)
{
    const struct register_ops *ops = run->driver->registers;
    if (!settings_bool(run->context.settings, "writes.allow")) {
        error_set(&call->error, "writes are not enabled");
        return CALL_REFUSED;
    }
    if (call->unchanged_mask != 0) {
        if (!ops->read(run->state, &call->info, &call->value, &call->error))
            return CALL_REFUSED;
        if (((call->value ^ call->old_value) & call->unchanged_mask) != 0) {
            error_set(&call->error, "it changed to 0x%" PRIx64 " after it was shown", call->value);
            return CALL_REFUSED;
        }
    }
    if (!ops->write(run->state, &call->info, call->new_value, &call->error))
        return CALL_WRITE_FAILED;
    if (call->info.is_command || ops->read(run->state, &call->info, &call->value, &call->error))
        return CALL_DONE;
    return CALL_NO_READ_BACK;
}

static enum call_outcome run_call(const struct driver_run *run, struct register_call *call)
{
    const struct register_ops *ops = run->driver->registers;
    bool done = true;
    switch ((enum register_step)call->step) {
    case REGISTER_DESCRIBE:
        done = ops->describe(run->state, call->name, &call->info, &call->error);
        break;
    case REGISTER_READ:
        done = ops->read(run->state, &call->info, &call->value, &call->error);
        break;
    case REGISTER_ASSESS:
        if (ops->assess != NULL)
            ops->assess(run->state, &call->info, call->old_value, call->new_value, &call->hazard);
        break;
    case REGISTER_WRITE:
        return write_register(run, call);
    }
    return done ? CALL_DONE : CALL_REFUSED;
}

static bool answer_call(struct server *server, const struct message *message)
{
    struct register_call call;
    if (!message_to_call(message, &call))
        return false;
    set_time(call.elapsed_ns);
    /* A driver learns its devices from its first sample. */
    const enum source_state state =
        server->run.is_open ? driver_run_prepare(&server->run) : driver_run_sample(&server->run);
    if (state == SOURCE_OK) {
        call.outcome = run_call(&server->run, &call);
    } else {
        call.outcome = CALL_REFUSED;
        call.error = server->run.why;
    }
    message_add(&server->out, MESSAGE_REGISTER, &call, sizeof call);
    return state == SOURCE_OK || answer_state(server, state);
}

static bool answer(struct server *server, const struct message *message)
{
    if (message->type == MESSAGE_CONFIGURE) {
        configuration_decode(message, server->settings, server->demand);
        server->run.is_configured = false;
        return true;
    }
    if (message->type == MESSAGE_REGISTER)
        return answer_call(server, message);
    uint64_t elapsed_ns;
    memcpy(&elapsed_ns, message->bytes, sizeof elapsed_ns);
    set_time(elapsed_ns);
    return answer_state(server, driver_run_sample(&server->run));
}

void worker_serve(struct channel channel, const struct driver *driver, const char *instance,
                  struct settings *settings, struct demand *demand)
{
    struct server server = {
        .run = {.driver = driver, .context = {settings, demand, instance, &server.sample}},
        .sample = {.on_event = queue_event, .event_context = &server},
        .encoder = sample_encoder_new_plain(),
        .settings = settings,
        .demand = demand,
    };
    struct buffer in = {0};
    for (bool goes_on = true; goes_on;) {
        const ssize_t count = read(channel.requests, buffer_reserve(&in, READ_BYTES), READ_BYTES);
        if (count < 0 && errno == EINTR)
            continue;
        if (count <= 0)
            break;
        buffer_resize(&in, in.length + (size_t)count);
        size_t offset = 0;
        struct message message;
        while (goes_on && message_next(&in, &offset, &message) == MESSAGE_WHOLE) {
            goes_on = answer(&server, &message);
            goes_on =
                file_write_all(channel.answers, server.out.data, server.out.length) && goes_on;
            buffer_clear(&server.out);
        }
        buffer_drop_front(&in, offset);
    }
    driver_run_close(&server.run);
    sample_clear(&server.sample);
    sample_encoder_free(server.encoder);
    buffer_free(&server.out);
    buffer_free(&in);
}
