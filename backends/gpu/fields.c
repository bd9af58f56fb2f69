#include "backends/gpu/fields.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

static int compare_id(const void *id, const void *field)
{
    uint32_t a = *(const uint32_t *)id;
    uint32_t b = ((const struct gpu_field *)field)->id;
    return (a > b) - (a < b);
}

const struct gpu_field *gpu_field_find(uint32_t id)
{
    /* Each value that is published asks several times in a row. */
    static const struct gpu_field *last;
    if (last == NULL || last->id != id)
        last = bsearch(&id, gpu_fields, gpu_field_count, sizeof gpu_fields[0], compare_id);
    return last;
}

const struct gpu_field *gpu_field_named(const char *name)
{
    for (size_t i = 0; i < gpu_field_count; i++)
        if (text_equal(gpu_fields[i].name, name))
            return &gpu_fields[i];
    return NULL;
}

const char *gpu_field_name(uint32_t id, char spare[GPU_FIELD_NAME_SIZE])
{
    const struct gpu_field *field = gpu_field_find(id);
    if (field != NULL)
        return field->name;
    if (id >= GPU_FI_NVML && id < GPU_FI_NVML_END)
        text_format(spare, GPU_FIELD_NAME_SIZE, "NVML_FI_%" PRIu32, id - GPU_FI_NVML);
    else
        text_format(spare, GPU_FIELD_NAME_SIZE, "FIELD_%" PRIu32, id);
    return spare;
}

uint32_t gpu_field_adopt(uint32_t their_id, const char *their_name)
{
    if (their_name == NULL)
        return their_id;
    const struct gpu_field *same = gpu_field_named(their_name);
    if (same != NULL)
        return same->id;
    return gpu_field_find(their_id) != NULL ? GPU_FI_MOVED + their_id : their_id;
}

bool gpu_fields_are_watched(const struct demand *demand)
{
    return demand_has(demand, WANT_WATCHED, "gpu_field") ||
           demand_has(demand, WANT_WATCHED, "gpu_browser");
}

static bool is_watched_as(const struct demand *demand, const char *text)
{
    return demand_matches(demand, WANT_WATCHED, "gpu_field", text) ||
           demand_matches(demand, WANT_WATCHED, "gpu_browser", text);
}

static bool is_watched(const struct demand *demand, const char *gpu, uint32_t id, const char *name)
{
    if (!gpu_fields_are_watched(demand))
        return false;

    char number[16];
    char row[64];
    char spare[GPU_FIELD_NAME_SIZE];
    text_format(number, sizeof number, "%" PRIu32, id);
    text_format(row, sizeof row, "%s/%s", gpu, number);
    return is_watched_as(demand, number) || is_watched_as(demand, row) ||
           is_watched_as(demand, gpu_field_name(id, spare)) ||
           (name != NULL && is_watched_as(demand, name));
}

static bool is_xgmi_link(uint32_t id)
{
    return id >= GPU_FI_XGMI_READ && id < GPU_FI_XGMI_READ_TOTAL;
}

enum gpu_need gpu_field_need(const struct demand *demand, const char *gpu, uint32_t id,
                             const char *name)
{
    if (is_watched(demand, gpu, id, name))
        return GPU_NEED_WATCHED;

    const struct gpu_field *field = gpu_field_find(id);
    enum gpu_field_use use = field != NULL ? field->use : GPU_WHEN_ASKED;
    if (use == GPU_DEFAULT || use == GPU_SUMMARY)
        return GPU_NEED_READ;
    if (use == GPU_COLUMN && (demand_has(demand, WANT_SHOWN | WANT_WATCHED, "gpu") ||
                              demand_has(demand, WANT_SHOWN | WANT_WATCHED, "gpu_partition")))
        return GPU_NEED_READ;
    if (is_xgmi_link(id) && demand_has(demand, WANT_SHOWN | WANT_WATCHED, "gpu_link"))
        return GPU_NEED_READ;
    if (!demand_has(demand, WANT_SHOWN, "gpu_browser"))
        return GPU_NEED_NONE;
    return use == GPU_WHEN_ASKED ? GPU_NEED_LISTED : GPU_NEED_READ;
}
