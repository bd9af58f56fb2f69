/* `gpu_field` and `gpu_browser`: the same rows, for few fields and for all. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "views/gpu/merge.h"
#include "views/gpu/parts.h"

enum {
    GPU,
    GPU_LABEL,
    FIELD_ID,
    NAME,
    VALUE,
    UNIT,
    PER_S,
    HISTORY,
    SOURCE,
    MEANING,
};

static const struct column columns[] = {
    [GPU] = GPU_ID_COLUMN,
    [GPU_LABEL] = GPU_LABEL_COLUMN,
    [FIELD_ID] = {.key = "field_id",
                  .heading = "ID",
                  .unit = UNIT_INDEX,
                  .help = "RDC's id for the field. hwtop's own start at 700000, and NVML's field N "
                          "is 800000 + N."},
    [NAME] = {.key = "name",
              .heading = "FIELD",
              .unit = UNIT_TEXT,
              .help = "RDC's name for the field where it has one.",
              .min_width = 24},
    [VALUE] = {.key = "value",
               .heading = "VALUE",
               .unit = UNIT_NUMBER,
               .help = "In `unit`: W, not RDC's microwatts. A field that hwtop does not know is as "
                       "its source gives it.",
               .history = 32},
    [UNIT] = {.key = "unit",
              .heading = "UNIT",
              .unit = UNIT_TEXT,
              .help = "The unit of the value; empty for a count, a text or an unknown field.",
              .style = COLUMN_DETAIL},
    [PER_S] = {.key = "per_s",
               .heading = "PER SECOND",
               .unit = UNIT_PER_S,
               .help = "For a running total, its rise per second.",
               .priority = 2},
    [HISTORY] = {.key = "history",
                 .heading = "HISTORY",
                 .unit = UNIT_NUMBER,
                 .help = "The value over time.",
                 .style = COLUMN_SPARKLINE,
                 .priority = 3,
                 .of = VALUE},
    [SOURCE] = {.key = "source",
                .heading = "SOURCE",
                .unit = UNIT_TEXT,
                .help = "The source that gave this value.",
                .priority = 1,
                .min_width = 8},
    [MEANING] = {.key = "meaning",
                 .heading = "MEANING",
                 .unit = UNIT_TEXT,
                 .help = "What the field measures.",
                 .style = COLUMN_SCREEN,
                 .priority = 4,
                 .min_width = 24},
};

static const char *name_of(const struct gpu_value *value, char spare[GPU_FIELD_NAME_SIZE])
{
    const char *given = value->field == NULL ? entity_text(value->entity, "name") : NULL;
    return given != NULL ? given : gpu_field_name(value->id, spare);
}

static enum unit rate_unit(enum unit unit)
{
    return unit == UNIT_BYTES ? UNIT_BYTES_PER_S : unit == UNIT_JOULES ? UNIT_WATTS : UNIT_PER_S;
}

/* ECC counts are not read at every tick, so their rise is not that of one interval. */
static bool has_rate(const struct gpu_field *field)
{
    return field != NULL && field->kind == GPU_COUNTER && strstr(field->name, "_ECC_") == NULL;
}

static void set_value(struct row *row, const struct gpu *gpu, const struct gpu_value *value)
{
    enum unit unit =
        value->field != NULL && value->field->kind != GPU_TEXT ? value->field->unit : UNIT_NUMBER;
    const char *text = value_text(value);
    struct reading number = value_number(value);
    if (text != NULL) {
        row_set_text(row, VALUE, text);
        unit = UNIT_TEXT;
    } else if (unit == UNIT_HEX && number.missing == NULL) {
        row_set_hex(row, VALUE, entity_word(value->entity, value->metric), 4);
    } else {
        row_set(row, VALUE, number);
    }
    row_set_unit(row, VALUE, unit);
    row_set_lasting_text(row, UNIT, unit_name(unit));

    if (has_rate(value->field)) {
        row_set(row, PER_S, gpu_rate(gpu, value->id));
        row_set_unit(row, PER_S, rate_unit(unit));
    } else {
        row_set_none(row, PER_S, "has no rate");
    }
}

static void add_row(struct table *table, const struct gpu *gpu, const struct gpu_value *value)
{
    char spare[GPU_FIELD_NAME_SIZE];
    char id[GPU_KEY_SIZE + sizeof "/4294967295"];
    *text_put_number(stpcpy(stpcpy(id, gpu->key), "/"), value->id) = '\0';
    struct row *row = table_row(table, id);
    row->alias = strrchr(row->id, '/') + 1;
    row->name =
        value->field != NULL ? value->field->name : table_keep(table, "%s", name_of(value, spare));
    row->in_job = gpu->in_job;
    row_set_text(row, GPU, gpu->key);
    row_set_text(row, GPU_LABEL, gpu->label);
    row_set_integer(row, FIELD_ID, value->id);
    row_set_lasting_text(row, NAME, row->name);
    set_value(row, gpu, value);
    row_set_text(row, SOURCE, value->source);
    row_set_lasting_text(row, MEANING,
                         value->field != NULL ? value->field->meaning : "Not in hwtop's catalogue");
    row_set_role(row, MEANING, ROLE_DIM);
}

static bool is_listed(const struct scene *scene, const struct gpu *gpu,
                      const struct gpu_value *value, bool any_watched)
{
    if (value->field != NULL && value->field->use == GPU_DEFAULT)
        return true;
    return any_watched && gpu_field_need(scene->demand, gpu->key, value->id,
                                         entity_text(value->entity, "name")) == GPU_NEED_WATCHED;
}

/* The lowest id above `after` that any GPU has. */
static bool next_id(const struct gpu_set *set, int64_t after, uint32_t *id)
{
    bool found = false;
    for (size_t i = 0; i < set->count; i++) {
        const struct gpu_value *value = gpu_value_after(&set->gpus[i], after);
        if (value != NULL && (!found || value->id < *id)) {
            *id = value->id;
            found = true;
        }
    }
    return found;
}

/* Field by field, so that the GPUs can be compared. */
static void build_rows(struct table *table, const struct scene *scene, bool all)
{
    const struct gpu_set *set = scene_gpus(scene);
    bool any_watched = gpu_fields_are_watched(scene->demand);
    uint32_t id = 0;
    for (int64_t after = -1; next_id(set, after, &id); after = id) {
        for (const struct gpu *gpu = set->gpus; gpu < END_OF(set->gpus, set->count); gpu++) {
            const struct gpu_value *value = gpu_value(gpu, id);
            if (value != NULL && (all || is_listed(scene, gpu, value, any_watched)))
                add_row(table, gpu, value);
        }
    }
    table->why_empty =
        set->count == 0 ? gpu_why_none(scene->model) : "no source gives any of these fields";
}

static void build_default(struct table *table, const struct scene *scene)
{
    build_rows(table, scene, false);
}

static void build_all(struct table *table, const struct scene *scene)
{
    build_rows(table, scene, true);
    table->caption = "/ searches by name. Space watches a field, and starts reading a slow one.";
}

/* A running total says little as a line; its rate does. */
static size_t watch_column_of(const struct row *row)
{
    const struct gpu_field *field = gpu_field_find(gpu_key_number(row->id));
    return has_rate(field) ? PER_S : VALUE;
}

const struct table_spec gpu_field_table = {
    .name = "gpu_field",
    .help = "The default fields of each GPU, and those that are watched.",
    .id_heading = "FIELD",
    .id_hidden = true,
    TABLE_COLUMNS(columns),
    .watch_column = VALUE,
    .build = build_default,
    .watch_column_of = watch_column_of,
};

const struct table_spec gpu_browser_table = {
    .name = "gpu_browser",
    .help = "Every field that some source offers. They are read while this table is shown, but for "
            "the slow ones.",
    .id_heading = "FIELD",
    .id_hidden = true,
    TABLE_COLUMNS(columns),
    .watch_column = VALUE,
    .is_long = true,
    .build = build_all,
    .watch_column_of = watch_column_of,
};
