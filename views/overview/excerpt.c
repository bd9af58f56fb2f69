#include "views/overview/excerpt.h"

#include "base/bounds.h"

enum {
    MOST_ROWS = 64
};

static struct layout *layout_for(const struct scene *scene, const struct excerpt *excerpt)
{
    struct excerpts *kept = scene_table(scene, "area")->state;
    for (size_t i = 0; i < MOST_EXCERPTS; i++) {
        if (kept->layouts[i].spec == excerpt->table->spec && kept->keys[i] == excerpt->keys)
            return &kept->layouts[i];
    }
    const size_t place = kept->next++ % MOST_EXCERPTS;
    struct layout *layout = &kept->layouts[place];
    kept->keys[place] = excerpt->keys;
    layout_init(layout, excerpt->table->spec);
    layout->shows_branches = false;
    layout->is_plain = settings_bool(scene->settings, "general.slow_link");
    if (excerpt->keys != NULL)
        layout_keep_only(layout, excerpt->keys);
    return layout;
}

/* Of the subject's kind: a GPU is best seen beside the other GPUs, not the bridges above it. */
static bool is_alike(const struct excerpt *excerpt, const struct row *row)
{
    for (size_t i = 0; excerpt->subject != NULL && i < row->table->spec->column_count; i++) {
        if (row->cells[i].type == CELL_NONE && !cell_is_missing(&excerpt->subject->cells[i]))
            return false;
    }
    return true;
}

static bool is_peer(const struct excerpt *excerpt, const struct row *row)
{
    return !excerpt->is_alone && !row->hidden && row != excerpt->subject &&
           (is_alike(excerpt, row) || row_warns(row));
}

int excerpt_height(const struct excerpt *excerpt)
{
    int rows = excerpt->subject != NULL;
    for (size_t i = 0; excerpt->table != NULL && i < excerpt->table->count; i++)
        rows += is_peer(excerpt, excerpt->table->rows[i]);
    return rows > 0 ? 1 + rows : 0;
}

static size_t choose_rows(const struct excerpt *excerpt, size_t room, bool is_short,
                          const struct row *rows[MOST_ROWS])
{
    const struct table *table = excerpt->table;
    size_t count = 0;
    size_t warned = 0;
    if (excerpt->subject != NULL)
        rows[count++] = excerpt->subject;
    for (size_t i = 0; is_short && i < table->count && warned < room; i++)
        warned += is_peer(excerpt, table->rows[i]) && row_warns(table->rows[i]);
    for (size_t i = 0; i < table->count && count < room; i++) {
        const struct row *row = table->rows[i];
        if (!is_peer(excerpt, row))
            continue;
        const bool warns = warned > 0 && row_warns(row);
        warned -= warns;
        if (warns || count + warned < room)
            rows[count++] = row;
    }
    return count;
}

void excerpt_draw(const struct canvas *canvas, const struct scene *scene,
                  const struct excerpt *excerpt)
{
    const int all = excerpt_height(excerpt) - 1;
    const int lines = smaller(canvas->height - 1, MOST_ROWS);
    if (all <= 0 || lines <= 0)
        return;
    const bool counts_rest = all > lines && excerpt->subject == NULL && lines > 1;
    const struct row *rows[MOST_ROWS];
    const size_t count = choose_rows(excerpt, (size_t)(lines - counts_rest), all > lines, rows);
    struct layout *layout = layout_for(scene, excerpt);
    layout_fit(layout, rows, count, canvas->width);
    layout_draw_headings(layout, canvas, 0);
    canvas_restyle(canvas, 0, 0, canvas->width, ROLE_DIM);
    for (size_t i = 0; i < count; i++)
        layout_draw_row(layout, canvas, 1 + (int)i, rows[i]);
    if (excerpt->subject != NULL && count > 1)
        canvas_text(canvas, 0, 1, ROLE_ACCENT, "→");
    if (counts_rest)
        canvas_printf(canvas, LAYOUT_MARGIN, lines, ROLE_DIM, "and %d more", all - (int)count);
}
