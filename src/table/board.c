#include "table/board.h"

#include <stdlib.h>

#include "base/text.h"

void board_init(struct board *board, struct model *model, const struct settings *settings)
{
    *board = (struct board){.model = model, .settings = settings};
    size_t capacity = 0;
    for (const struct view *const *view = view_registry; *view != NULL; view++) {
        for (const struct table_spec *const *spec = (*view)->tables; *spec != NULL; spec++) {
            board->tables =
                grow_array(board->tables, &capacity, board->table_count + 1, sizeof *board->tables);
            table_init(&board->tables[board->table_count++], *spec);
        }
    }
    findings_begin(&board->findings, settings, 0);
}

void board_free(struct board *board)
{
    watches_free(&board->watches);
    for (size_t i = 0; i < board->table_count; i++)
        table_free(&board->tables[i]);
    free(board->tables);
    findings_free(&board->findings);
    demand_free(&board->shown);
    demand_free(&board->demand);
}

struct scene board_scene(const struct board *board)
{
    return (struct scene){
        .model = board->model,
        .settings = board->settings,
        .demand = &board->demand,
        .board = board,
        .findings = &board->findings,
        .watches = &board->watches,
        .events_seen = board->events_seen,
        .is_summed_up = board->is_summed_up,
    };
}

struct table *board_table(const struct board *board, const char *name)
{
    for (size_t i = 0; i < board->table_count; i++) {
        if (text_equal(board->tables[i].spec->name, name))
            return &board->tables[i];
    }
    return NULL;
}

const struct table *scene_table(const struct scene *scene, const char *name)
{
    return board_table(scene->board, name);
}

const struct history *scene_marks(const struct scene *scene)
{
    return &scene->watches->marks;
}

bool board_watch(struct board *board, const char *text, struct error *error)
{
    struct watch_spec spec;
    return watch_spec_parse(text, &spec, error) &&
           watches_add(&board->watches, board_table(board, spec.table->name), &spec, error);
}

static void gather_demand(struct board *board)
{
    demand_copy(&board->demand, &board->shown);
    watches_demand(&board->watches, &board->demand);
    board->watches_version = board->watches.version;
    board->demand_version++;
}

void board_want_recorded(const struct board *board, struct demand *shown)
{
    for (size_t i = 0; i < board->table_count; i++) {
        if (board->tables[i].spec->is_recorded)
            demand_add(shown, WANT_RECORDED, board->tables[i].spec->name, "*");
    }
}

void board_show(struct board *board, const struct demand *shown)
{
    if (demand_equal(&board->shown, shown))
        return;
    demand_copy(&board->shown, shown);
    gather_demand(board);
}

const struct demand *board_demand(struct board *board)
{
    if (board->watches_version != board->watches.version)
        gather_demand(board);
    return &board->demand;
}

static void build(struct table *table, const struct scene *scene, bool is_tick)
{
    const struct table_spec *spec = table->spec;
    if (scene->board->is_still && !spec->sums_up && table->count > 0 &&
        table->unlisted_count == 0) {
        for (size_t i = 0; i < table->count; i++)
            table->rows[i]->watched = table->rows[i]->alarmed = false;
        return;
    }
    table_begin(table);
    if (!spec->is_long || demand_has(scene->demand, WANT_ANY, spec->name) ||
        (spec->built_with != NULL && demand_has(scene->demand, WANT_ANY, spec->built_with)))
        spec->build(table, scene);
    table_end(table);
    if (is_tick)
        table_record_history(table);
}

static void run_judges(const struct view *view, struct findings *findings,
                       const struct scene *scene)
{
    findings->model = scene->model;
    findings->backend = view->backend;
    for (size_t i = 0; i < VIEW_MAX_JUDGES && view->judges[i] != NULL; i++) {
        if (view->judges[i]->run != NULL && (view->judges[i]->sums_up || !scene->is_summed_up))
            view->judges[i]->run(findings, scene);
    }
}

static void build_all(struct board *board, bool is_tick)
{
    board_demand(board);
    const struct scene scene = board_scene(board);
    if (is_tick)
        findings_begin(&board->findings, board->settings, board->model->elapsed_ns);
    struct table *table = board->tables;
    for (const struct view *const *view = view_registry; *view != NULL; view++) {
        for (const struct table_spec *const *spec = (*view)->tables; *spec != NULL;
             spec++, table++) {
            if (!(*spec)->sums_up)
                build(table, &scene, is_tick);
        }
        if (is_tick)
            run_judges(*view, &board->findings, &scene);
    }
    watches_match(&board->watches);
    if (is_tick) {
        findings_end(&board->findings, board->model);
        watches_record(&board->watches, board->model);
    }
    for (size_t i = 0; i < board->table_count; i++) {
        if (board->tables[i].spec->sums_up)
            build(&board->tables[i], &scene, is_tick);
    }
    /* Again, for the rows that have just been built and the alarms that have just changed. */
    watches_match(&board->watches);
}

void board_tick(struct board *board)
{
    build_all(board, true);
}

void board_rebuild(struct board *board)
{
    build_all(board, false);
}

void board_sum_up(struct board *board)
{
    board->is_summed_up = true;
    board_rebuild(board);
    findings_sum_up(&board->findings);
    const struct scene scene = board_scene(board);
    for (const struct view *const *view = view_registry; *view != NULL; view++)
        run_judges(*view, &board->findings, &scene);
    findings_end_sum(&board->findings);
    board_rebuild(board);
}

void board_forget(struct board *board)
{
    for (size_t i = 0; i < board->table_count; i++)
        table_clear_history(&board->tables[i]);
    watches_restart(&board->watches, true);
    findings_free(&board->findings);
    findings_begin(&board->findings, board->settings, 0);
}
