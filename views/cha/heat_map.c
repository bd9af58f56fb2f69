/* Every CHA's occupancy at a glance, one cell each. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "draw/heat_map.h"
#include "views/cha/parts.h"
#include "views/cha/survey.h"

struct mapped {
    const struct survey *survey;
    const char *selected_id;
};

static double occupancy_of(const struct box *box)
{
    const struct reading occupancy = flow_occupancy(box->all, box->clock_hz);

    return occupancy.missing == NULL ? occupancy.value : (double)NAN;
}

double occupancy_scale(const struct survey *survey)
{
    double top = survey->hot_occupancy > 0 ? survey->hot_occupancy : 1;

    for (const struct box *box = survey->boxes; box < END_OF(survey->boxes, survey->count); box++) {
        top = fmax(top, occupancy_of(box));
        if (box->over_median.missing == NULL && box->over_median.value > 0)
            top = fmax(top, occupancy_of(box) / box->over_median.value * survey->hot_ratio);
    }
    return top;
}

static struct heat_cell cell_of(const void *context, size_t index)
{
    const struct mapped *mapped = context;
    const struct box *box = &mapped->survey->boxes[index];

    return (struct heat_cell){box->socket, box->number, occupancy_of(box),
                              text_equal(box->entity->key, mapped->selected_id)};
}

static void name_of(const void *context, size_t first, uint32_t place, char out[HEAT_NAME_SIZE])
{
    const struct mapped *mapped = context;

    text_format(out, HEAT_NAME_SIZE, "s%" PRIu32 ".%" PRIu32, mapped->survey->boxes[first].socket,
                place);
}

static struct heat_map map_of(struct mapped *mapped, const struct scene *scene)
{
    const struct survey *survey = survey_of(scene);

    *mapped = (struct mapped){survey, scene->selected != NULL ? scene->selected->id : ""};
    return (struct heat_map){
        .context = mapped,
        .count = survey->kind == BOX_CHA ? survey->count : 0,
        .cell = cell_of,
        .name = name_of,
        .name_width = sizeof "s0.126" - 1,
        .title = "Occupancy",
        .top = occupancy_scale(survey),
        .unit = UNIT_NUMBER,
        .measure = "entries per CHA",
        .remark = survey->tiered ? "the two tiers by turns" : NULL,
    };
}

static int height(const struct scene *scene, int width, int room)
{
    struct mapped mapped;
    const struct heat_map map = map_of(&mapped, scene);

    return heat_map_height(&map, width, room);
}

static void draw(const struct canvas *canvas, const struct scene *scene)
{
    struct mapped mapped;
    const struct heat_map map = map_of(&mapped, scene);

    heat_map_draw(canvas, &map);
}

const struct figure heat_map_figure = {
    .height = height,
    .draw = draw,
    .help = "The heat map has a cell for each CHA, from the one named at the left. Height and "
            "colour show its occupancy; x marks one that was not measured.",
};
