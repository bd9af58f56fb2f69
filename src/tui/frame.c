/* The whole screen: header, tabs, body, and the footer with its keys, messages and prompts. */
#include <string.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"
#include "session/live_recording.h"
#include "tui/ui.h"

enum {
    DETAIL_WIDTH = 78,
    BESIDE_FROM = 160,
    MIN_PROMPT_WIDTH = 40,
    MIN_PROMPT_HEIGHT = 12
};

static int count_trouble(const struct model *model)
{
    int count = 0;
    for (size_t i = 0; model->round > 2 && i < model->source_count; i++)
        count +=
            model->sources[i]->state == SOURCE_STALE || model->sources[i]->state == SOURCE_FAILED;
    return count;
}

/* Puts a text to the left of `right`, if it clears `left`; returns the new right edge. */
static int put_leftward(const struct canvas *canvas, int left, int right, enum role role,
                        const char *text)
{
    if (text[0] == '\0' || right - text_width(text) < left)
        return right;
    canvas_text_right(canvas, right, 0, role, text);
    return right - text_width(text) - 2;
}

static void draw_header(const struct ui *ui, const struct canvas *canvas)
{
    const struct model *model = ui->board->model;
    char pace[96] = "";
    char text[160] = "";
    if (ui->is_paused) {
        clock_format_local(text, sizeof text, model->wall_ns);
        text_format(pace, sizeof pace, "PAUSED at %s", text);
        text[0] = '\0';
    } else if (ui->session != NULL) {
        ui->session->feed->ops->describe(ui->session->feed, pace, sizeof pace);
    }
    if (model->simulated)
        text_format(text, sizeof text, " SIMULATED: %s ", model->phase);
    if (model->simulated && text_width(text) + text_width(pace) + 10 > canvas->width)
        text_copy(text, sizeof text, " SIMULATED ");
    if (model->captured)
        text_format(text, sizeof text, " CAPTURED %s", model->simulated ? "SIMULATED " : "");
    int x = canvas_text(canvas, 0, 0, ROLE_TITLE, "hwtop") + 2;
    int right = put_leftward(canvas, x + text_width(text), canvas->width,
                             strstr(pace, "PAUSED") != NULL ? ROLE_WARNING : ROLE_DIM, pace);
    right = put_leftward(canvas, 0, right, ROLE_BANNER, text);
    if (ui->recording != NULL && live_recording_is_on(ui->recording))
        right = put_leftward(canvas, x, right, ROLE_CRITICAL, "● REC");
    text_format(text, sizeof text, "● LOAD %s", ui->load.exercise.name);
    if (ui->load.stage == LOAD_IS_RUNNING)
        right = put_leftward(canvas, x, right, ROLE_WARNING, text);
    text_format(text, sizeof text, "%d source%s down", count_trouble(model),
                count_trouble(model) == 1 ? "" : "s");
    if (count_trouble(model) > 0)
        right = put_leftward(canvas, x, right, ROLE_WARNING, text);

    const struct canvas left = canvas_window(canvas, 0, 0, right, 1);
    x = canvas_text_cut(&left, x, 0, right - x, ROLE_ACCENT, model->host) + 2;
    if (model_job(model) != NULL) {
        text_format(text, sizeof text, "job %s", model_job(model));
        x = canvas_text_whole(&left, x, 0, ROLE_TEXT, text) + 2;
    }
    if (model->baseline_wall_ns != 0) {
        char time[16];
        clock_format_local(time, sizeof time, model->baseline_wall_ns);
        text_format(text, sizeof text, "since %s", time);
        x = canvas_text_whole(&left, x, 0, ROLE_TEXT, text) + 2;
    }
    canvas_text_whole(&left, x, 0, ROLE_DIM, model->cpu_name);
}

static void draw_page_line(struct ui *ui, const struct canvas *canvas, int y)
{
    const struct view *view = ui_view(ui);
    const struct cursor *cursor = ui_cursor(ui);
    const char *filter = ui->tabs[ui->tab].filter;
    canvas_fill(canvas, 0, y, canvas->width, ROLE_DIM, 0x2500);
    int x = 1;
    for (size_t i = 0; view->page_count > 1 && i < view->page_count; i++) {
        const bool is_current = &view->pages[i] == ui_page(ui);
        const int start = x;
        if (ui_offers(ui, &view->pages[i]))
            x = canvas_printf(canvas, x, y, is_current ? ROLE_TITLE : ROLE_DIM,
                              is_current ? " ‹%s› " : " %s ", view->pages[i].title);
        ui_add_hotspot(ui, (struct hotspot){start, y, x - start, ui_show_page, (int)i, false});
    }
    char text[UI_LINE_SIZE + 8] = "";
    if (cursor != NULL && cursor->count > 0)
        text_format(text, sizeof text, " %zu/%zu ", cursor->index + 1,
                    cursor->count + ui_table(ui)->unlisted_count);
    const int right = canvas->width - 1 - text_width(text);
    if (right >= x)
        canvas_text_whole(canvas, right, y, ROLE_DIM, text);
    text_format(text, sizeof text, " /%s ", filter);
    if (filter[0] != '\0')
        canvas_text_cut(canvas, x + 1, y, right - x - 2, ROLE_WATCHED, text);
}

/* Scrolls no further than to the end, and says that there is more. */
static void draw_document(struct ui *ui, const struct canvas *canvas,
                          void (*describe)(const struct ui *, struct document *))
{
    const struct canvas inside = canvas_window(canvas, 1, 0, canvas->width - 2, canvas->height);
    struct document document = {.canvas = {.width = inside.width}};
    if (inside.width == 0)
        return;
    describe(ui, &document);
    const int last = larger(document.line - inside.height, 0);
    ui->scroll = smaller(ui->scroll, last);
    ui->page_lines = larger(inside.height - 1, 1);
    document = (struct document){.canvas = inside, .scroll = ui->scroll};
    describe(ui, &document);
    if (ui->scroll > 0)
        canvas_text(canvas, canvas->width - 1, 0, ROLE_KEY, "▲");
    if (ui->scroll < last)
        canvas_text(canvas, canvas->width - 1, canvas->height - 1, ROLE_KEY, "▼");
}

static void draw_body(struct ui *ui, const struct canvas *canvas, int top)
{
    ui->detail_is_beside = canvas->width >= BESIDE_FROM;
    if (ui->overlay == OVERLAY_NONE) {
        draw_page(ui, canvas, top);
    } else if (ui->overlay == OVERLAY_HELP || !ui->detail_is_beside) {
        draw_document(ui, canvas, ui->overlay == OVERLAY_HELP ? describe_help : describe_row);
    } else {
        const int split = canvas->width - DETAIL_WIDTH - 1;
        const struct canvas left = canvas_window(canvas, 0, 0, split - 1, canvas->height);
        const struct canvas right =
            canvas_window(canvas, split + 1, 0, DETAIL_WIDTH, canvas->height);
        draw_page(ui, &left, top);
        for (int y = 0; y < canvas->height; y++)
            canvas_text(canvas, split, y, ROLE_DIM, "│");
        draw_document(ui, &right, describe_row);
    }
}

/* Its priority in the footer, or -1 where it has no place there now. */
static int footer_priority(const struct ui *ui, const struct row *row,
                           const struct binding *binding)
{
    enum {
        VIEW_ACTION = 2
    };
    if (binding->action->label == NULL || binding->key_count == 0)
        return -1;
    if (binding->core == NULL)
        return binding->view == ui_view(ui) && row != NULL ? VIEW_ACTION : -1;
    const bool is_live = ui->session != NULL && !ui_is_replay(ui);
    const bool applies[] = {
        [SCOPE_ALWAYS] = true,
        [SCOPE_ROW] = row != NULL,
        [SCOPE_REGISTER] =
            row != NULL && row->table->spec->register_of != NULL && !ui_is_replay(ui),
        [SCOPE_LOAD] = is_live && !ui->board->model->simulated && ui_view(ui)->invites_load,
        [SCOPE_DEMO] = is_live && ui->board->model->simulated,
        [SCOPE_LIVE] = !ui_is_replay(ui),
        [SCOPE_REPLAY] = ui_is_replay(ui) && !ui->board->model->captured,
    };
    return applies[binding->core->scope] ? binding->core->priority : -1;
}

static void draw_keys(struct ui *ui, const struct canvas *canvas, int y)
{
    enum {
        LAST_PRIORITY = 9
    };
    const struct keymap *keymap = &ui->keymap;
    const struct row *row = cursor_row(ui_cursor(ui));
    int priorities[MAX_BINDINGS];
    char keys[MAX_BINDINGS][16];
    bool is_shown[MAX_BINDINGS] = {false};
    for (size_t i = 0; i < keymap->count; i++)
        priorities[i] = footer_priority(ui, row, &keymap->bindings[i]);
    int room = canvas->width + 2;
    for (int priority = 0; priority <= LAST_PRIORITY; priority++) {
        for (size_t i = 0; i < keymap->count; i++) {
            if (priorities[i] != priority)
                continue;
            binding_keys(&keymap->bindings[i], false, keys[i], sizeof keys[i]);
            const int width =
                text_width(keys[i]) + text_width(keymap->bindings[i].action->label) + 3;
            is_shown[i] = width <= room;
            room -= is_shown[i] ? width : 0;
        }
    }
    /* Help and quit, which are always there, close the line. */
    int x = 0;
    for (size_t step = 0; step < 2 * keymap->count; step++) {
        const size_t i = step % keymap->count;
        if (!is_shown[i] || (priorities[i] == 0) != (step >= keymap->count))
            continue;
        const int start = x;
        x = canvas_text(canvas, x, y, ROLE_KEY, keys[i]);
        x = canvas_text(canvas, x + 1, y, ROLE_TEXT, keymap->bindings[i].action->label) + 2;
        ui_add_hotspot(ui,
                       (struct hotspot){start, y, x - start - 2, ui_run_binding, (int)i, false});
    }
}

static void describe_footer(const struct ui *ui, struct document *document)
{
    const struct prompt *prompt = &ui->prompt;
    struct error error;
    if (prompt->kind == NULL) {
        document_paragraph(document, ui->message_role, "%s", ui->message);
        return;
    }
    if (prompt->kind->shows_register) {
        guard_describe(&ui->dialog.guard, document);
        if (!ui->dialog.only_reads && !guard_may_write(&ui->dialog.guard, &error))
            document_paragraph(document, ROLE_WARNING, "This will be refused, since %s.",
                               error.text);
    }
    if (prompt->complaint.text[0] != '\0')
        document_paragraph(document, ROLE_WARNING, "%s", prompt->complaint.text);
    document_paragraph(document, ROLE_KEY, "%s %s%s", prompt->label, prompt->text,
                       prompt->kind->accept != NULL ? "▏" : "");
}

/* A prompt or message grows upward over the body, and is cut at the top if it must be. */
static void draw_footer(struct ui *ui, const struct canvas *canvas)
{
    if (ui->prompt.kind == NULL && ui->message[0] == '\0') {
        draw_keys(ui, canvas, canvas->height - 1);
        return;
    }
    struct document document = {.canvas = {.width = canvas->width}};
    describe_footer(ui, &document);
    const int top = canvas->height - document.line;
    ui->is_too_small |= top < 0;
    for (int y = top - (document.line > 1); y < canvas->height; y++)
        canvas_fill(canvas, 0, y, canvas->width, ROLE_DIM, y < top ? 0x2500 : ' ');
    document = (struct document){.canvas = *canvas, .scroll = -top};
    describe_footer(ui, &document);
}

void ui_draw(struct ui *ui, const struct canvas *canvas)
{
    ui->hotspot_count = 0;
    ui->is_too_small = canvas->width < MIN_PROMPT_WIDTH || canvas->height < MIN_PROMPT_HEIGHT;
    canvas_clear(canvas);
    if (canvas->width == 0 || canvas->height == 0)
        return;
    draw_header(ui, canvas);
    draw_tabs(ui, canvas, 1);
    draw_page_line(ui, canvas, 2);
    const int foot = 1 + draw_timeline(ui, canvas, canvas->height - 2);
    const struct canvas body =
        canvas_window(canvas, 0, 3, canvas->width, canvas->height - 3 - foot);
    if (body.height > 0)
        draw_body(ui, &body, 3);
    if (canvas->height > 3)
        draw_footer(ui, canvas);
}
