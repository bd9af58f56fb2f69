/* A grid of characters with roles. Views and widgets draw here; only src/tui knows ncurses.
 * Draw in Unicode: an ASCII terminal gets `character_to_ascii` of each cell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

/* What a piece of text means. Themes map roles to colours; colour is never the only carrier. */
enum role {
    ROLE_TEXT,
    ROLE_DIM,
    ROLE_TITLE,
    ROLE_HEADING,
    ROLE_SELECTED,
    ROLE_KEY,
    ROLE_ACCENT,
    ROLE_GOOD,
    ROLE_WARNING,
    ROLE_CRITICAL,
    ROLE_WATCHED,
    ROLE_CHANGED,
    ROLE_BANNER,
    ROLE_HEAT_0, /* cold to hot */
    ROLE_HEAT_1,
    ROLE_HEAT_2,
    ROLE_HEAT_3,
    ROLE_HEAT_4,
    ROLE_SERIES_0, /* lines of one plot */
    ROLE_SERIES_1,
    ROLE_SERIES_2,
    ROLE_SERIES_3,
    ROLE_LIMIT,      /* a threshold drawn across them */
    ROLE_LINK_GREEN, /* the colours by which Aries links are known */
    ROLE_LINK_BLACK,
    ROLE_LINK_BLUE,
    ROLE_COUNT,
};

struct glyph {
    uint32_t character : 24; /* 0 in the second cell of a wide character */
    uint32_t role : 8;
};

/* A window on a grid. Coordinates are the window's own, and all drawing is clipped to it. */
struct canvas {
    struct glyph *glyphs;
    int stride;
    int width;
    int height;
};

struct canvas canvas_new(int width, int height);
void canvas_free(struct canvas *canvas);
struct canvas canvas_window(const struct canvas *canvas, int x, int y, int width, int height);

void canvas_clear(const struct canvas *canvas);
void canvas_fill(const struct canvas *canvas, int x, int y, int width, enum role role,
                 uint32_t character);
void canvas_restyle(const struct canvas *canvas, int x, int y, int width, enum role role);

/* NULL outside the window. */
static inline struct glyph *canvas_at(const struct canvas *canvas, int x, int y)
{
    if (x < 0 || y < 0 || x >= canvas->width || y >= canvas->height)
        return NULL;
    return &canvas->glyphs[y * canvas->stride + x];
}

static inline void canvas_put(const struct canvas *canvas, int x, int y, enum role role,
                              uint32_t character)
{
    struct glyph *glyph = canvas_at(canvas, x, y);
    if (glyph != NULL)
        *glyph = (struct glyph){.character = character & 0xFFFFFF, .role = role & 0xFF};
}

/* These return the column after the text. Any text is safe: controls are drawn as `?`. */
int canvas_text(const struct canvas *canvas, int x, int y, enum role role, const char *text);
int canvas_printf(const struct canvas *canvas, int x, int y, enum role role, const char *format,
                  ...) PRINTF_LIKE(5, 6);
/* At most `width` cells, ending in an ellipsis when cut. For words, never for numbers. */
int canvas_text_cut(const struct canvas *canvas, int x, int y, int width, enum role role,
                    const char *text);
/* All of the text or, where it would not fit, none. For numbers. */
int canvas_text_whole(const struct canvas *canvas, int x, int y, enum role role, const char *text);
/* The same, ending just before column `right`. */
void canvas_text_right(const struct canvas *canvas, int right, int y, enum role role,
                       const char *text);

int character_width(uint32_t character);
int text_width(const char *text);
char character_to_ascii(uint32_t character);
/* The canvas as lines of UTF-8 without trailing blanks. */
void canvas_dump(const struct canvas *canvas, struct buffer *out);
