/* The NICs over time, in the room that a tall window has to spare. */
#include "draw/charts.h"
#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"
#include "views/aries/aries.h"

enum {
    MOST_NICS = 4,
    LEAST_WIDTH = 100,
    LEAST_HEIGHT = 7,
    MOST_HEIGHT = 10,
    LINES_FOR_ROWS = 6, /* beyond the third of the screen that the table has anyway */
};

static int height(const struct scene *scene, int width, int room)
{
    room = smaller(room - LINES_FOR_ROWS, MOST_HEIGHT);
    return scene_table(scene, "nic")->count > 0 && width >= LEAST_WIDTH && room >= LEAST_HEIGHT
               ? room
               : 0;
}

static void draw_each_nic(const struct canvas *canvas, const struct scene *scene, const char *key,
                          struct time_chart chart)
{
    const struct table *nics = scene_table(scene, "nic");
    struct chart_line lines[MOST_NICS];
    chart.lines = lines;
    chart.line_count = smaller(nics->count, (size_t)MOST_NICS);
    for (size_t i = 0; i < chart.line_count; i++)
        lines[i] = (struct chart_line){row_history(nics->rows[i], key), nics->rows[i]->id,
                                       (enum role)(ROLE_SERIES_0 + i)};
    chart_over_time(canvas, &chart);
}

static struct time_chart new_chart(const struct scene *scene, const char *title, enum unit unit)
{
    return (struct time_chart){
        .title = title, .unit = unit, .step_s = ns_to_seconds(scene->model->interval_ns)};
}

static struct time_chart stall_chart(const struct scene *scene, const char *title)
{
    struct time_chart chart = new_chart(scene, title, UNIT_NUMBER);
    chart.threshold =
        reading_of(settings_number(scene->settings, "aries.congestion_stalls_per_flit"));
    chart.has_threshold = true;
    return chart;
}

static int own_height(const struct scene *scene, int width, int room)
{
    return own_nic_row(scene) != NULL ? height(scene, width, room) : 0;
}

static void draw_own(const struct canvas *canvas, const struct scene *scene)
{
    const struct row *nic = own_nic_row(scene);
    const struct chart_line lines[] = {
        {row_history(nic, "network_stalls_per_flit"), "network", ROLE_SERIES_0},
        {row_history(nic, "host_stalls_per_flit"), "host", ROLE_SERIES_1},
    };
    char title[64];
    text_format(title, sizeof title, "Stalls per flit of %s", nic->id);
    struct time_chart chart = stall_chart(scene, title);
    chart.lines = lines;
    chart.line_count = COUNT_OF(lines);
    /* One limit line must be true of both traces. */
    chart.has_threshold = chart.threshold.value ==
                          settings_number(scene->settings, "aries.back_pressure_stalls_per_flit");
    chart_over_time(canvas, &chart);
}

static void draw(const struct canvas *canvas, const struct scene *scene)
{
    const int half = canvas->width / 2;
    const struct canvas left = canvas_window(canvas, 0, 0, half - 1, canvas->height);
    const struct canvas right = canvas_window(canvas, half + 1, 0, half, canvas->height);
    draw_each_nic(&left, scene, "network_stalls_per_flit", stall_chart(scene, "Stalls per flit"));
    draw_each_nic(&right, scene, "tx_bytes_per_s", new_chart(scene, "Injected", UNIT_BYTES_PER_S));
}

const struct figure nic_stalls_figure = {
    .height = own_height,
    .draw = draw_own,
    .help = "The graph shows how long this node's NIC waits for the network, and for its host.",
};

const struct figure nic_charts_figure = {
    .height = height,
    .draw = draw,
    .help = "The graphs show how long each NIC waits for the network, and what it injects.",
};
