#include "worker/supervisor.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/codec.h"
#include "worker/driver_run.h"

#define CLOSE_GRACE_NS (60 * NS_PER_MS)
#define RESTORE_GRACE_NS (1000 * NS_PER_MS)

enum {
    REQUESTS,
    ANSWERS,
    OUTPUT,
    FDS_PER_WORKER
};

static void add_worker(void *context, struct source *source, const struct driver *driver,
                       const char *instance)
{
    struct supervisor *supervisor = context;
    source->state = SOURCE_ABSENT;
    if (supervisor->registers_of != NULL && driver->registers == NULL)
        return;
    struct worker *worker = xcalloc(1, sizeof *worker);
    *worker = (struct worker){
        .shared = &supervisor->shared,
        .source = source,
        .driver = driver,
        .instance = instance,
        .child = NO_CHILD,
        .logged_state = SOURCE_ABSENT,
    };
    supervisor->workers[supervisor->count++] = worker;
}

struct supervisor *supervisor_new(struct model *model, struct settings *settings,
                                  const struct demand *demand, const struct backend *registers_of,
                                  struct error *error)
{
    struct supervisor *supervisor = xcalloc(1, sizeof *supervisor);
    supervisor->registers_of = registers_of;
    supervisor->shared = (struct worker_shared){
        .model = model,
        .settings = settings,
        .demand = demand,
        .hang_timeout_ns = seconds_to_ns(settings_number(settings, "general.hang_timeout")),
    };
    for (const struct backend *const *backend = backend_registry; *backend != NULL; backend++) {
        if ((registers_of == NULL || registers_of == *backend) &&
            !add_backend_sources(model, *backend, settings, add_worker, supervisor, error)) {
            supervisor_free(supervisor);
            return NULL;
        }
    }
    for (size_t i = 0; i < supervisor->count; i++)
        worker_start(supervisor->workers[i], clock_monotonic_ns());
    return supervisor;
}

static void recover(struct channel channel, void *context)
{
    const struct worker *worker = context;
    const struct driver_context driver_context = {
        .settings = worker->shared->settings,
        .demand = worker->shared->demand,
        .instance = worker->instance,
    };
    (void)channel;
    worker->driver->recover(&driver_context);
}

static void stop_worker(struct worker *worker, uint64_t asked_ns)
{
    struct child *child = &worker->child;
    const bool restores = worker->driver->recover != NULL;
    if (child->pid != 0) {
        const bool is_stuck = worker->is_late && worker->ask != ASK_NONE;
        if (is_stuck ||
            !child_await(child, asked_ns + (restores ? RESTORE_GRACE_NS : CLOSE_GRACE_NS))) {
            child_kill(child);
            child_await(child, clock_monotonic_ns() + CLOSE_GRACE_NS);
        }
        worker->is_dirty = child->pid != 0 || child->status != 0 || worker->explain_end;
    }
    child_close(child);
    struct error ignored;
    if (restores && worker->is_dirty && child_start(child, "recover", recover, worker, &ignored)) {
        child_await(child, clock_monotonic_ns() + RESTORE_GRACE_NS);
        child_kill(child);
        child_close(child);
    }
}

void supervisor_free(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->count; i++)
        child_hang_up(&supervisor->workers[i]->child);
    const uint64_t asked_ns = clock_monotonic_ns();
    for (size_t i = 0; i < supervisor->count; i++) {
        struct worker *worker = supervisor->workers[i];
        stop_worker(worker, asked_ns);
        if (worker->decoder != NULL)
            sample_decoder_free(worker->decoder);
        buffer_free(&worker->in);
        buffer_free(&worker->out);
        buffer_free(&worker->printed);
        free(worker);
    }
    free(supervisor);
}

void supervisor_configure(struct supervisor *supervisor)
{
    for (size_t i = 0; i < supervisor->count; i++) {
        struct worker *worker = supervisor->workers[i];
        if (worker_is_running(worker))
            worker_configure(worker);
        else if (worker->backoff_ns == 0 || worker->source->unlisted)
            worker->retry_ns = worker->probe_wait_ns = 0;
    }
}

void supervisor_ask(struct supervisor *supervisor, enum sample_ask ask, uint64_t elapsed_ns)
{
    const uint64_t now_ns = clock_monotonic_ns();
    supervisor->shared.elapsed_ns = elapsed_ns;
    for (size_t i = 0; i < supervisor->count; i++) {
        if (worker_is_running(supervisor->workers[i]))
            worker_ask(supervisor->workers[i], ask, now_ns);
    }
}

bool supervisor_is_waiting(const struct supervisor *supervisor, bool for_any)
{
    for (size_t i = 0; i < supervisor->count; i++) {
        const struct worker *worker = supervisor->workers[i];
        const bool is_punctual = !worker->is_late && worker->driver->period_ns == 0;
        if ((worker->ask != ASK_NONE && (for_any || is_punctual)) ||
            (worker->explain_end && (for_any || !worker->is_late)))
            return true;
    }
    return false;
}

void supervisor_close_round(struct supervisor *supervisor)
{
    const uint64_t now_ns = clock_monotonic_ns();
    for (size_t i = 0; i < supervisor->count; i++)
        worker_close_round(supervisor->workers[i], now_ns);
}

uint64_t supervisor_cpu_ns(const struct supervisor *supervisor)
{
    uint64_t sum_ns = 0;
    for (size_t i = 0; i < supervisor->count; i++) {
        const struct worker *worker = supervisor->workers[i];
        sum_ns += worker->ended_cpu_ns + clock_child_cpu_ns(worker->child.pid);
    }
    return sum_ns;
}

size_t supervisor_prepare(const struct supervisor *supervisor, struct pollfd *fds,
                          uint64_t *deadline_ns)
{
    for (size_t i = 0; i < supervisor->count; i++) {
        const struct worker *worker = supervisor->workers[i];
        const struct child *child = &worker->child;
        struct pollfd *own = &fds[FDS_PER_WORKER * i];
        own[REQUESTS] =
            (struct pollfd){worker->out.length > 0 ? child->channel.requests : -1, POLLOUT, 0};
        own[ANSWERS] = (struct pollfd){child->channel.answers, POLLIN, 0};
        own[OUTPUT] = (struct pollfd){worker_may_print(worker) ? child->output : -1, POLLIN, 0};
        if (worker_deadline(worker) < *deadline_ns)
            *deadline_ns = worker_deadline(worker);
    }
    return FDS_PER_WORKER * supervisor->count;
}

void supervisor_step(struct supervisor *supervisor, const struct pollfd *fds)
{
    const uint64_t now_ns = clock_monotonic_ns();
    for (size_t i = 0; i < supervisor->count; i++) {
        struct worker *worker = supervisor->workers[i];
        const struct pollfd *own = &fds[FDS_PER_WORKER * i];
        if (own[OUTPUT].revents != 0)
            worker_read_output(worker);
        if (own[REQUESTS].revents != 0)
            worker_flush(worker);
        /* Also when it seems overdue: hwtop itself may have been stopped since the wait ended. */
        if (own[ANSWERS].revents != 0 ||
            (worker_is_running(worker) && now_ns >= worker_deadline(worker)))
            worker_receive(worker, now_ns);
        worker_tend(worker, now_ns);
    }
}

void supervisor_call(struct supervisor *supervisor, const struct backend *backend,
                     const struct register_call *call)
{
    struct register_call *own = &supervisor->shared.call;
    const uint64_t number = own->number + 1;
    *own = *call;
    own->number = number;
    own->elapsed_ns = supervisor->shared.elapsed_ns;
    own->outcome = CALL_REFUSED;
    error_set(&own->error, "the %s source is not running", backend->name);
    for (size_t i = 0; i < supervisor->count; i++) {
        struct worker *worker = supervisor->workers[i];
        worker->has_call = false;
        if (worker->driver->registers == NULL ||
            !text_equal(worker->source->backend, backend->name))
            continue;
        error_set(&own->error, "%s", worker->source->reason);
        if (worker_is_running(worker)) {
            own->outcome = CALL_PENDING;
            worker_call(worker, clock_monotonic_ns());
        }
    }
}
