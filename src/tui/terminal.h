/* The terminal, through ncurses. Only terminal.c and terminfo.c include its headers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "draw/canvas.h"
#include "tui/theme.h"

struct terminal_options {
    struct theme theme;
    struct theme mono; /* where there is to be no colour */
    bool takes_mouse;
    bool is_slow; /* ASCII and no colour, to save bytes */
};

/* From here on the terminal is restored however hwtop ends, short of SIGKILL. */
bool terminal_open(const struct terminal_options *options, struct error *error);
void terminal_close(void);
/* Frees the screen and sends nothing, as a child process must. */
void terminal_forget(void);
/* Restores the terminal, stops the process, and takes the terminal again once continued. */
void terminal_suspend(void);
/* Takes on the terminal's present size, and forgets what is on it. */
void terminal_reset(void);

/* The canvas to draw the next frame on. */
const struct canvas *terminal_canvas(void);
/* Sends the lines that have changed, as far as the budget goes but at least one, and all of them
 * if a heading has. False when some are left: the next call starts with those. */
bool terminal_show(size_t budget_bytes);

/* terminfo.c. Asking first matters, since a newterm that fails leaks its screen. */
bool terminfo_knows_terminal(void);
/* The value for $TERMINFO that describes a plain ANSI terminal of this name. */
void terminfo_fallback(const char *name, struct buffer *out);
