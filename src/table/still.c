#include "table/still.h"

#include <stdlib.h>
#include <string.h>

#include "model/copy.h"

static const char *copy_text(struct table *table, const char *text)
{
    return text != NULL ? table_copy(table, text) : NULL;
}

static struct row *copy_row(struct table *table, const struct row *from)
{
    struct row *row = table_row(table, from->id);
    const struct row own = *row;
    *row = *from;
    row->table = table;
    row->id = own.id;
    row->build = own.build;
    row->histories = own.histories;
    row->name = copy_text(table, from->name);
    row->alias = copy_text(table, from->alias);
    row->label = copy_text(table, from->label);
    row->branch = copy_text(table, from->branch);
    for (size_t i = 0, kept = 0; i < table->spec->column_count; i++) {
        row->cells[i] = from->cells[i];
        if (from->cells[i].type == CELL_TEXT || cell_is_missing(&from->cells[i]))
            row->cells[i].text = copy_text(table, from->cells[i].text);
        if (table->spec->columns[i].history > 0)
            history_copy(&row->histories[kept++], row_column_history(from, i));
    }
    return row;
}

/* Over the rows of a first build, which lacks what the view has learnt in earlier ticks. */
static void copy_rows(struct table *table, const struct table *from)
{
    for (size_t i = 0; i < table->count; i++)
        table->rows[i]->hidden = true;
    for (size_t i = 0; i < from->count; i++) {
        struct row *row = copy_row(table, from->rows[i]);
        size_t place = i;
        while (table->rows[place] != row)
            place++;
        table->rows[place] = table->rows[i];
        table->rows[i] = row;
    }
    table->caption = copy_text(table, from->caption);
    table->sparkline_top = from->sparkline_top;
    if (from->spec->state_size > 0)
        memcpy(table->state, from->state, from->spec->state_size);
    if (from->state != NULL && from->spec->copy_state != NULL) {
        table_free_state(table);
        table->state = from->spec->copy_state(from->state);
    }
}

static void copy_series(struct watch_list *list, const struct series *from)
{
    struct series *series = watches_series(list, from->id);
    if (series == NULL)
        return;
    history_copy(&series->history, &from->history);
    series->minimum = from->minimum;
    series->maximum = from->maximum;
    series->sum = from->sum;
    series->count = from->count;
    series->alarmed = from->alarmed;
}

struct still *still_take(const struct board *board)
{
    struct still *still = xcalloc(1, sizeof *still);
    struct board *copy = &still->board;
    const struct watch_list *watches = &board->watches;
    struct error ignored;
    model_copy(&still->model, board->model);
    board_init(copy, &still->model, board->settings);
    board_show(copy, &board->shown);
    findings_copy(&copy->findings, &board->findings);
    for (size_t i = 0; i < watches->count; i++)
        board_watch(copy, watches->watches[i]->text, &ignored);

    /* The views' states must come from a build, to point into the copy of the model. */
    board_rebuild(copy);
    for (size_t i = 0; i < board->table_count; i++)
        copy_rows(&copy->tables[i], &board->tables[i]);
    watches_match(&copy->watches);
    for (size_t i = 0; i < watches->count; i++) {
        for (size_t j = 0; j < watches->watches[i]->count; j++)
            copy_series(&copy->watches, watches->watches[i]->series[j]);
    }
    history_copy(&copy->watches.marks, &watches->marks);
    copy->is_still = true;
    return still;
}

void still_free(struct still *still)
{
    if (still == NULL)
        return;
    board_free(&still->board);
    model_free(&still->model);
    free(still);
}
