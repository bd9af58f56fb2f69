/* The line-by-line texts of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

/* Reads an open file from its start, until its end or until `enough` (or NULL) has been seen.
 * Returns 0 or an errno. */
int lines_reread(int fd, struct buffer *out, const char *enough);

/* The start of the next line, or NULL after the last. */
const char *lines_next(const char *line);
/* What follows `label` and blanks, where it starts a line or a word; NULL if nowhere. */
const char *lines_find(const char *text, const char *label);
bool lines_number(const char *text, const char *label, uint64_t *value);
/* Ends the buffer at the end of the line in which `from` lies, and returns `from`. */
const char *lines_cut(struct buffer *text, const char *from);

/* Takes a decimal number after any blanks, and advances. Inline: a thread's stat has dozens. */
static inline bool lines_take_number(const char **text, uint64_t *value)
{
    const char *at = *text;
    while (*at == ' ' || *at == '\t')
        at++;
    if (*at < '0' || *at > '9')
        return false;
    uint64_t number = 0;
    for (unsigned digit; (digit = (unsigned)(*at - '0')) <= 9; at++) {
        if (number >= UINT64_MAX / 10 && number > (UINT64_MAX - digit) / 10)
            return false;
        number = number * 10 + digit;
    }
    *value = number;
    *text = at;
    return true;
}
