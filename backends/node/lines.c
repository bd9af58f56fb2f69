#include "backends/node/lines.h"

#include <errno.h>
#include <string.h>

#include "os/os.h"

enum {
    CHUNK_BYTES = 16384,
    MAX_BYTES = 4 << 20
};

int lines_reread(int fd, struct buffer *out, const char *enough)
{
    buffer_clear(out);
    while (out->length < MAX_BYTES) {
        ssize_t got =
            os->pread(fd, buffer_reserve(out, CHUNK_BYTES), CHUNK_BYTES, (off_t)out->length);
        if (got < 0)
            return errno;
        buffer_resize(out, out->length + (size_t)got);
        /* Each of these files is made in one piece, so a short read is the last. */
        if (got < CHUNK_BYTES || (enough != NULL && strstr(buffer_text(out), enough) != NULL))
            return 0;
    }
    return EFBIG;
}

const char *lines_next(const char *line)
{
    const char *end = strchr(line, '\n');
    return end != NULL && end[1] != '\0' ? end + 1 : NULL;
}

const char *lines_find(const char *text, const char *label)
{
    for (const char *at = strstr(text, label); at != NULL; at = strstr(at + 1, label))
        if (at == text || at[-1] == '\n' || at[-1] == ' ') {
            at += strlen(label);
            return at + strspn(at, " \t");
        }
    return NULL;
}

bool lines_number(const char *text, const char *label, uint64_t *value)
{
    const char *at = lines_find(text, label);
    return at != NULL && lines_take_number(&at, value);
}

const char *lines_cut(struct buffer *text, const char *from)
{
    buffer_resize(text, (size_t)(from - text->data) + strcspn(from, "\n"));
    return from;
}
