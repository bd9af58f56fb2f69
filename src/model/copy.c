#include "model/copy.h"

#include <string.h>

#include "base/text.h"
#include "model/trend.h"

/* A decoded type goes when its worker restarts. */
struct copied_type {
    struct entity_type type;
    struct metric metrics[];
};

static struct entity_list *copy_list(struct sample *sample, const struct entity_type *type)
{
    struct copied_type *copy =
        xcalloc(1, sizeof *copy + type->metric_count * sizeof *copy->metrics);
    copy->type = (struct entity_type){text_intern(type->name), copy->metrics, type->metric_count};
    for (size_t i = 0; i < type->metric_count; i++) {
        const struct metric *metric = &type->metrics[i];
        copy->metrics[i] = *metric;
        copy->metrics[i].key = text_intern(metric->key);
        copy->metrics[i].unit = metric->unit != NULL ? text_intern(metric->unit) : NULL;
    }
    struct entity_list *list = sample_list(sample, &copy->type);
    list->owned_type = copy;
    return list;
}

static void copy_entity(struct entity_list *list, const struct entity *entity)
{
    struct entity *copy = sample_entity(list->sample, list->type, entity->key);
    copy->serial = entity->serial;
    copy->read_ns = entity->read_ns;
    copy->epoch = entity->epoch;
    for (size_t i = 0; i < list->type->metric_count; i++) {
        const struct value *value = &entity->values[i];
        if (!metric_has_bytes(list->type->metrics[i].kind))
            copy->values[i].bits = value->bits;
        else if (value->bytes != NULL)
            entity_set_bytes(copy, i, value->bytes, value_length(value));
        copy->values[i].missing = value->missing;
    }
    copy->revision = entity->revision;
    if (entity->trends != NULL) {
        copy->trends = xcalloc(list->counter_count, sizeof *copy->trends);
        memcpy(copy->trends, entity->trends, list->counter_count * sizeof *copy->trends);
    }
}

static struct source *copy_source(const struct source *source)
{
    struct source *copy = xcalloc(1, sizeof *copy);
    *copy = *source;
    copy->sample = (struct sample){.read_ns = source->sample.read_ns, .source = copy};
    for (size_t i = 0; i < source->sample.list_count; i++) {
        const struct entity_list *from = source->sample.lists[i];
        struct entity_list *list = copy_list(&copy->sample, from->type);
        for (size_t j = 0; j < from->count; j++)
            copy_entity(list, from->entities[j]);
    }
    return copy;
}

static void copy_events(struct event_log *copy, const struct event_log *log)
{
    *copy =
        (struct event_log){.count = log->count > EVENT_LOG_SIZE ? log->count - EVENT_LOG_SIZE : 0};
    while (copy->count < log->count) {
        const struct event *event = event_get(log, copy->count + 1);
        event_add(copy, event->wall_ns, event->kind, event->severity, event->source, event->subject,
                  "%s", event->text);
    }
}

void model_copy(struct model *copy, const struct model *model)
{
    *copy = *model;
    for (size_t i = 0; i < model->source_count; i++)
        copy->sources[i] = copy_source(model->sources[i]);
    copy_events(&copy->events, &model->events);
}
