#define NCURSES_WIDECHAR 1

#include "tui/terminal.h"

#include <curses.h>
#include <langinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/files.h"
#include "base/text.h"

enum {
    MAX_SIDE = 2000,
    RUN_CELLS = 64,
    PRINTED_GAP_CELLS = 7, /* ncurses prints across a shorter gap rather than move over it */
    NO_BREAK_SPACE = 0xA0,
    /* The most that an xterm needs without colours: ESC [ 50;200 H, and ESC ( B ESC [ 0;1;7 m. */
    MOVE_BYTES = 9,
    STYLE_BYTES = 11,
};

#define PASTE_ON "\033[?2004h"
#define MOUSE_ON "\033[?1000h\033[?1006h"
#define PLAIN_STYLE "\033[m"
#define MODES_OFF "\033[?1006l\033[?1000l\033[?2004l"

static struct {
    SCREEN *screen;
    struct termios modes_before;
    char farewell[200]; /* undoes everything, for when ncurses cannot be trusted to */
    bool is_ascii;
    bool takes_mouse;
    cchar_t blanks[ROLE_COUNT];
    bool shows_on_blanks[ROLE_COUNT];
    struct canvas next;
    struct canvas shown;
    uint32_t pen;   /* the role of the last cell that was changed */
    int first_line; /* of the next frame */
} terminal;

static void send_text(const char *text)
{
    file_write_all(STDOUT_FILENO, text, strlen(text));
}

static void restore_at_once(void)
{
    send_text(terminal.farewell);
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal.modes_before);
}

static void prepare_farewell(void)
{
    static const char *const capabilities[] = {"sgr0", "cnorm", "rmcup"};
    text_copy(terminal.farewell, sizeof terminal.farewell, MODES_OFF);
    for (size_t i = 0; i < COUNT_OF(capabilities); i++) {
        const char *text = tigetstr(capabilities[i]);
        /* Padding, as in "$<2>", is for tputs and not for the terminal. */
        if (text != NULL)
            text_append(terminal.farewell, sizeof terminal.farewell, "%.*s",
                        (int)strcspn(text, "$"), text);
    }
    die_after(restore_at_once);
}

/* A terminal such as xterm-direct takes any colour past its first eight as red, green and blue. */
static void define_pair(short pair, const struct style *style)
{
#if NCURSES_VERSION_PATCH >= 20180127
    if (COLORS > UINT16_MAX) {
        init_extended_pair(pair, colour_direct(style->foreground),
                           colour_direct(style->background));
        return;
    }
#endif
    init_pair(pair, colour_within(style->foreground, COLORS),
              colour_within(style->background, COLORS));
}

/* Between two pairs ncurses sends the colours again, even if they are the same. */
static size_t first_role_coloured_as(const struct theme *theme, const struct style *style)
{
    size_t role = 0;
    while (theme->styles[role].foreground != style->foreground ||
           theme->styles[role].background != style->background)
        role++;
    return role;
}

static void take_theme(const struct terminal_options *options)
{
    const char *no_colour = getenv("NO_COLOR");
    const bool has_colour = (no_colour == NULL || no_colour[0] == '\0') && !options->is_slow &&
                            has_colors() && start_color() == OK && use_default_colors() == OK;
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        const struct style *style = &(has_colour ? &options->theme : &options->mono)->styles[role];
        const attr_t attributes = ((style->flags & STYLE_BOLD) != 0 ? A_BOLD : 0) |
                                  ((style->flags & STYLE_DIM) != 0 ? A_DIM : 0) |
                                  ((style->flags & STYLE_REVERSE) != 0 ? A_REVERSE : 0) |
                                  ((style->flags & STYLE_UNDERLINE) != 0 ? A_UNDERLINE : 0);
        terminal.shows_on_blanks[role] = (style->flags & (STYLE_REVERSE | STYLE_UNDERLINE)) != 0 ||
                                         (has_colour && style->background != COLOUR_DEFAULT);
        /* Plain text gets a pair too: the way back to pair 0 takes twice the bytes. */
        const short pair =
            (short)(has_colour ? first_role_coloured_as(&options->theme, style) + 1 : 0);
        if (has_colour)
            define_pair(pair, style);
        setcchar(&terminal.blanks[role], L" ", attributes, pair, NULL);
    }
}

static SCREEN *new_screen(void)
{
    /* The size comes from the terminal alone: these go stale, and may be absurd. */
    unsetenv("LINES");
    unsetenv("COLUMNS");
    if (terminfo_knows_terminal())
        return newterm(NULL, stdout, stdin);
    struct buffer description = {0};
    terminfo_fallback("hwtop-ansi", &description);
    setenv("TERMINFO", buffer_text(&description), 1);
    buffer_free(&description);
    return newterm("hwtop-ansi", stdout, stdin);
}

static void enter_modes(void)
{
    send_text(terminal.takes_mouse ? PASTE_ON MOUSE_ON : PASTE_ON);
}

bool terminal_open(const struct terminal_options *options, struct error *error)
{
    tcgetattr(STDIN_FILENO, &terminal.modes_before);
    terminal.screen = new_screen();
    if (terminal.screen == NULL)
        return fail(error, "cannot use this terminal; hwtop -b prints plain text");
    prepare_farewell();
    /* Until it has once come back from endwin, ncurses flushes at every move of the cursor: a
     * hundred writes a frame, and over ssh as many packets. After start_color, coming back would
     * also reset the user's palette. */
    endwin();
    doupdate();
    cbreak();
    noecho();
    nonl();
    idcok(stdscr, FALSE);
    /* The canvas does stdscr's job, so changes go straight to newscr and spare a copy. */
    wresize(stdscr, 1, 1);
    leaveok(newscr, TRUE);
    typeahead(-1);
    curs_set(0);
    take_theme(options);
    const char *name = getenv("TERM");
    const bool is_vintage = name != NULL && text_glob("vt[0-9]*", name);
    terminal.is_ascii =
        options->is_slow || is_vintage || !text_equal(nl_langinfo(CODESET), "UTF-8");
    terminal.takes_mouse = options->takes_mouse && !is_vintage;
    terminal_reset();
    return true;
}

void terminal_close(void)
{
    /* What a slow terminal has not taken yet is of no use now. The cut may leave a style on. */
    tcflush(STDOUT_FILENO, TCOFLUSH);
    send_text(MODES_OFF PLAIN_STYLE);
    endwin();
    terminal_forget();
}

void terminal_forget(void)
{
    delscreen(terminal.screen);
    die_after(NULL);
    canvas_free(&terminal.next);
    canvas_free(&terminal.shown);
}

void terminal_suspend(void)
{
    send_text(MODES_OFF);
    endwin();
    struct sigaction caught;
    sigaction(SIGTSTP, &(const struct sigaction){.sa_handler = SIG_DFL}, &caught);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &caught, NULL);
    terminal_reset();
}

void terminal_reset(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    /* A serial line says 0x0, and is most likely 80x24. */
    const int width = size.ws_col == 0 ? 80 : size.ws_col < MAX_SIDE ? size.ws_col : MAX_SIDE;
    const int height = size.ws_row == 0 ? 24 : size.ws_row < MAX_SIDE ? size.ws_row : MAX_SIDE;
    if (isendwin())
        doupdate();
    reset_prog_mode();
    if (width != COLS || height != LINES)
        resize_term(height, width);
    werase(newscr);
    clearok(curscr, TRUE);
    canvas_free(&terminal.next);
    canvas_free(&terminal.shown);
    terminal.next = canvas_new(width, height);
    terminal.shown = canvas_new(width, height);
    enter_modes();
}

const struct canvas *terminal_canvas(void)
{
    return &terminal.next;
}

/* False for the second half of a wide character. */
static bool make_cell(cchar_t *cell, const struct glyph *line, int x, int width, uint32_t role)
{
    uint32_t character = line[x].character;
    const bool is_wide = x + 1 < width && line[x + 1].character == 0;
    if (character == 0 && x > 0 && character_width(line[x - 1].character) == 2)
        return false;
    /* Half of a wide character, left by something drawn over the other half. */
    if (character == 0 || (character > 0x7F && character_width(character) == 2 && !is_wide))
        character = ' ';
    *cell = terminal.blanks[role];
    cell->chars[0] = (wchar_t)character;
    return true;
}

static bool same_glyph(struct glyph a, struct glyph b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

static bool is_bare(struct glyph glyph)
{
    return glyph.character == ' ' && !terminal.shows_on_blanks[glyph.role];
}

static inline bool looks_different(struct glyph a, struct glyph b)
{
    return !same_glyph(a, b) && !(is_bare(a) && is_bare(b));
}

static bool same_style(struct glyph a, struct glyph b)
{
    return terminal.blanks[a.role].attr == terminal.blanks[b.role].attr;
}

/* An upper bound for ASCII. */
static size_t bytes_to_change(const struct glyph *line, const struct glyph *shown, int width)
{
    int bytes = 0;
    struct glyph pen = {.role = ROLE_TEXT};
    for (int x = 0, end = -MOVE_BYTES; x < width; x++) {
        if (same_glyph(line[x], shown[x]))
            continue;
        if (x - end >= MOVE_BYTES) {
            bytes += MOVE_BYTES;
            end = x;
        }
        for (; end <= x; pen = line[end++])
            bytes += same_style(line[end], pen) ? 1 : 1 + STYLE_BYTES;
    }
    return (size_t)bytes + (same_style(pen, (struct glyph){.role = ROLE_TEXT}) ? 0 : STYLE_BYTES);
}

/* A few blanks go out in the style before them, which saves two changes of style. More are cheaper
 * to erase, and only plain ones can be. */
static uint32_t take_pen(const struct glyph *line, int x, int end)
{
    int blanks = 0;
    while (blanks < STYLE_BYTES && x + blanks < end && is_bare(line[x + blanks]))
        blanks++;
    if (blanks == 0)
        terminal.pen = line[x].role;
    else if (blanks == STYLE_BYTES || terminal.shows_on_blanks[terminal.pen])
        terminal.pen = terminal.shows_on_blanks[ROLE_TEXT] ? line[x].role : ROLE_TEXT;
    return terminal.pen;
}

static void show_run(int y, const struct glyph *line, int x, int end, int width)
{
    cchar_t run[RUN_CELLS];
    for (int count; x < end; x += count) {
        for (count = 0; count < RUN_CELLS && x + count < end; count++)
            make_cell(&run[count], line, x + count, width, take_pen(line, x + count, end));
        mvwadd_wchnstr(newscr, y, x, run, count);
    }
}

static void show_each_cell(int y, const struct glyph *line, int width)
{
    for (int x = 0; x < width; x++) {
        cchar_t cell;
        if (make_cell(&cell, line, x, width, line[x].role))
            mvwadd_wchnstr(newscr, y, x, &cell, 1);
    }
}

static bool has_half(const struct glyph *line, int x, int end)
{
    while (x < end && line[x].character != 0)
        x++;
    return x < end;
}

static void show_line(int y, const struct glyph *line, struct glyph *shown, int width)
{
    for (int x = 0; x < width; x++) {
        if (!looks_different(line[x], shown[x]))
            continue;
        int end = x + 1;
        for (int at = end; at < width && at - end < PRINTED_GAP_CELLS; at++)
            end = looks_different(line[at], shown[at]) ? at + 1 : end;
        const int reach = smaller(end + 1, width);
        if (has_half(line, x, reach) || has_half(shown, x, reach)) {
            show_each_cell(y, line, width);
            break;
        }
        show_run(y, line, x, end, width);
        x = end;
    }
    memcpy(shown, line, (size_t)width * sizeof *line);
}

static bool is_heading(struct glyph glyph)
{
    return glyph.role == ROLE_HEADING || glyph.role == ROLE_TITLE;
}

static bool headings_have_changed(void)
{
    for (int i = 0; i < terminal.next.width * terminal.next.height; i++) {
        const struct glyph next = terminal.next.glyphs[i];
        const struct glyph shown = terminal.shown.glyphs[i];
        if ((is_heading(next) || is_heading(shown)) && !same_glyph(next, shown))
            return true;
    }
    return false;
}

static void convert_to_ascii(const struct canvas *canvas)
{
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        struct glyph *glyph = &canvas->glyphs[i];
        glyph->character =
            glyph->character != 0 ? (uint8_t)character_to_ascii(glyph->character) : ' ';
    }
}

/* Blanks that end a line are erased or trimmed on their way, and a bar would lose its colour. */
static void keep_bars_whole(const struct canvas *canvas)
{
    for (int y = 0; y < canvas->height; y++) {
        struct glyph *line = canvas_at(canvas, 0, y);
        for (int x = canvas->width - 1;
             x >= 0 && line[x].character == ' ' &&
             (line[x].role == ROLE_HEADING || line[x].role == ROLE_SELECTED);
             x--)
            line[x].character = NO_BREAK_SPACE;
    }
}

bool terminal_show(size_t budget_bytes)
{
    if (terminal.is_ascii)
        convert_to_ascii(&terminal.next);
    else
        keep_bars_whole(&terminal.next);
    /* Half of a frame whose columns have moved would put numbers under the wrong headings. */
    const bool is_rationed = budget_bytes < SIZE_MAX && !headings_have_changed();
    const int width = terminal.next.width;
    size_t bytes = 0;
    bool fits = true;
    for (int i = 0; fits && i < terminal.next.height; i++) {
        const int y = (terminal.first_line + i) % terminal.next.height;
        const struct glyph *line = canvas_at(&terminal.next, 0, y);
        struct glyph *shown = canvas_at(&terminal.shown, 0, y);
        if (memcmp(line, shown, (size_t)width * sizeof *line) == 0)
            continue;
        const size_t line_bytes = is_rationed ? bytes_to_change(line, shown, width) : 0;
        fits = bytes == 0 || bytes + line_bytes <= budget_bytes;
        bytes += line_bytes;
        if (fits)
            show_line(y, line, shown, width);
        else
            terminal.first_line = y;
    }
    doupdate();
    return fits;
}
