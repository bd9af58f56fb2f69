/* Charts with axes, drawn in Braille: two dots across and four down in each cell. */
#include <math.h>
#include <stdlib.h>

#include "base/bounds.h"
#include "base/text.h"
#include "draw/axis.h"
#include "draw/charts.h"

enum {
    BRAILLE = 0x2800,
    MIN_WIDTH = 24,
    AXIS_WIDTH = 11,
    PERCENT_AXIS_WIDTH = 6,
    TIME_LABEL_SPACING = 16,
    FEW_LINES = 3,         /* such a plot has no dot to spare for the place of its labels */
    LEAST_NOISE_DOTS = 20, /* on a lower plot, one dot is too much to call noise */
    EXACT_LABEL_LINES = 7, /* up to here, a label that is half a line off would mislead */
    DASH_CELLS = 6,
    SPAN_STEP = 30 /* samples */
};

/* The inside of the axes. */
struct plot {
    struct canvas area;
    struct axis up;
    bool has_bottom;
    int left;       /* of the area, on the chart's canvas */
    size_t span;    /* of a chart over time: the age of the sample at the left edge */
    size_t per_dot; /* samples, once there are as many as dots; else 0 */
    size_t lead;    /* the samples that its newest cell still has room for */
    const struct chart_line *lines;
    size_t line_count;
};

struct range {
    double least;
    double most;
};

#define EMPTY_RANGE ((struct range){HUGE_VAL, -HUGE_VAL})

static void widen(struct range *range, double value)
{
    range->least = value < range->least ? value : range->least;
    range->most = value > range->most ? value : range->most;
}

static struct axis axis_for(struct range range, enum unit unit)
{
    return range.least <= range.most ? axis_around(range.least, range.most, unit)
                                     : axis_around(0, 0, unit);
}

static bool is_braille(const struct glyph *glyph)
{
    return (glyph->character & ~0xFFU) == BRAILLE;
}

/* Lines that run through the same cells take turns, in dashes. The first has every other one. */
static bool has_turn(const struct plot *plot, int x, uint32_t role)
{
    const size_t dash = (size_t)(plot->area.width - 1 - x) / DASH_CELLS;
    return plot->line_count > 1 && dash % 2 == 1 &&
           plot->lines[1 + dash / 2 % (plot->line_count - 1)].role == role;
}

/* A cell has one colour, so it never keeps the dots of a line of another. */
static void set_dot(const struct plot *plot, int x, int y, enum role role)
{
    const struct canvas *area = &plot->area;
    static const uint32_t dots[4][2] = {{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}};
    const struct glyph *glyph = x >= 0 && y >= 0 ? canvas_at(area, x / 2, y / 4) : NULL;
    if (glyph == NULL ||
        (is_braille(glyph) && glyph->role != role && has_turn(plot, x / 2, glyph->role)))
        return;
    const uint32_t before = is_braille(glyph) && glyph->role == role ? glyph->character : BRAILLE;
    canvas_put(area, x / 2, y / 4, role, before | dots[y % 4][x % 2]);
}

/* Labels stand in the middle of their lines. The lowest line of a plot on a bottom axis also holds
 * the values that would lie on the axis itself. */
static int dot_y(const struct plot *plot, double value)
{
    const int height = plot->area.height;
    if (height <= FEW_LINES)
        return height * 4 - 1 - axis_place(plot->up, value, height * 4);
    const int halves = axis_place(plot->up, value, (height - !plot->has_bottom) * 8 + 1);
    const int up = !plot->has_bottom ? (halves + 4) / 2
                   : halves >= 8     ? (halves - 4) / 2
                                     : halves / 4;
    return height * 4 - 1 - up;
}

/* The left axis with its labels. The lowest stands on the bottom axis, where there is one. */
static void draw_frame(const struct canvas *canvas, struct plot *plot, enum unit unit)
{
    const struct axis up = plot->up;
    const int left = plot->left;
    const int height = canvas->height - plot->has_bottom;
    int labels = up.steps;
    while (labels > 1 &&
           (up.steps % labels != 0 || labels * 2 >= canvas->height ||
            (canvas->height <= EXACT_LABEL_LINES && (canvas->height - 1) % labels != 0)))
        labels--;
    for (int y = 0; y < height; y++)
        canvas_put(canvas, left - 1, y, ROLE_DIM, 0x2502);
    for (int i = 0; i <= labels; i++) {
        const double value = up.high - (up.high - up.low) * i / labels;
        const int y = ((canvas->height - 1) * i * 2 + labels - 1) / (2 * labels);
        canvas_text_right(canvas, left - 1, y, ROLE_DIM, UNIT_STRING(unit, value));
        canvas_text(canvas, left - 1, y, ROLE_DIM, y < height ? "┤" : "┴");
    }
    canvas_fill(canvas, left, height, canvas->width - left, ROLE_DIM, 0x2500);
    plot->area = canvas_window(canvas, left, 0, canvas->width, height);
}

/* Each role has a shape of its own, repeated on its newest point, for screens without colour. */
static const char *marker_of(enum role role)
{
    static const char *const markers[] = {"●", "■", "▲", "×"};
    if (role >= ROLE_SERIES_0 && role <= ROLE_SERIES_3)
        return markers[role - ROLE_SERIES_0];
    if (role == ROLE_GOOD)
        return "■";
    return role == ROLE_WARNING || role == ROLE_CRITICAL ? "◆" : "○";
}

/* Beside the markers of other lines that end on the same row. */
static void draw_marker(const struct canvas *area, int x, int y, enum role role)
{
    const struct glyph *glyph;
    while ((glyph = canvas_at(area, x, y)) != NULL && glyph->role != role &&
           glyph->role != ROLE_LIMIT && glyph->character != ' ' && !is_braille(glyph))
        x--;
    canvas_text(area, x, y, role, marker_of(role));
}

/* Only the label is ever cut, since the value is a number. */
static int draw_entry(const struct canvas *line, int x, enum role role, const char *marker,
                      const char *label, const char *value)
{
    const int room = line->width - x - 2 - (value[0] != '\0' ? text_width(value) + 1 : 0);
    if (label == NULL || room < smaller(text_width(label), 4))
        return x;
    x = canvas_text(line, x, 0, role, marker);
    x = canvas_text_cut(line, x + 1, 0, room, role, label);
    return (value[0] != '\0' ? canvas_text(line, x + 1, 0, ROLE_TEXT, value) : x) + 2;
}

static double smoothed_at(const struct history *history, size_t age, size_t smoothing)
{
    double sum = history_at(history, age);
    double count = 1;
    if (smoothing <= 1)
        return sum;
    for (size_t i = 1; i < smoothing && !isnan(history_at(history, age + i)); i++) {
        sum += history_at(history, age + i);
        count++;
    }
    return sum / count;
}

static int dots_across(int area_width)
{
    return area_width * 2 - 3;
}

static int dot_x(const struct plot *plot, double age)
{
    const int right = dots_across(plot->area.width);
    return right - (int)(age * right / (double)plot->span + 0.5);
}

/* A full plot scrolls by whole cells, so that between two steps only its newest cell changes. */
static int sample_x(const struct plot *plot, size_t age)
{
    if (plot->per_dot == 0)
        return dot_x(plot, (double)age);
    return dots_across(plot->area.width) - (int)((age + plot->lead) / plot->per_dot);
}

static void draw_segment(const struct plot *plot, int x, int y, int to_x, int to_y, enum role role)
{
    const int steps = larger(abs(to_x - x), abs(to_y - y));
    for (int i = 1; i < steps; i++)
        set_dot(plot, (2 * (x * (steps - i) + to_x * i) + steps) / (2 * steps),
                (2 * (y * (steps - i) + to_y * i) + steps) / (2 * steps), role);
}

/* Noise of a single dot is drawn flat: it tells nothing, and would have to be sent at every tick.
 */
static void draw_line(const struct plot *plot, const struct chart_line *line, size_t smoothing)
{
    const size_t count =
        line->history != NULL ? smaller(plot->span + 1, (size_t)line->history->count) : 0;
    const double noise =
        (plot->up.high - plot->up.low) / larger(plot->area.height * 4, LEAST_NOISE_DOTS);
    double held = (double)NAN;
    int last_x = 0;
    int last_y = -1;
    for (size_t age = count; age-- > 0;) {
        const double value = smoothed_at(line->history, age, smoothing);
        const int x = sample_x(plot, age);
        int y = last_y;
        if (!(fabs(value - held) <= noise)) {
            held = value;
            y = isnan(value) ? -1 : dot_y(plot, value);
        }
        if (x == last_x && y == last_y)
            continue;
        set_dot(plot, x, y, line->role);
        if (y >= 0 && last_y >= 0)
            draw_segment(plot, x, y, last_x, last_y, line->role);
        last_x = x;
        last_y = y;
    }
}

static size_t span_wanted(const struct history *history)
{
    if (history == NULL || history->capacity < 2)
        return 1;
    const size_t count = history->count > 0 ? history->count : 1;
    const size_t step = count > 2 * (size_t)SPAN_STEP ? SPAN_STEP : SPAN_STEP / 3;
    return smaller((count + step - 1) / step * step, (size_t)history->capacity - 1);
}

size_t chart_span(int width, const struct history *history)
{
    return smaller(span_wanted(history), (size_t)larger(dots_across(width - AXIS_WIDTH), 1));
}

/* A long history on a narrow plot has several samples to a dot. */
static void fit_time(struct plot *plot, const struct time_chart *chart, int area_width)
{
    const size_t dots = (size_t)dots_across(area_width);
    plot->span = chart->span;
    if (chart->span > 0)
        return;
    const struct history *longest = NULL;
    for (size_t i = 0; i < chart->line_count; i++) {
        if (span_wanted(chart->lines[i].history) > span_wanted(longest))
            longest = chart->lines[i].history;
    }
    plot->span = span_wanted(longest);
    if (longest == NULL || plot->span < dots)
        return;
    plot->per_dot = plot->span / dots;
    plot->span = plot->per_dot * dots;
    plot->lead = (2 * plot->per_dot - longest->next % (2 * plot->per_dot)) % (2 * plot->per_dot);
}

/* To two figures, or the labels would tremble with the clock. */
static double steady_step_s(double step_s)
{
    double scale = 1;
    while (step_s * scale < 9.95)
        scale *= 10;
    return round(step_s * scale) / scale;
}

static void draw_times(const struct canvas *canvas, const struct plot *plot, double step_s)
{
    const int y = plot->area.height;
    canvas_text_right(canvas, canvas->width, y, ROLE_DIM, " now");
    if (!(step_s > 0))
        return;
    step_s = steady_step_s(step_s);
    const double span_s = step_s * (double)plot->span;
    const int spacing = smaller(TIME_LABEL_SPACING, plot->area.width / 2);
    const double every_s = axis_round_time_s(span_s * spacing / plot->area.width);
    for (int i = 1; i * every_s <= span_s; i++) {
        char label[UNIT_TEXT_SIZE];
        axis_time_label(label, sizeof label, i * every_s);
        const int x = dot_x(plot, i * every_s / step_s) / 2 - text_width(label) / 2 - 1;
        canvas_printf(canvas, plot->left + larger(x, 0), y, ROLE_DIM, " %s ", label);
    }
}

static bool has_threshold(const struct time_chart *chart)
{
    return chart->has_threshold && chart->threshold.missing == NULL;
}

static void draw_time_legend(const struct canvas *line, int x, const struct time_chart *chart)
{
    for (size_t i = 0; i < chart->line_count; i++) {
        const struct chart_line *entry = &chart->lines[i];
        const double value = smoothed_at(entry->history, chart->cursor_age, chart->smoothing);
        x = draw_entry(line, x, entry->role, marker_of(entry->role), entry->label,
                       chart->has_cursor ? UNIT_STRING(chart->unit, value) : "");
    }
    if (has_threshold(chart))
        draw_entry(line, x, ROLE_LIMIT, "┄", "limit",
                   UNIT_STRING(chart->unit, chart->threshold.value));
}

/* Draws the title and the legend, and returns what is left for the axes. */
static struct canvas draw_words(const struct canvas *canvas, const struct time_chart *chart,
                                int left)
{
    bool has_legend = false;
    for (size_t i = 0; i < chart->line_count; i++)
        has_legend |= chart->lines[i].label != NULL;
    if (chart->title != NULL) {
        const int x = canvas_text_cut(canvas, 0, 0, canvas->width, ROLE_TITLE, chart->title);
        draw_time_legend(canvas, x + 2, chart);
        return canvas_window(canvas, 0, 1, canvas->width, canvas->height);
    }
    const struct canvas last = canvas_window(canvas, 0, canvas->height - 1, canvas->width, 1);
    if (has_legend)
        draw_time_legend(&last, left, chart);
    return canvas_window(canvas, 0, 0, canvas->width, canvas->height - has_legend);
}

static void draw_cursor(const struct plot *plot, size_t age)
{
    const int x = dot_x(plot, (double)age) / 2;
    for (int y = 0; y < plot->area.height; y++) {
        const struct glyph *glyph = canvas_at(&plot->area, x, y);
        if (glyph != NULL && !is_braille(glyph))
            canvas_put(&plot->area, x, y, ROLE_KEY, 0x2502);
    }
}

static void draw_lines(const struct plot *plot, const struct time_chart *chart)
{
    if (has_threshold(chart))
        canvas_fill(&plot->area, 0, dot_y(plot, chart->threshold.value) / 4, plot->area.width,
                    ROLE_LIMIT, 0x2504);
    for (size_t i = chart->line_count; i-- > 0;)
        draw_line(plot, &chart->lines[i], chart->smoothing);
    for (size_t i = 0; i < chart->line_count; i++) {
        const double value = smoothed_at(chart->lines[i].history, 0, chart->smoothing);
        if (!isnan(value))
            draw_marker(&plot->area, plot->area.width - 1, dot_y(plot, value) / 4,
                        chart->lines[i].role);
    }
    if (chart->has_cursor)
        draw_cursor(plot, chart->cursor_age);
}

static struct range range_of(const struct time_chart *chart, size_t span)
{
    struct range range = EMPTY_RANGE;
    if (has_threshold(chart))
        widen(&range, chart->threshold.value);
    for (size_t i = 0; i < chart->line_count; i++) {
        const struct history *history = chart->lines[i].history;
        for (size_t age = 0; history != NULL && age <= span && age < history->count; age++)
            widen(&range, smoothed_at(history, age, chart->smoothing));
    }
    return range;
}

void chart_over_time(const struct canvas *canvas, const struct time_chart *chart)
{
    if (canvas->height < CHART_MIN_HEIGHT - chart->is_stacked || canvas->width < MIN_WIDTH)
        return;
    const bool is_slim = chart->unit == UNIT_PERCENT && chart->span == 0;
    struct plot plot = {.has_bottom = !chart->is_stacked,
                        .lines = chart->lines,
                        .line_count = chart->line_count,
                        .left = is_slim ? PERCENT_AXIS_WIDTH : AXIS_WIDTH};
    fit_time(&plot, chart, canvas->width - plot.left);
    plot.up = axis_for(range_of(chart, plot.span), chart->unit);
    const struct canvas frame = draw_words(canvas, chart, plot.left);
    draw_frame(&frame, &plot, chart->unit);
    draw_lines(&plot, chart);
    if (chart->is_stacked)
        return;
    draw_times(&frame, &plot, chart->step_s);
    for (size_t age = 0; chart->marks != NULL && age <= plot.span; age++) {
        const int x = sample_x(&plot, age);
        const double mark = history_at(chart->marks, age);
        if (!isnan(mark) && x >= 0)
            canvas_put(&frame, plot.left + x / 2, plot.area.height, ROLE_CHANGED, (uint32_t)mark);
    }
}

static void draw_cloud(const struct plot *plot, struct axis across, const struct chart_cloud *cloud,
                       bool only_latest)
{
    for (size_t age = 0; cloud->x != NULL && age < (only_latest ? 1 : cloud->x->count); age++) {
        const double x = history_at(cloud->x, age);
        const double y = history_at(cloud->y, age);
        if (isnan(x) || isnan(y))
            continue;
        const int dot = axis_place(across, x, plot->area.width * 2);
        if (only_latest)
            draw_marker(&plot->area, dot / 2, dot_y(plot, y) / 4, cloud->role);
        else
            set_dot(plot, dot, dot_y(plot, y), cloud->role);
    }
}

void chart_scatter(const struct canvas *canvas, const struct chart_cloud *clouds, size_t count,
                   enum unit x_unit, enum unit y_unit)
{
    if (canvas->height < CHART_MIN_HEIGHT || canvas->width < MIN_WIDTH)
        return;
    struct range xs = {0}; /* from no load at all, where the curve begins */
    struct range ys = EMPTY_RANGE;
    for (size_t i = 0; i < count; i++) {
        for (size_t age = 0; clouds[i].x != NULL && age < clouds[i].x->count; age++) {
            widen(&xs, history_at(clouds[i].x, age));
            widen(&ys, history_at(clouds[i].y, age));
        }
    }
    const struct axis across = axis_for(xs, x_unit);
    const struct canvas frame = canvas_window(canvas, 0, 0, canvas->width, canvas->height - 1);
    struct plot plot = {.up = axis_for(ys, y_unit), .has_bottom = true, .left = AXIS_WIDTH};
    draw_frame(&frame, &plot, y_unit);
    for (int i = across.steps, right = canvas->width; i > 0; i--) {
        char label[UNIT_TEXT_SIZE + 2];
        const double value = across.low + (across.high - across.low) * i / across.steps;
        text_format(label, sizeof label, i < across.steps ? " %s " : " %s",
                    UNIT_STRING(x_unit, value));
        const int width = text_width(label);
        const int x = smaller(AXIS_WIDTH + plot.area.width * i / across.steps - width / 2,
                              canvas->width - width);
        if (x + width > right || x < AXIS_WIDTH)
            continue;
        canvas_text(&frame, x, plot.area.height, ROLE_DIM, label);
        right = x - 2;
    }

    const struct canvas legend = canvas_window(canvas, 0, frame.height, canvas->width, 1);
    for (size_t i = 0; i < count; i++)
        draw_cloud(&plot, across, &clouds[i], false);
    int x = AXIS_WIDTH;
    for (size_t i = 0; i < count; i++) {
        draw_cloud(&plot, across, &clouds[i], true);
        x = draw_entry(&legend, x, clouds[i].role, marker_of(clouds[i].role), clouds[i].label, "");
    }
}
