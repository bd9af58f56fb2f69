/* The rest of the node in a grid of panels, with room going to what it has and to its troubles. */
#include "base/bounds.h"
#include "base/text.h"
#include "views/job/parts.h"
#include "views/overview/areas.h"
#include "views/overview/excerpt.h"
#include "views/overview/parts.h"
#include "views/overview/trends.h"

enum {
    MOST_PARTS = 2,
    MOST_TRENDS = 3,
    MOST_WANTED = 12, /* lines, before the other rows get their graphs */
    MIN_PANEL_WIDTH = 54,
    MIN_PANEL_HEIGHT = 4,
    ROOMY_PANEL_HEIGHT = 13,
    GAP = 2,
};

/* A figure, or some columns of a table. */
struct part {
    const struct figure *figure;
    const char *table;
    const char *keys;
    const char *row; /* the only one to show; NULL for all */
};

struct panel {
    const char *title;
    const char *area;
    int least_lines; /* with its title; in fewer it would say too little */
    struct part parts[MOST_PARTS];
    struct trend_spec trends[MOST_TRENDS]; /* in the lines that the parts leave */
};

/* clang-format off */
static const struct panel panels[] = {
    {"CPUs", NULL, 3,
     {{.figure = &cpu_map_figure}, {.figure = &stalls_figure}},
     {{"CPU use", "numa_node", "cpu_pct", NULL}}},
    {"Job", "cpu", 7,
     {{.figure = &budget_figure},
      {.table = "job_process",
       .keys = "command rank cpu_pct queued_pct blocked_pct resident_bytes"}},
     {{0}}},
    {"Memory", "memory", 4,
     {{.table = "socket", .keys = "latency_ns bytes_per_s remote_pct of_peak_pct"},
      {.table = "numa_node", .keys = "mem_used_bytes mem_total_bytes mem_bar mem_cache_bytes"}},
     {{.area = "memory"}, {"Bandwidth", "socket", "bytes_per_s", NULL},
      {"Memory used", "numa_node", "mem_used_pct", NULL}}},
    {"GPUs", "gpu", 6,
     {{.table = "gpu", .keys = "util_pct temp_c power_w mem_used_bytes clock_hz throttle"}},
     {{.area = "gpu"}}},
    {"Network", "fabric", 6,
     {{.table = "port", .keys = "tx_bytes_per_s rx_bytes_per_s tx_pct rx_pct errors"},
      {.table = "ethernet", .row = "all",
       .keys = "tx_bytes_per_s rx_bytes_per_s tcp_retransmits_per_s"}},
     {{.area = "fabric"}, {"Ethernet received", "ethernet", "rx_bytes_per_s", NULL}}},
    {"Storage", "storage", 5,
     {{.table = "mount", .keys = "read_bytes_per_s write_bytes_per_s latency_ms ops_per_s"},
      {.table = "disk", .keys = "read_bytes_per_s write_bytes_per_s latency_ms busy_pct"}},
     {{.area = "storage"}}},
};
/* clang-format on */

struct grid {
    const struct panel *panels[COUNT_OF(panels)];
    int wanted[COUNT_OF(panels)]; /* by the parts of each, with its title */
    int count;
    int columns;
    int rows;
    int gap; /* between rows */
    int top;
    /* For a slow link: no graphs, and at the bottom, where passing findings move nothing. */
    bool is_still;
    int heights[COUNT_OF(panels)];
};

static struct excerpt excerpt_of(const struct scene *scene, const struct part *part)
{
    const struct table *table = scene_table(scene, part->table);
    const struct row *row = table_find(table, part->row);
    return (struct excerpt){table, part->keys, row, .is_alone = row != NULL};
}

static int part_height(const struct scene *scene, const struct part *part, int width, int room)
{
    if (room <= 0 || (part->figure == NULL && part->table == NULL))
        return 0;
    if (part->figure != NULL)
        return smaller(part->figure->height(scene, width, room), room);
    const struct excerpt excerpt = excerpt_of(scene, part);
    return room > 1 ? smaller(excerpt_height(&excerpt), room) : 0;
}

static int parts_height(const struct scene *scene, const struct panel *panel, int width, int room)
{
    int lines = 0;
    for (size_t i = 0; i < MOST_PARTS; i++)
        lines += part_height(scene, &panel->parts[i], width, room - lines);
    return lines;
}

static enum role role_of(const struct scene *scene, const struct panel *panel)
{
    const enum role role =
        panel->area != NULL ? area_role(scene->findings, panel->area) : ROLE_TITLE;
    return role == ROLE_WARNING || role == ROLE_CRITICAL ? role : ROLE_TITLE;
}

enum need {
    NEED_LEAST,
    NEED_PARTS,
    NEED_GRAPHS,
};

static int lines_of_row(const struct grid *grid, int row, enum need need)
{
    int lines = 0;
    for (int i = row * grid->columns; i < smaller((row + 1) * grid->columns, grid->count); i++)
        lines = larger(lines, need == NEED_LEAST
                                  ? smaller(grid->wanted[i], grid->panels[i]->least_lines)
                                  : grid->wanted[i]);
    return lines + (need == NEED_GRAPHS ? TREND_MAX_HEIGHT : 0);
}

/* Fewer panels that say something are better than all of them cut short. */
static bool is_crowded(const struct grid *grid, int room)
{
    for (int row = 0; row * grid->columns < grid->count; row++)
        room -= lines_of_row(grid, row, NEED_LEAST);
    return room < 0 && grid->count > grid->columns;
}

/* Panels keep their order. Where some must go, the last that are not in trouble do. */
static void drop_panels(struct grid *grid, const struct scene *scene, int room)
{
    for (int i = grid->count; i-- > 0 && is_crowded(grid, room);) {
        if (role_of(scene, grid->panels[i]) != ROLE_TITLE)
            continue;
        grid->count--;
        for (int j = i; j < grid->count; j++) {
            grid->panels[j] = grid->panels[j + 1];
            grid->wanted[j] = grid->wanted[j + 1];
        }
    }
    while (is_crowded(grid, room))
        grid->count--;
}

/* A row with fewer panels has wider ones. */
static int width_in_row(const struct grid *grid, int row, int width)
{
    return (width + GAP) / smaller(grid->columns, grid->count - row * grid->columns) - GAP;
}

/* Lines go to the rows in turn, and to one need after another. Returns those that are left. */
static int share_lines(struct grid *grid, int room)
{
    for (enum need need = NEED_LEAST; need <= (grid->is_still ? NEED_PARTS : NEED_GRAPHS); need++) {
        for (int lines = 0; room > 0 && lines <= MOST_WANTED + TREND_MAX_HEIGHT; lines++) {
            for (int row = 0; row < grid->rows && room > 0; row++) {
                if (grid->heights[row] == lines && lines < lines_of_row(grid, row, need)) {
                    grid->heights[row]++;
                    room--;
                }
            }
        }
    }
    return room;
}

static void plan(struct grid *grid, const struct scene *scene, int width, int room)
{
    *grid = (struct grid){.columns = smaller(larger((width + GAP) / (MIN_PANEL_WIDTH + GAP), 1), 3),
                          .is_still = settings_bool(scene->settings, "general.slow_link")};
    const int narrowest = (width + GAP) / grid->columns - GAP;
    for (size_t i = 0; i < COUNT_OF(panels); i++) {
        const int lines = parts_height(scene, &panels[i], narrowest, smaller(room, MOST_WANTED));
        if (lines == 0)
            continue;
        grid->wanted[grid->count] = 1 + lines;
        grid->panels[grid->count++] = &panels[i];
    }
    drop_panels(grid, scene, room);
    grid->rows = (grid->count + grid->columns - 1) / grid->columns;
    if (grid->rows > 0)
        grid->columns = (grid->count + grid->rows - 1) / grid->rows;
    grid->gap = !grid->is_still && grid->rows > 0 && room / grid->rows >= ROOMY_PANEL_HEIGHT;
    const int spare = share_lines(grid, room - grid->gap * (grid->rows - 1));
    grid->top = grid->is_still ? spare : 0;
}

static void draw_panel(const struct canvas *canvas, const struct scene *scene,
                       const struct panel *panel)
{
    const enum role role = role_of(scene, panel);
    canvas_fill(canvas, 0, 0, canvas->width, ROLE_DIM, 0x2500);
    canvas_printf(canvas, 1, 0, role, role != ROLE_TITLE ? " %s ! " : " %s ", panel->title);
    int y = 1;
    for (size_t i = 0; i < MOST_PARTS; i++) {
        const struct part *part = &panel->parts[i];
        const int lines = part_height(scene, part, canvas->width, canvas->height - y);
        const struct canvas window = canvas_window(canvas, 0, y, canvas->width, lines);
        if (lines > 0 && part->figure != NULL) {
            part->figure->draw(&window, scene);
        } else if (lines > 0) {
            const struct excerpt excerpt = excerpt_of(scene, part);
            excerpt_draw(&window, scene, &excerpt);
        }
        y += lines;
    }
    const struct canvas rest = canvas_window(canvas, 1, y, canvas->width, canvas->height);
    if (rest.height >= TREND_MIN_HEIGHT)
        trends_draw(&rest, scene, panel->trends, MOST_TRENDS);
}

static int height(const struct scene *scene, int width, int room)
{
    (void)scene;
    (void)width;
    return room >= MIN_PANEL_HEIGHT ? room : 0;
}

static void draw(const struct canvas *canvas, const struct scene *scene)
{
    struct grid grid;
    plan(&grid, scene, canvas->width, canvas->height);
    for (int i = 0, y = grid.top; i < grid.count; i++) {
        const int row = i / grid.columns;
        const int column = i % grid.columns;
        const int width = width_in_row(&grid, row, canvas->width);
        const struct canvas cell =
            canvas_window(canvas, column * (width + GAP), y, width, grid.heights[row]);
        draw_panel(&cell, scene, grid.panels[i]);
        y += column + 1 == grid.columns ? grid.heights[row] + grid.gap : 0;
    }
}

const struct figure panels_figure = {
    .height = height,
    .draw = draw,
    .help = "The panels show what this node has, with graphs where there is room. Each view has "
            "more, and its help explains the columns. Memory, network and storage counts "
            "include other jobs.",
};
