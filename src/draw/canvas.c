#include "draw/canvas.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/bounds.h"
#include "base/text.h"

enum {
    ELLIPSIS = 0x2026
};

struct canvas canvas_new(int width, int height)
{
    struct canvas canvas = {.width = larger(width, 0), .height = larger(height, 0)};
    canvas.stride = canvas.width;
    canvas.glyphs = xcalloc((size_t)canvas.width * (size_t)canvas.height, sizeof *canvas.glyphs);
    canvas_clear(&canvas);
    return canvas;
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->glyphs);
    *canvas = (struct canvas){0};
}

struct canvas canvas_window(const struct canvas *canvas, int x, int y, int width, int height)
{
    struct glyph *corner = canvas_at(canvas, x, y);
    if (corner == NULL || width <= 0 || height <= 0)
        return (struct canvas){0};
    return (struct canvas){
        .glyphs = corner,
        .stride = canvas->stride,
        .width = smaller(width, canvas->width - x),
        .height = smaller(height, canvas->height - y),
    };
}

void canvas_clear(const struct canvas *canvas)
{
    canvas_fill(canvas, 0, 0, canvas->width, ROLE_TEXT, ' ');
    for (int y = 1; y < canvas->height && canvas->width > 0; y++)
        memcpy(&canvas->glyphs[y * canvas->stride], canvas->glyphs,
               (size_t)canvas->width * sizeof *canvas->glyphs);
}

void canvas_fill(const struct canvas *canvas, int x, int y, int width, enum role role,
                 uint32_t character)
{
    for (int i = 0; i < width; i++)
        canvas_put(canvas, x + i, y, role, character);
}

void canvas_restyle(const struct canvas *canvas, int x, int y, int width, enum role role)
{
    for (int i = 0; i < width; i++) {
        struct glyph *glyph = canvas_at(canvas, x + i, y);
        if (glyph != NULL)
            glyph->role = role & 0xFF;
    }
}

int character_width(uint32_t character)
{
    /* Lines, blocks and Braille make up the graphs. */
    if (character < 0x300 || (character >= 0x2500 && character <= 0x25FC) || character >> 8 == 0x28)
        return 1;
    const int width = wcwidth((wchar_t)character);
    return width < 0 ? 1 : width;
}

static bool is_plain(char byte)
{
    return byte >= ' ' && byte < 0x7F;
}

static uint32_t next_shown(const char **text)
{
    const char byte = **text;
    if (is_plain(byte)) {
        (*text)++;
        return (uint8_t)byte;
    }
    const uint32_t character = utf8_next(text);
    return character == REPLACEMENT_CHARACTER || character_is_control(character) ? '?' : character;
}

int text_width(const char *text)
{
    int width = 0;
    for (; is_plain(*text); text++)
        width++;
    while (*text != '\0')
        width += character_width(next_shown(&text));
    return width;
}

/* Stops before the first character that would pass column `limit`. */
static int draw_until(const struct canvas *canvas, int x, int y, int limit, enum role role,
                      const char *text)
{
    /* Most text is ASCII and lies inside the window. */
    struct glyph *glyph = canvas_at(canvas, x, y);
    for (const int end = glyph != NULL ? smaller(limit, canvas->width) : x;
         x < end && is_plain(*text); x++)
        *glyph++ = (struct glyph){.character = (uint8_t)*text++, .role = role & 0xFF};
    while (*text != '\0') {
        const uint32_t character = next_shown(&text);
        const int width = character_width(character);
        if (x + width > limit)
            break;
        if (width > 0)
            canvas_put(canvas, x, y, role, character);
        if (width > 1)
            canvas_put(canvas, x + 1, y, role, 0);
        x += width;
    }
    return x;
}

int canvas_text(const struct canvas *canvas, int x, int y, enum role role, const char *text)
{
    return draw_until(canvas, x, y, INT32_MAX / 2, role, text);
}

int canvas_printf(const struct canvas *canvas, int x, int y, enum role role, const char *format,
                  ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    return canvas_text(canvas, x, y, role, text);
}

int canvas_text_cut(const struct canvas *canvas, int x, int y, int width, enum role role,
                    const char *text)
{
    width = smaller(width, canvas->width - x);
    if (width <= 0)
        return x;
    if (text_width(text) <= width)
        return canvas_text(canvas, x, y, role, text);
    x = draw_until(canvas, x, y, x + width - 1, role, text);
    canvas_put(canvas, x, y, role, ELLIPSIS);
    return x + 1;
}

int canvas_text_whole(const struct canvas *canvas, int x, int y, enum role role, const char *text)
{
    const int end = x + text_width(text);
    if (x >= 0 && end <= canvas->width)
        canvas_text(canvas, x, y, role, text);
    return end;
}

void canvas_text_right(const struct canvas *canvas, int right, int y, enum role role,
                       const char *text)
{
    canvas_text_whole(canvas, right - text_width(text), y, role, text);
}

/* By the height of its dots, which keeps the shape of a line. */
static char braille_to_ascii(uint32_t dots)
{
    const bool is_high = (dots & 0x1B) != 0;
    const bool is_low = (dots & 0xE4) != 0;
    return " '.:"[is_high + 2 * is_low];
}

char character_to_ascii(uint32_t character)
{
    static const struct {
        const char *from;
        const char *to;
    } pairs[] = {
        {"▁▂▃▄▅▆▇█▏▎▍▌▋▊▉░▒▓", "_.,-=+*#::::###.:#"},
        {"─━╸┄╌│┃┊├└╰┌┐┘┤┬┴┼", "-#:--|||+``+++++++"},
        {"▲▼△▽▸▶▾◂◀↑↓→←‹›", "^v^v>>v<<^v><<>"},
        {"…·•●○◆■□×÷µ°—–−≈≤≥✓✗±", "~.*Oo@#ox/u ---~<>+x+"},
    };
    if (character < 0x7F)
        return (char)character;
    if (character >= 0x2800 && character <= 0x28FF)
        return braille_to_ascii(character & 0xFF);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *to = pairs[i].to;
        for (const char *from = pairs[i].from; *from != '\0'; to++) {
            if (utf8_next(&from) == character)
                return *to;
        }
    }
    return '?';
}

void canvas_dump(const struct canvas *canvas, struct buffer *out)
{
    for (int y = 0; y < canvas->height; y++) {
        const struct glyph *line = &canvas->glyphs[y * canvas->stride];
        int end = canvas->width;
        while (end > 0 && line[end - 1].character == ' ')
            end--;
        for (int x = 0; x < end; x++) {
            char bytes[4];
            if (line[x].character != 0)
                buffer_add(out, bytes, utf8_encode(line[x].character, bytes));
        }
        buffer_add_byte(out, '\n');
    }
}
