/* A view's page: its panes, its main table, or why there is nothing to show. */
#include "base/bounds.h"
#include "base/text.h"
#include "tui/ui.h"

enum {
    MIN_LEFT_WIDTH = 80,
    ROOMY_HEIGHT = 30,
    MIN_TABLE_LINES = 4
};

static int caption_lines(const struct table *table)
{
    return table->caption != NULL && table->caption[0] != '\0';
}

static int draw_caption(const struct table *table, const struct canvas *canvas)
{
    if (caption_lines(table) == 0 || canvas->height < 3)
        return 0;
    canvas_text_cut(canvas, 0, 0, canvas->width, ROLE_DIM, table->caption);
    return 1;
}

static int pane_height(struct ui *ui, const struct pane *pane, int width, int room)
{
    const struct scene scene = ui_scene(ui);
    if (room <= 0)
        return 0;
    if (pane->figure != NULL)
        return smaller(room, pane->figure->height(&scene, width, room));
    const struct table *table = board_table(ui->board, pane->table->name);
    const int whole = caption_lines(table) + 1 + (int)table->count;
    if (table->count == 0 || (whole > room && room < MIN_TABLE_LINES))
        return 0;
    return whole <= room ? whole : room / 2 + 2;
}

static void draw_pane(struct ui *ui, const struct pane *pane, const struct canvas *canvas)
{
    const struct scene scene = ui_scene(ui);
    if (canvas->height == 0)
        return;
    if (pane->figure != NULL) {
        pane->figure->draw(canvas, &scene);
        return;
    }
    const struct table *table = board_table(ui->board, pane->table->name);
    struct layout *layout = &ui_cursor_of(ui, pane->table)->layout;
    const int sorted_by = layout->sorted_by;
    int y = draw_caption(table, canvas);
    const size_t room = (size_t)(canvas->height - y - 1);
    const size_t count = table->count <= room ? table->count : room > 0 ? room - 1 : 0;
    layout->sorted_by = COLUMN_NONE;
    layout->wraps = false;
    layout_fit(layout, (const struct row *const *)table->rows, count, canvas->width);
    layout_draw_headings(layout, canvas, y);
    canvas_restyle(canvas, 0, y++, canvas->width, ROLE_TITLE);
    for (size_t i = 0; i < count; i++)
        layout_draw_row(layout, canvas, y++, table->rows[i]);
    if (count < table->count)
        canvas_printf(canvas, LAYOUT_MARGIN, y, ROLE_DIM, "and %zu more", table->count - count);
    layout->sorted_by = sorted_by;
    layout->wraps = true;
}

static bool is_pane(const struct pane *pane)
{
    return pane->figure != NULL || pane->table != NULL;
}

/* Draws the panes above, or below, the main table; returns the lines that they took. */
static int draw_panes(struct ui *ui, const struct canvas *canvas, bool below, int gap)
{
    const struct pane *panes = ui_page(ui)->panes;
    int y = 0;
    for (size_t i = 0; i < PAGE_MAX_PANES; i++) {
        if (!is_pane(&panes[i]) || panes[i].below != below)
            continue;
        const int room = canvas->height - y - (below ? 0 : gap);
        const struct pane *left = &panes[i];
        const struct pane *right = i + 1 < PAGE_MAX_PANES ? &panes[i + 1] : NULL;
        int width = canvas->width;
        int height = 0;
        if (right != NULL && right->beside_width > 0 &&
            width - right->beside_width - 2 >= MIN_LEFT_WIDTH) {
            height = pane_height(ui, right, right->beside_width, room);
            width -= height > 0 ? right->beside_width + 2 : 0;
            const struct canvas window =
                canvas_window(canvas, width + 2, y, right->beside_width, height);
            draw_pane(ui, right, &window);
            i++;
        }
        const int left_height = pane_height(ui, left, width, room);
        const struct canvas window = canvas_window(canvas, 0, y, width, left_height);
        draw_pane(ui, left, &window);
        height = larger(left_height, height);
        y += height > 0 ? height + gap : 0;
    }
    return y;
}

static void select_row(struct ui *ui, int index)
{
    struct cursor *cursor = ui_cursor(ui);
    if (cursor != NULL && (size_t)index == cursor->index && cursor->chosen_id[0] != '\0')
        action_open(ui, 0);
    else
        cursor_move_to(cursor, index);
}

static void sort_by(struct ui *ui, int column)
{
    struct cursor *cursor = ui_cursor(ui);
    if (cursor != NULL && column < (int)cursor->layout.spec->column_count)
        cursor_sort_by(cursor, column);
}

static void highlight(const struct canvas *row)
{
    canvas_text(row, 0, 0, ROLE_SELECTED, "▸");
    for (int y = 0; y < row->height; y++)
        canvas_restyle(row, 0, y, row->width, ROLE_SELECTED);
}

static void fit_window(struct cursor *cursor, int width, int lines)
{
    cursor->top = smaller(cursor->top, cursor->count - 1);
    layout_fit(&cursor->layout, cursor->rows + cursor->top,
               smaller((size_t)lines, cursor->count - cursor->top), width);
}

/* A row's height depends on the columns, and they on the rows in sight. */
static void scroll_and_fit(struct cursor *cursor, int width, int lines)
{
    fit_window(cursor, width, lines);
    const size_t top = cursor->top;
    cursor_scroll_into(cursor, lines);
    if (cursor->top != top) {
        fit_window(cursor, width, lines);
        cursor_scroll_into(cursor, lines);
    }
}

static void draw_main_table(struct ui *ui, const struct canvas *canvas, int top)
{
    struct cursor *cursor = ui_cursor(ui);
    const struct layout *layout = &cursor->layout;
    int y = draw_caption(ui_table(ui), canvas);
    if (canvas->height - y <= 1)
        return;
    scroll_and_fit(cursor, canvas->width, canvas->height - y - 1);
    layout_draw_headings(layout, canvas, y);
    for (size_t i = 0; i < layout->count; i++) {
        const struct slot *slot = &layout->slots[i];
        ui_add_hotspot(
            ui, (struct hotspot){slot->x, top + y, slot->width, sort_by, slot->column, false});
    }
    ui->page_lines = canvas->height - ++y;
    for (size_t index = cursor->top; index < cursor->count && y < canvas->height; index++) {
        const int lines = layout_row_lines(layout, cursor->rows[index]);
        const struct canvas row = canvas_window(canvas, 0, y, canvas->width, lines);
        layout_draw_row(layout, &row, 0, cursor->rows[index]);
        if (index == cursor->index)
            highlight(&row);
        for (int i = 0; i < row.height; i++)
            ui_add_hotspot(
                ui, (struct hotspot){0, top + y++, row.width, select_row, (int)index, false});
        ui->page_lines = larger(ui->page_lines - (row.height - 1), 1);
    }
}

static bool has_wrapping_column(const struct table_spec *spec)
{
    for (size_t i = 0; i < spec->column_count; i++) {
        if (spec->columns[i].wraps)
            return true;
    }
    return false;
}

/* The lines that the main table's rows would take, as far as `most`. */
static int rows_height(const struct ui *ui, int width, int most)
{
    struct cursor *cursor = ui_cursor(ui);
    const size_t count = smaller(cursor->count, (size_t)most);
    if (!has_wrapping_column(cursor->layout.spec))
        return (int)count;
    int lines = 0;
    layout_fit(&cursor->layout, cursor->rows, count, width);
    for (size_t i = 0; i < count; i++)
        lines += layout_row_lines(&cursor->layout, cursor->rows[i]);
    return lines;
}

static void explain_emptiness(const struct ui *ui, struct document *document)
{
    const struct view *view = ui_view(ui);
    const struct table *table = ui_table(ui);
    const char *filter = ui->tabs[ui->tab].filter;
    const bool is_bare = view->backend != NULL && !ui_has_rows(ui, ui_view(ui));
    const char *why = table != NULL ? table->why_empty : NULL;
    if (why == NULL && is_bare)
        why = model_why_empty(ui->board->model, view->backend);
    if (table != NULL && table->count > 0 && filter[0] != '\0')
        document_paragraph(document, ROLE_DIM, "No row matches '%s'. Esc clears the filter.",
                           filter);
    else
        document_paragraph(document, is_bare ? ROLE_TEXT : ROLE_DIM, "%s",
                           why != NULL                    ? why
                           : ui->board->model->round == 0 ? "Starting…"
                                                          : "Nothing to show.");
    if (!ui_has_rows(ui, ui_view(ui)) && !ui->board->model->simulated) {
        document_newline(document);
        document_paragraph(document, ROLE_DIM,
                           "hwtop doctor explains each source. hwtop --demo shows this view on a "
                           "simulated node.");
    }
}

static bool has_rows(const struct ui *ui)
{
    return ui_cursor(ui) != NULL && ui_cursor(ui)->count > 0;
}

static void draw_main(struct ui *ui, const struct canvas *canvas, int top)
{
    struct document document = {.canvas = *canvas};
    if (has_rows(ui))
        draw_main_table(ui, canvas, top);
    else
        explain_emptiness(ui, &document);
}

static int main_height(const struct ui *ui, int width, int most)
{
    struct document ruler = {.canvas = {.width = width}};
    if (has_rows(ui))
        return smaller(caption_lines(ui_table(ui)) + 1 + rows_height(ui, width, most), most);
    explain_emptiness(ui, &ruler);
    return smaller(ruler.line, most);
}

/* The lines that the panes below the main table would leave empty. None stands beside another. */
static int lines_unused_below(struct ui *ui, int width, int room, int gap)
{
    const struct pane *panes = ui_page(ui)->panes;
    for (size_t i = 0; i < PAGE_MAX_PANES; i++) {
        const int height = panes[i].below ? pane_height(ui, &panes[i], width, room - gap) : 0;
        room -= height > 0 ? height + gap : 0;
    }
    return larger(room, 0);
}

void draw_page(struct ui *ui, const struct canvas *canvas, int top)
{
    const struct page *page = ui_page(ui);
    bool has_below = false;
    for (size_t i = 0; page != NULL && i < PAGE_MAX_PANES; i++)
        has_below |= page->panes[i].below;
    if (page == NULL ||
        (ui_view(ui)->backend != NULL && !ui_has_rows(ui, ui_view(ui)) && !has_below)) {
        const struct canvas inside = canvas_window(canvas, 2, 1, canvas->width - 4, canvas->height);
        draw_main(ui, &inside, top + 1);
        return;
    }
    const int gap = canvas->height >= ROOMY_HEIGHT || has_below;
    const int third = larger(canvas->height / 3, MIN_TABLE_LINES);
    int reserved = main_height(ui, canvas->width, third);

    struct canvas window = canvas_window(canvas, 0, 0, canvas->width, canvas->height - reserved);
    int y = draw_panes(ui, &window, false, gap);
    if (has_below && reserved == third) {
        const int spare = lines_unused_below(ui, canvas->width, canvas->height - y - third, gap);
        reserved = main_height(ui, canvas->width, third + spare);
    }
    window = canvas_window(canvas, 0, y, canvas->width, has_below ? reserved : canvas->height);
    draw_main(ui, &window, top + y);
    y += window.height + gap;
    window = canvas_window(canvas, 0, y, canvas->width, canvas->height);
    draw_panes(ui, &window, true, gap);
}
