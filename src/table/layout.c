#include "table/layout.h"

#include <string.h>

#include "base/bounds.h"
#include "base/text.h"
#include "draw/charts.h"
#include "draw/document.h"

enum {
    PICTURE_WIDTH = 9,
    BAR_MOST = 21,
    SPARKLINE_MOST = 61,
    MOST_ROW_LINES = 6,
    WRAPPING_WIDTH_PCT = 70, /* of the window: other columns go before a sentence gets less */
    PRINT_WIDTH = 4096
};

static bool is_picture(const struct column *column)
{
    return column->style == COLUMN_SPARKLINE || column->style == COLUMN_BAR;
}

static struct column column_of(const struct layout *layout, int index)
{
    const struct table_spec *spec = layout->spec;
    if (index != COLUMN_ID)
        return spec->columns[index];
    return (struct column){.heading = spec->id_heading, .min_width = spec->id_min_width};
}

static const char *heading_of(const struct column *column)
{
    return column->heading != NULL ? column->heading : "";
}

static const char *branch_of(const struct layout *layout, const struct row *row)
{
    return layout->shows_branches && row->branch != NULL ? row->branch : "";
}

void layout_init(struct layout *layout, const struct table_spec *spec)
{
    *layout = (struct layout){.spec = spec, .shows_branches = true, .sorted_by = COLUMN_NONE};
}

void layout_forget_widths(struct layout *layout)
{
    memset(layout->widest, 0, sizeof layout->widest);
}

void layout_keep_only(struct layout *layout, const char *keys)
{
    char copy[256];
    text_copy(copy, sizeof copy, keys);
    for (char *rest = copy, *key; (key = strsep(&rest, " ")) != NULL;) {
        size_t column;
        if (table_column(layout->spec, key, &column) && column < LAYOUT_MAX_COLUMNS - 1 &&
            layout->only_count < LAYOUT_MAX_PICKED)
            layout->only[layout->only_count++] = (uint8_t)column;
        else if (on_unknown_key != NULL)
            on_unknown_key(NULL, layout->spec->name, key);
    }
}

/* 0 for a column in which no row has anything to show. */
static int measure(const struct layout *layout, int index, const struct row *const *rows,
                   size_t count)
{
    const struct column column = column_of(layout, index);
    int width = 0;
    for (size_t i = 0; i < count; i++) {
        const struct row *row = rows[i];
        char text[UNIT_TEXT_SIZE];
        if (index == COLUMN_ID)
            width = larger(width, text_width(branch_of(layout, row)) +
                                      text_width(row->label != NULL ? row->label : row->id));
        else if (is_picture(&column))
            width = larger(width, row->cells[column.of].type != CELL_NONE ? PICTURE_WIDTH - 1 : 0);
        else
            width = larger(width, text_width(cell_display(&row->cells[index], text)));
    }
    return width;
}

/* Text may be cut down to this; a number may not be cut at all. */
static int least_width(const struct layout *layout, int index, int window_width)
{
    const struct column column = column_of(layout, index);
    const int widest = layout->widest[index + 1];
    const bool can_cut = column.min_width > 0 && column.unit == UNIT_TEXT;
    const int least = column.wraps ? window_width * WRAPPING_WIDTH_PCT / 100 : column.min_width;
    const int width = can_cut ? smaller(widest, least) : widest;
    return larger(width, text_width(heading_of(&column))) + 1;
}

static int total_width(const struct layout *layout, int gap)
{
    int total = LAYOUT_MARGIN - gap;
    for (size_t i = 0; i < layout->count; i++)
        total += layout->slots[i].width + gap;
    return total;
}

static bool drop_one(struct layout *layout)
{
    size_t worst = 0;
    int worst_priority = 0;
    for (size_t i = 0; i < layout->count; i++) {
        const int index = layout->slots[i].column;
        const bool stays = index == layout->sorted_by || layout->only_count > 0;
        const int priority = stays ? 0 : column_of(layout, index).priority;
        if (priority >= worst_priority) {
            worst = i;
            worst_priority = priority;
        }
    }
    if (worst == 0 && worst_priority == 0)
        return false;
    for (layout->count--; worst < layout->count; worst++)
        layout->slots[worst] = layout->slots[worst + 1];
    return true;
}

static int wanted_width(const struct layout *layout, const struct slot *slot, bool pictures)
{
    const struct column column = column_of(layout, slot->column);
    if (!is_picture(&column))
        return layout->widest[slot->column + 1] + 1;
    if (!pictures)
        return 0;
    return column.style == COLUMN_BAR
               ? BAR_MOST
               : smaller(SPARKLINE_MOST, layout->spec->columns[column.of].history + 1);
}

/* Hands out spare cells in turn: first to text that was cut, then to pictures. */
static int share_out(struct layout *layout, int spare, bool pictures)
{
    for (bool gave = true; gave && spare > 0;) {
        gave = false;
        for (size_t i = 0; i < layout->count && spare > 0; i++) {
            if (layout->slots[i].width < wanted_width(layout, &layout->slots[i], pictures)) {
                layout->slots[i].width++;
                spare--;
                gave = true;
            }
        }
    }
    return spare;
}

void layout_fit(struct layout *layout, const struct row *const *rows, size_t count, int width)
{
    const struct table_spec *spec = layout->spec;
    layout->count = 0;
    const bool is_picked = layout->only_count > 0;
    const int end =
        is_picked ? layout->only_count : smaller((int)spec->column_count, LAYOUT_MAX_COLUMNS - 1);
    for (int i = spec->id_hidden && !is_picked ? 0 : COLUMN_ID; i < end; i++) {
        const int index = is_picked && i >= 0 ? layout->only[i] : i;
        const struct column column = column_of(layout, index);
        if ((column.style == COLUMN_DETAIL && !is_picked) ||
            (is_picture(&column) && layout->is_plain))
            continue;
        int *widest = &layout->widest[index + 1];
        *widest = larger(*widest, measure(layout, index, rows, count));
        if (*widest > 0)
            layout->slots[layout->count++] =
                (struct slot){index, 0, least_width(layout, index, width)};
    }
    while (total_width(layout, 1) > width + 1 && drop_one(layout))
        continue;
    const int spare = share_out(layout, width + 1 - total_width(layout, 1), false);
    share_out(layout, spare - 1, true);

    int x = LAYOUT_MARGIN;
    for (size_t i = 0; i < layout->count; i++) {
        layout->slots[i].x = x;
        x += layout->slots[i].width + 1;
    }
    layout->width = x;
}

static bool is_right_aligned(const struct column *column)
{
    return column->unit != UNIT_TEXT && !is_picture(column);
}

void layout_draw_headings(const struct layout *layout, const struct canvas *canvas, int y)
{
    canvas_fill(canvas, 0, y, canvas->width, ROLE_HEADING, ' ');
    for (size_t i = 0; i < layout->count; i++) {
        const struct slot *slot = &layout->slots[i];
        const struct column column = column_of(layout, slot->column);
        const char *heading = heading_of(&column);
        const int indent = is_right_aligned(&column) ? slot->width - 1 - text_width(heading) : 0;
        const int end = canvas_text(canvas, slot->x + indent, y, ROLE_HEADING, heading);
        if (slot->column == layout->sorted_by)
            canvas_text(canvas, end, y, ROLE_HEADING, layout->descending ? "▼" : "▲");
    }
}

static void draw_picture(const struct canvas *canvas, const struct slot *slot, int y,
                         const struct row *row)
{
    const struct column *column = &row->table->spec->columns[slot->column];
    const struct cell *cell = &row->cells[column->of];
    const struct reading value = cell_number(cell);
    const enum role role = cell->role != ROLE_TEXT ? (enum role)cell->role : ROLE_ACCENT;
    if (column->style == COLUMN_BAR && value.missing == NULL)
        chart_bar(canvas, slot->x, y, slot->width - 1, role, value.value / 100);
    else if (column->style == COLUMN_SPARKLINE)
        chart_sparkline(canvas, slot->x, y, slot->width - 1, role,
                        row_column_history(row, column->of),
                        cell->unit == UNIT_PERCENT ? 100 : row->table->sparkline_top);
}

static void draw_cell(const struct canvas *canvas, const struct slot *slot, int y,
                      const struct row *row)
{
    const struct column *column = &row->table->spec->columns[slot->column];
    const struct cell *cell = &row->cells[slot->column];
    const enum role role = cell_is_missing(cell)     ? ROLE_DIM
                           : cell->role != ROLE_TEXT ? (enum role)cell->role
                                                     : row->role;
    char buffer[UNIT_TEXT_SIZE];
    const char *text = cell_display(cell, buffer);
    const int room = slot->width - 1;
    const bool warns = cell_warns(cell);
    /* The last column may end at the edge, and then borrows the gap before it for its mark. */
    const int x = slot->x - (warns && slot->x + room == canvas->width);
    int end = x + room;
    if (is_right_aligned(column) && text_width(text) <= room)
        canvas_text_right(canvas, end, y, role, text);
    else if (cell->type == CELL_TEXT)
        end = canvas_text_cut(canvas, x, y, room, role, text);
    else if (text_width(text) <= room)
        end = canvas_text_whole(canvas, x, y, role, text);
    if (warns)
        canvas_text(canvas, end, y, role, "!");
}

static bool is_wrapped(const struct layout *layout, const struct slot *slot, const struct row *row)
{
    return layout->wraps && slot->column >= 0 && layout->spec->columns[slot->column].wraps &&
           row->cells[slot->column].type == CELL_TEXT;
}

int layout_row_lines(const struct layout *layout, const struct row *row)
{
    const struct slot *last = layout->count > 0 ? &layout->slots[layout->count - 1] : NULL;
    if (last == NULL || !is_wrapped(layout, last, row))
        return 1;
    return smaller(wrapped_lines(row->cells[last->column].text, last->width - 1), MOST_ROW_LINES);
}

void layout_draw_row(const struct layout *layout, const struct canvas *canvas, int y,
                     const struct row *row)
{
    const enum role role = row->alarmed ? ROLE_WARNING : row->watched ? ROLE_WATCHED : row->role;
    canvas_text(canvas, 1, y, row->alarmed || row->watched ? role : ROLE_ACCENT,
                row->alarmed   ? "!"
                : row->watched ? "*"
                : row->in_job  ? "+"
                               : "");
    for (size_t i = 0; i < layout->count; i++) {
        const struct slot *slot = &layout->slots[i];
        if (slot->column == COLUMN_ID) {
            const int x = canvas_text(canvas, slot->x, y, ROLE_DIM, branch_of(layout, row));
            canvas_text_cut(canvas, x, y, slot->x + slot->width - 1 - x, role,
                            row->label != NULL ? row->label : row->id);
        } else if (is_picture(&layout->spec->columns[slot->column])) {
            draw_picture(canvas, slot, y, row);
        } else if (is_wrapped(layout, slot, row)) {
            const struct canvas lines =
                canvas_window(canvas, slot->x, y, slot->width - 1, layout_row_lines(layout, row));
            draw_wrapped(&lines, row->role, row->cells[slot->column].text);
        } else {
            draw_cell(canvas, slot, y, row);
        }
    }
}

void table_print(const struct table *table, bool ascii, struct buffer *out)
{
    static struct glyph glyphs[PRINT_WIDTH];
    struct layout layout;
    layout_init(&layout, table->spec);
    layout.is_plain = true;
    layout_fit(&layout, (const struct row *const *)table->rows, table->count, PRINT_WIDTH - 2);
    const int width = smaller(layout.width, PRINT_WIDTH);
    const struct canvas line = {.glyphs = glyphs, .stride = width, .width = width, .height = 1};
    for (size_t i = 0; i <= table->count; i++) {
        if (i > 0 && table->rows[i - 1]->hidden)
            continue;
        canvas_clear(&line);
        if (i == 0)
            layout_draw_headings(&layout, &line, 0);
        else
            layout_draw_row(&layout, &line, 0, table->rows[i - 1]);
        for (int x = 0; ascii && x < width; x++)
            glyphs[x].character = (uint8_t)character_to_ascii(glyphs[x].character);
        canvas_dump(&line, out);
    }
}
