/* The router as a picture: six rows of eight tiles, and a summary of each colour beside them. */
#include <math.h>

#include "base/bounds.h"
#include "base/text.h"
#include "draw/charts.h"
#include "views/aries/aries.h"

enum {
    LABEL_WIDTH = 2,
    NARROW_CELL = 6, /* a letter, four places and a gap */
    BARRED_CELL = 9,
    LONGEST_BAR = 10,
    WIDEST_CELL = 20,
    SUMMARY_WIDTH = 29,
    GRID_HEIGHT = TILE_ROWS + 1,
};

/* Where the hottest shade begins. The scales are fixed, so a shade means the same at any time. */
static const double HOTTEST_STALLS_PER_FLIT = 8;
static const double HOTTEST_BYTES_PER_S = 5.25e9;

/* A hundredth of a stall is noise, and would keep every cell flickering. The table has it. */
static const char *four_places(char out[UNIT_TEXT_SIZE], double value, bool is_traffic)
{
    value /= is_traffic ? 1e9 : 1;
    if (value >= 999500)
        text_copy(out, UNIT_TEXT_SIZE, ">1M");
    else if (value >= 9999.5)
        text_format(out, UNIT_TEXT_SIZE, "%.0fk", value / 1000);
    else
        text_format(out, UNIT_TEXT_SIZE, "%.*f", (is_traffic && value < 9.995) + (value < 99.95),
                    value);
    return out;
}

static double stall_heat(double stalls_per_flit)
{
    return fmin(log1p(stalls_per_flit) / log1p(HOTTEST_STALLS_PER_FLIT), 1);
}

static struct reading measure_of(const struct row *tile, bool is_traffic)
{
    return row_number(tile, is_traffic ? "bytes_per_s" : "stalls_per_flit");
}

static double heat_of(double value, bool is_traffic)
{
    return is_traffic ? fmin(value / HOTTEST_BYTES_PER_S, 1) : stall_heat(value);
}

/* The number gives the colour, and the other measure the length of the bar. */
static void draw_tile(const struct canvas *cell, const struct row *tile, bool by_traffic)
{
    const char *colour = row_text(tile, "colour");
    const char *link = row_text(tile, "link");
    bool is_degraded = text_equal(link, "degraded");
    canvas_put(cell, 0, 0, is_degraded ? ROLE_WARNING : tile_colour_role(colour),
               is_degraded ? '!' : tile_colour_letter(colour));

    const bool has_bar = cell->width >= BARRED_CELL;
    const int edge = has_bar ? NARROW_CELL : cell->width;
    struct reading reading = measure_of(tile, by_traffic);
    if (text_equal(link, "down")) {
        canvas_text_right(cell, edge, 0, ROLE_CRITICAL, "DOWN");
    } else if (text_equal(link, "off") || text_equal(link, "unused")) {
        canvas_text_right(cell, edge, 0, ROLE_DIM, "off");
    } else if (reading.missing) {
        canvas_text_right(cell, edge, 0, ROLE_DIM, "-");
    } else {
        const enum role heat = chart_heat(heat_of(reading.value, by_traffic));
        const struct reading other = measure_of(tile, !by_traffic);
        char text[UNIT_TEXT_SIZE];
        canvas_text_right(cell, edge, 0, heat, four_places(text, reading.value, by_traffic));
        if (has_bar && !other.missing)
            chart_bar(cell, edge + 1, 0, smaller(cell->width - edge - 1, LONGEST_BAR), heat,
                      heat_of(other.value, !by_traffic));
    }
}

static void draw_colour(const struct canvas *line, const struct row *row)
{
    struct reading bytes = row_number(row, "bytes_per_s");
    struct reading stalls = row_number(row, "stalls_per_flit");
    const enum role heat = stalls.missing ? ROLE_DIM : chart_heat(stall_heat(stalls.value));
    char text[UNIT_TEXT_SIZE];
    canvas_put(line, 0, 0, row->role, tile_colour_letter(row->id));
    canvas_text(line, 2, 0, row->role, row->id);
    canvas_text_right(line, 22, 0, heat,
                      bytes.missing ? "-" : UNIT_STRING(UNIT_BYTES_PER_S, bytes.value));
    canvas_text_right(line, SUMMARY_WIDTH, 0, heat,
                      stalls.missing ? "-" : four_places(text, stalls.value, false));
}

static void draw_summary(const struct canvas *canvas, const struct scene *scene)
{
    const struct table *colours = scene_table(scene, "tile_colour");
    if (canvas->width < SUMMARY_WIDTH || colours->count == 0)
        return;
    canvas_text(canvas, 0, 0, ROLE_DIM, "links");
    canvas_text_right(canvas, 22, 0, ROLE_DIM, "traffic");
    canvas_text_right(canvas, SUMMARY_WIDTH, 0, ROLE_DIM, "stall");
    for (size_t i = 0; i < colours->count; i++) {
        struct canvas line = canvas_window(canvas, 0, 1 + (int)i, SUMMARY_WIDTH, 1);
        draw_colour(&line, colours->rows[i]);
    }
    if (tile_colours_are_assumed(scene))
        canvas_text(canvas, 0, GRID_HEIGHT - 2, ROLE_DIM, "colours are assumed");
    canvas_text(canvas, 0, GRID_HEIGHT - 1, ROLE_DIM, "includes other jobs");
}

static int grid_width(int step)
{
    return LABEL_WIDTH + TILE_COLUMNS * step + 1;
}

static void draw_grid(const struct canvas *canvas, const struct scene *scene, int step,
                      bool by_traffic)
{
    const struct table *tiles = scene_table(scene, "tile");
    int cell_width = step - (step > NARROW_CELL + 1 ? 2 : 1);
    const char *router = entity_text(model_first(scene->model, "aries_router"), "name");
    int x = canvas_printf(canvas, 0, 0, ROLE_TITLE, "Tiles%s%s", router ? " of " : "",
                          router ? router : "");
    x = canvas_text(canvas, x, 0, ROLE_DIM, by_traffic ? ": incoming GB/s" : ": stalls per flit");
    if (cell_width >= BARRED_CELL)
        canvas_text(canvas, x, 0, ROLE_DIM,
                    by_traffic ? ", and stalls as a bar" : ", and incoming traffic as a bar");
    for (int y = 0; y < TILE_ROWS; y++) {
        canvas_printf(canvas, 0, y + 1, ROLE_DIM, "%d", y);
        for (int column = 0; column < TILE_COLUMNS; column++) {
            const char id[] = {(char)('0' + y), '_', (char)('0' + column), '\0'};
            const struct row *tile = table_find(tiles, id);
            struct canvas cell =
                canvas_window(canvas, LABEL_WIDTH + column * step, y + 1, cell_width, 1);
            draw_tile(&cell, tile, by_traffic);
            if (tile && tile == scene->selected)
                canvas_restyle(&cell, 0, 0, cell_width, ROLE_SELECTED);
        }
    }
}

static void draw(const struct canvas *canvas, const struct scene *scene)
{
    const int room = canvas->width - SUMMARY_WIDTH - grid_width(0);
    const int step = larger(smaller(room / TILE_COLUMNS, WIDEST_CELL), NARROW_CELL);
    const int x = grid_width(step);
    const struct canvas grid = canvas_window(canvas, 0, 0, x, GRID_HEIGHT);
    draw_grid(&grid, scene, step, settings_is(scene->settings, "aries.grid", "traffic"));
    struct canvas summary = canvas_window(canvas, x, 0, canvas->width - x, GRID_HEIGHT);
    draw_summary(&summary, scene);
}

static int height(const struct scene *scene, int width, int room)
{
    bool fits = room >= GRID_HEIGHT && width >= LABEL_WIDTH + TILE_COLUMNS * NARROW_CELL;
    return fits && scene_table(scene, "tile")->count > 0 ? GRID_HEIGHT : 0;
}

const struct figure tile_grid_figure = {
    .height = height,
    .draw = draw,
    .help =
        "The grid shows each tile's stalls per flit and its traffic, one as a number and, where "
        "there is room, the other as a bar. Columns 0 to 7 go from the left. The letter is the "
        "link's colour: Green, blacK, Blue or Processor, or ! for a link that has lost lanes.",
};
