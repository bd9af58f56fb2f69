#include "backends/job/neighbours.h"

#include "backends/job/tasks.h"
#include "base/clock.h"
#include "base/text.h"
#include "os/os.h"

#define LOOK_PERIOD_NS (2 * NS_PER_S)

enum {
    /* A look reads every process, so it earns a far longer rest. */
    REST_FACTOR = 200,
    MAX_FOLLOWED = 512,
    BUSY_TICKS = 3,
};

enum {
    COMMAND,
    CPUS,
    CPU_TIME,
};

static const struct metric metrics[] = {
    [COMMAND] = {.key = "command", .kind = METRIC_TEXT, .constant = true},
    /* Where it last ran or, with several threads, where it may. */
    [CPUS] = {.key = "cpus", .kind = METRIC_TEXT, .constant = true},
    [CPU_TIME] = {.key = "cpu_time", .unit = "ms"},
};
static const struct entity_type neighbour_type = ENTITY_TYPE("job_neighbour", metrics);

static bool seems_busy(const struct resident *resident)
{
    const struct member *process = &resident->process;
    /* At first sight a sleeping main thread says nothing of the others. */
    const bool may_work = resident->is_new && process->threads > 1 &&
                          process->user_ticks + process->kernel_ticks >= BUSY_TICKS;
    return process->state == 'R' || resident->own_rise_ticks >= BUSY_TICKS || may_work;
}

static void look(struct census *census, const struct members *members, uint64_t now_ns)
{
    census_begin(census);
    census_see_all(census);
    if (census->fault != 0)
        return;
    census_sweep(census);
    for (struct resident *it = census->residents; it < END_OF(census->residents, census->count);
         it++)
        it->standing =
            members_find(members, it->process.pid) != NULL ? STANDING_STRANGER : STANDING_UNJUDGED;
    census_read(census, now_ns);
    for (struct resident *it = census->residents; it < END_OF(census->residents, census->count);
         it++) {
        const bool is_other = members_find(members, it->process.pid) == NULL &&
                              text_after(it->process.name, "hwtop") == NULL;
        it->busy_ns = is_other && seems_busy(it) ? now_ns : 0;
    }
}

static void follow(struct neighbours *neighbours, struct resident *neighbour, struct sample *sample)
{
    char key[16];
    struct member process;
    text_format(key, sizeof key, "%d", neighbour->process.pid);
    if (census_read_stat(key, &process) != 0 ||
        process.start_ticks != neighbour->process.start_ticks) {
        neighbour->busy_ns = 0;
        return;
    }
    struct entity *entity = sample_entity(sample, &neighbour_type, key);
    entity_set_text(entity, COMMAND, process.name);
    entity_set_u64(entity, CPU_TIME, ticks_to_ms(process.user_ticks + process.kernel_ticks));
    if (process.threads <= 1) {
        text_format(key, sizeof key, "%u", process.last_cpu);
        entity_set_text(entity, CPUS, key);
    } else if (entity->values[CPUS].missing != NULL) {
        task_publish_binding(entity, CPUS, process.pid, 0, &neighbours->text);
    }
}

void neighbours_sample(struct neighbours *neighbours, struct sample *sample,
                       const struct members *members, bool is_wanted)
{
    struct census *census = &neighbours->census;
    const uint64_t start_ns = os->monotonic_ns();
    if (is_wanted && start_ns >= neighbours->next_look_ns) {
        look(census, members, start_ns);
        const uint64_t rest_ns = (os->monotonic_ns() - start_ns) * REST_FACTOR;
        neighbours->next_look_ns = start_ns + (rest_ns > LOOK_PERIOD_NS ? rest_ns : LOOK_PERIOD_NS);
    }
    size_t followed = 0;
    /* They are followed for a while after the wait, which comes and goes. */
    const bool is_recent = start_ns < neighbours->next_look_ns + LOOK_PERIOD_NS;
    for (size_t i = 0; is_recent && i < census->count && followed < MAX_FOLLOWED; i++) {
        if (census->residents[i].busy_ns != 0) {
            follow(neighbours, &census->residents[i], sample);
            followed++;
        }
    }
    sample_sweep(sample, &neighbour_type);
}

void neighbours_free(struct neighbours *neighbours)
{
    census_free(&neighbours->census);
    buffer_free(&neighbours->text);
}
