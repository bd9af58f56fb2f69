#include "model/model.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/trend.h"

const char *source_state_name(enum source_state state)
{
    static const char *const names[] = {
        [SOURCE_OK] = "ok",       [SOURCE_ABSENT] = "absent", [SOURCE_DENIED] = "denied",
        [SOURCE_STALE] = "stale", [SOURCE_FAILED] = "failed",
    };
    return (size_t)state < COUNT_OF(names) ? names[state] : "failed";
}

struct source *model_add_source(struct model *model, const char *name, const char *backend)
{
    if (model->source_count == MODEL_MAX_SOURCES)
        return NULL;
    struct source *source = xcalloc(1, sizeof *source);
    text_copy(source->name, sizeof source->name, name);
    text_copy(source->backend, sizeof source->backend, backend);
    source->sample.source = source;
    source->position = model->source_count;
    model->sources[model->source_count++] = source;
    return source;
}

struct source *model_source(const struct model *model, const char *name)
{
    for (size_t i = 0; i < model->source_count; i++) {
        if (text_equal(model->sources[i]->name, name))
            return model->sources[i];
    }
    return NULL;
}

void model_free(struct model *model)
{
    for (size_t i = 0; i < model->source_count; i++) {
        sample_clear(&model->sources[i]->sample);
        free(model->sources[i]);
    }
    event_log_free(&model->events);
    *model = (struct model){0};
}

struct counter {
    struct trend *trend;
    const struct metric *metric;
    const struct value *value;
    const struct entity *entity;
    uint32_t epoch;
};

typedef void counter_fn(const struct counter *counter, void *context);

/* Inlined, so that `visit` is too: a tick calls it thousands of times. */
#define VISITOR static inline __attribute__((always_inline))

VISITOR void visit_entity(struct entity *entity, uint32_t generation, counter_fn *visit,
                          void *context)
{
    const struct entity_list *list = entity->list;
    const struct entity_type *type = list->type;
    if (entity->trends == NULL) {
        entity->trends = xcalloc(list->counter_count, sizeof *entity->trends);
        for (size_t i = 0; i < list->counter_count; i++)
            entity->trends[i].missing = MISSING_WARMING_UP;
    }
    for (size_t i = 0; i < type->metric_count; i++) {
        if (type->metrics[i].kind != METRIC_COUNTER)
            continue;
        const struct counter counter = {
            .trend = &entity->trends[list->places[i].trend],
            .metric = &type->metrics[i],
            .value = &entity->values[i],
            .entity = entity,
            .epoch = entity->epoch + (generation << 20),
        };
        visit(&counter, context);
    }
}

VISITOR void visit_counters(const struct source *source, counter_fn *visit, void *context)
{
    for (size_t i = 0; i < source->sample.list_count; i++) {
        const struct entity_list *list = source->sample.lists[i];
        for (size_t j = 0; list->counter_count > 0 && j < list->count; j++)
            visit_entity(list->entities[j], source->generation, visit, context);
    }
}

struct resets {
    size_t count;
    struct counter first;
};

static void advance_counter(const struct counter *counter, void *context)
{
    struct resets *resets = context;
    trend_advance(counter->trend, counter->metric, counter->value, counter->entity->read_ns,
                  counter->epoch);
    if (counter->trend->missing == MISSING_RESET && resets->count++ == 0)
        resets->first = *counter;
}

/* One line for all of a source's resets: clearing a bank zeroes a hundred counters at once. */
static void log_resets(struct model *model, const struct source *source,
                       const struct resets *resets)
{
    char others[48] = "";
    if (resets->count > 1)
        text_format(others, sizeof others, ", with %zu more", resets->count - 1);
    event_add(&model->events, model->wall_ns, EVENT_RESET, SEVERITY_WARNING, source->name,
              resets->first.entity->key, "counter reset: %s fell%s", resets->first.metric->key,
              others);
}

void model_advance(struct model *model, uint64_t wall_ns, uint64_t elapsed_ns)
{
    const bool follows = model->round > 0 && elapsed_ns > model->elapsed_ns;
    model->interval_ns = follows ? elapsed_ns - model->elapsed_ns : 0;
    model->elapsed_ns = elapsed_ns;
    model->wall_ns = wall_ns;
    model->round++;
    for (size_t i = 0; i < model->source_count; i++) {
        struct source *source = model->sources[i];
        if (!source->fresh)
            continue;
        source->fresh = false;
        struct resets resets = {0};
        visit_counters(source, advance_counter, &resets);
        if (resets.count > 0)
            log_resets(model, source, &resets);
    }
}

static void prime_counter(const struct counter *counter, void *context)
{
    (void)context;
    if (counter->trend->has_previous && counter->trend->epoch == counter->epoch)
        return;
    counter->trend->missing = MISSING_WARMING_UP;
    trend_start(counter->trend, counter->metric, counter->value, counter->entity->read_ns,
                counter->epoch);
}

void model_prime(struct source *source)
{
    visit_counters(source, prime_counter, NULL);
}

bool model_has_taken(const struct source *source)
{
    for (size_t i = 0; i < source->sample.list_count; i++) {
        const struct entity_list *list = source->sample.lists[i];
        const struct entity *entity = list->count > 0 ? list->entities[0] : NULL;
        if (entity != NULL && list->counter_count > 0)
            return entity->trends != NULL && entity->trends[0].previous_ns == entity->read_ns;
    }
    return true;
}

static void forget_counter(const struct counter *counter, void *context)
{
    (void)context;
    *counter->trend = (struct trend){.missing = MISSING_WARMING_UP};
}

void model_forget(struct model *model)
{
    for (size_t i = 0; i < model->source_count; i++)
        visit_counters(model->sources[i], forget_counter, NULL);
}

static void zero_rise(const struct counter *counter, void *context)
{
    (void)context;
    counter->trend->rise = 0;
    counter->trend->has_previous &= !counter->trend->spans_gap;
}

void model_set_baseline(struct model *model)
{
    model->baseline_wall_ns = model->wall_ns;
    for (size_t i = 0; i < model->source_count; i++)
        visit_counters(model->sources[i], zero_rise, NULL);
}

bool source_belongs_to(const struct source *source, const char *backend)
{
    const char *rest = text_after(source->backend, backend);
    return rest != NULL && (*rest == '\0' || *rest == '_');
}

const char *model_why_empty(const struct model *model, const char *backend)
{
    static const int telling[] = {
        [SOURCE_OK] = 0,     [SOURCE_ABSENT] = 1, [SOURCE_STALE] = 2,
        [SOURCE_FAILED] = 3, [SOURCE_DENIED] = 4,
    };
    const struct source *best = NULL;
    for (size_t i = 0; i < model->source_count; i++) {
        const struct source *source = model->sources[i];
        if (source_belongs_to(source, backend) && !source->unlisted &&
            telling[source->state] > (best != NULL ? telling[best->state] : 0))
            best = source;
    }
    return best != NULL ? best->reason : NULL;
}

/* A tick asks thousands of times, and most sources have no type that even starts alike. */
static inline const struct entity_list *list_in(const struct source *source, const char *type)
{
    const struct sample *sample = &source->sample;
    return (sample->initials & initial_of(type)) != 0 ? sample_find_list(sample, type) : NULL;
}

const struct entity *model_find(const struct model *model, const char *type, const char *key)
{
    for (size_t i = 0; i < model->source_count; i++) {
        const struct entity_list *list = list_in(model->sources[i], type);
        const struct entity *entity = list != NULL ? map_get(&list->by_key, key) : NULL;
        if (entity != NULL)
            return entity;
    }
    return NULL;
}

static const struct entity *first_from(const struct model *model, size_t source, const char *type)
{
    for (; source < model->source_count; source++) {
        const struct entity_list *list = list_in(model->sources[source], type);
        if (list != NULL && list->count > 0)
            return list->entities[0];
    }
    return NULL;
}

const struct entity *model_first(const struct model *model, const char *type)
{
    return first_from(model, 0, type);
}

const struct entity *model_next(const struct model *model, const struct entity *entity)
{
    const struct entity_list *list = entity->list;
    if (entity->position + 1 < list->count)
        return list->entities[entity->position + 1];
    return first_from(model, list->sample->source->position + 1, list->type->name);
}

const struct source *entity_source(const struct entity *entity)
{
    return entity->list->sample->source;
}

const char *model_job(const struct model *model)
{
    const struct entity *job = model_first(model, "job");
    /* The user's own busy processes only stand in for one. */
    return job != NULL && !text_equal(job->key, "own") ? job->key : NULL;
}
