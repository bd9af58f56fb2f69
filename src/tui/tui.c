/* The main loop: one wait for keys, signals, workers and the next frame. */
#include "tui/tui.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/clock.h"
#include "base/text.h"
#include "session/live_recording.h"
#include "tui/pacing.h"
#include "tui/terminal.h"
#include "tui/ui.h"
#include "worker/supervisor.h"

#define ESCAPE_WAIT_NS (40 * NS_PER_MS)
#define BLOCKED_WRITE_NS (100 * NS_PER_MS)
#define REST_OF_FRAME_NS (1500 * NS_PER_MS)

enum {
    SLOW_LINK_FRAME_BYTES = 800,
    STATUS_RUNNING = -1,
    STATUS_SIGNAL = 128
};

struct loop {
    struct session *session;
    struct ui ui;
    struct input input;
    int status;
    struct error error;
    uint64_t input_due_ns;
    struct pacing pacing;
    bool is_dirty;
    bool is_urgent; /* the user is waiting for this frame */
    bool is_slow;
    bool has_lines_left; /* of the last frame, which the slow link had no room for */
};

bool tui_is_possible(void)
{
    const char *name = getenv("TERM");
    return isatty(STDOUT_FILENO) && name != NULL && name[0] != '\0' && !text_equal(name, "dumb") &&
           !text_equal(name, "unknown");
}

bool tui_check_settings(const struct settings *settings, struct error *error)
{
    struct keymap keymap;
    struct theme theme;
    return keymap_load(&keymap, settings, error) &&
           theme_load(&theme, settings_text(settings, "general.theme"), error);
}

static void take_signals(struct loop *loop)
{
    for (int number; (number = signals_next()) != 0;) {
        if (number == SIGTSTP)
            terminal_suspend();
        else if (number == SIGWINCH || number == SIGCONT)
            loop->ui.wants_repaint = true;
        else
            loop->status = number == SIGINT ? EXIT_SUCCESS : STATUS_SIGNAL + number;
        loop->is_dirty = loop->is_urgent = true;
    }
}

static void take_keys(struct loop *loop, bool timed_out)
{
    struct key_event event;
    while (!loop->ui.wants_quit && !loop->ui.wants_input_flushed &&
           input_next(&loop->input, timed_out, &event)) {
        ui_key(&loop->ui, &event);
        loop->is_dirty = loop->is_urgent = true;
    }
    const bool may_be_esc = loop->input.length > 0 && !timed_out;
    loop->input_due_ns = may_be_esc ? clock_monotonic_ns() + ESCAPE_WAIT_NS : NEVER_NS;
}

/* False when the terminal has gone away. */
static bool read_input(struct input *input)
{
    const ssize_t count =
        read(STDIN_FILENO, input->bytes + input->length, sizeof input->bytes - 1 - input->length);
    input->length += count > 0 ? (size_t)count : 0;
    return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

static bool is_ready(int fd, short events)
{
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, 0) > 0;
}

/* Decodes what it drops, so as not to lose the start or the end of a paste. */
static void drop_typeahead(struct loop *loop)
{
    enum {
        MOST_READS = 1024
    };
    struct key_event ignored;
    for (int i = 0; i < MOST_READS; i++) {
        while (input_next(&loop->input, false, &ignored))
            continue;
        if (!is_ready(STDIN_FILENO, POLLIN) || !read_input(&loop->input))
            break;
    }
    loop->ui.wants_input_flushed = false;
}

static uint64_t frame_due_ns(const struct loop *loop)
{
    /* The next tick usually comes first, and takes those lines along. */
    if (!loop->is_dirty)
        return loop->has_lines_left ? loop->pacing.drawn_ns + REST_OF_FRAME_NS : NEVER_NS;
    return loop->is_urgent ? 0 : pacing_next_frame_ns(&loop->pacing);
}

static void draw(struct loop *loop)
{
    if (loop->ui.wants_repaint)
        terminal_reset();
    if (loop->ui.wants_input_flushed)
        drop_typeahead(loop);
    ui_draw(&loop->ui, terminal_canvas());
    const bool is_rationed = loop->is_slow && !loop->is_urgent;
    const uint64_t start_ns = clock_monotonic_ns();
    loop->has_lines_left = !terminal_show(is_rationed ? SLOW_LINK_FRAME_BYTES : SIZE_MAX);
    const uint64_t now_ns = clock_monotonic_ns();
    if (now_ns - start_ns > BLOCKED_WRITE_NS && !loop->is_urgent)
        pacing_note_full_queue(&loop->pacing, now_ns);
    /* The first readings follow the first frame at once, and should not wait for their turn. */
    loop->pacing.drawn_ns = loop->session->model.round > 0 ? now_ns : 0;
    loop->ui.wants_repaint = loop->is_dirty = loop->is_urgent = false;
}

static void take_news(struct loop *loop, enum news news)
{
    struct ui *ui = &loop->ui;
    if (news == NEWS_FAILED) {
        loop->error = loop->session->error;
        loop->status = EXIT_FAILURE;
    }
    if (news == NEWS_TICK && ui->recording != NULL)
        live_recording_tick(ui->recording);
    if (news != NEWS_NONE || ui->dialog.is_open) {
        const enum guard_stage stage = ui->dialog.shown_stage;
        (news == NEWS_TICK ? ui_tick : ui_update)(ui);
        loop->is_urgent |= stage != ui->dialog.shown_stage || news == NEWS_UPDATE;
        loop->is_dirty |= news != NEWS_NONE || loop->is_urgent;
    }
    if (ui->message[0] != '\0' && clock_monotonic_ns() >= ui->message_until_ns) {
        ui->message[0] = '\0';
        loop->is_dirty = true;
    }
}

static void run_once(struct loop *loop)
{
    /* A terminal that is not reading gets no frame: the next one replaces it. */
    const bool is_due = clock_monotonic_ns() >= frame_due_ns(loop);
    const bool is_blocked = is_due && !is_ready(STDOUT_FILENO, POLLOUT);
    if (is_blocked && !loop->is_urgent)
        pacing_note_full_queue(&loop->pacing, clock_monotonic_ns());
    else if (is_due && !is_blocked)
        draw(loop);

    struct pollfd fds[] = {
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = is_blocked ? STDOUT_FILENO : -1, .events = POLLOUT},
    };
    uint64_t deadline_ns = smaller(loop->input_due_ns, is_blocked ? NEVER_NS : frame_due_ns(loop));
    if (loop->ui.message[0] != '\0')
        deadline_ns = smaller(deadline_ns, loop->ui.message_until_ns);
    take_news(loop, session_wait(loop->session, fds, COUNT_OF(fds), deadline_ns));
    take_signals(loop);

    if (fds[0].revents != 0 && loop->ui.wants_input_flushed) {
        drop_typeahead(loop);
        loop->ui.wants_input_flushed = true;
    }
    if ((fds[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0)
        loop->status = STATUS_SIGNAL + SIGHUP;
    else if (fds[0].revents != 0 && is_ready(STDIN_FILENO, POLLIN))
        loop->status = read_input(&loop->input) ? loop->status : STATUS_SIGNAL + SIGHUP;
    if (fds[0].revents != 0 || clock_monotonic_ns() >= loop->input_due_ns)
        take_keys(loop, fds[0].revents == 0);
    if (loop->ui.wants_quit && loop->status == STATUS_RUNNING)
        loop->status = EXIT_SUCCESS;
}

static void shed_in_worker(void *context)
{
    struct session *session = context;
    terminal_forget();
    board_free(&session->board);
    model_free(&session->model);
}

static void set_shedding(struct session *session, void (*shed)(void *))
{
    if (session->supervisor != NULL) {
        session->supervisor->shared.shed = shed;
        session->supervisor->shared.shed_context = session;
    }
}

static bool start(struct loop *loop)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH};
    struct session *session = loop->session;
    struct terminal_options options = {
        .takes_mouse = settings_bool(&session->settings, "general.mouse"),
        .is_slow = loop->is_slow,
    };
    if (!ui_init(&loop->ui, &session->board, &session->settings, &loop->error) ||
        !theme_load(&options.theme, settings_text(&session->settings, "general.theme"),
                    &loop->error) ||
        !theme_load(&options.mono, "mono", &loop->error))
        return false;
    loop->ui.session = session;
    loop->ui.recording = session->supervisor != NULL ? live_recording_new(session) : NULL;
    ui_update(&loop->ui);
    /* Before ncurses starts, so that it leaves these alone. */
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        signals_catch(caught[i]);
    signals_catch_deadly();
    return terminal_open(&options, &loop->error);
}

int tui_run(struct session *session)
{
    struct loop *loop = xcalloc(1, sizeof *loop);
    loop->session = session;
    loop->input_due_ns = NEVER_NS;
    loop->is_dirty = loop->is_urgent = true;
    loop->is_slow = settings_bool(&session->settings, "general.slow_link");
    loop->status = EXIT_FAILURE;
    if (start(loop)) {
        set_shedding(session, shed_in_worker);
        for (loop->status = STATUS_RUNNING; loop->status == STATUS_RUNNING;)
            run_once(loop);
        set_shedding(session, NULL);
        terminal_close();
    }
    const int status = loop->status;
    if (status == EXIT_FAILURE) {
        char text[sizeof loop->error.text];
        text_sanitize(text, sizeof text, loop->error.text);
        fprintf(stderr, "hwtop: %s\n", text);
    }
    ui_free(&loop->ui);
    if (loop->ui.recording != NULL)
        live_recording_free(loop->ui.recording);
    free(loop);
    return status;
}
