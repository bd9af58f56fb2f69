#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/bounds.h"
#include "base/map.h"

static int fold(char letter)
{
    const unsigned char byte = (unsigned char)letter;
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

bool text_copy(char *out, size_t size, const char *text)
{
    const size_t length = strnlen(text, size);
    const size_t kept = length < size ? length : size - 1;
    memmove(out, text, kept);
    out[kept] = '\0';
    return length < size;
}

char *text_put_number(char *out, uint64_t number)
{
    char *end = out + 1;
    for (uint64_t tenth = number / 10, power = 1; power <= tenth; power *= 10)
        end++;
    for (char *at = end; at > out; number /= 10)
        *--at = (char)('0' + number % 10);
    return end;
}

bool text_vformat(char *out, size_t size, const char *format, va_list args)
{
    const int length = vsnprintf(out, size, format, args);
    if (length < 0)
        out[0] = '\0';
    return length >= 0 && (size_t)length < size;
}

bool text_format(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const bool whole = text_vformat(out, size, format, args);
    va_end(args);
    return whole;
}

bool text_append(char *out, size_t size, const char *format, ...)
{
    const size_t length = strlen(out);
    va_list args;
    va_start(args, format);
    const bool whole = text_vformat(out + length, size - length, format, args);
    va_end(args);
    return whole;
}

bool text_equal_nocase(const char *a, const char *b)
{
    while (*a != '\0' && fold(*a) == fold(*b)) {
        a++;
        b++;
    }
    return *a == '\0' && *b == '\0';
}

bool text_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix != '\0'; prefix++, text++) {
        if (*text != *prefix)
            return NULL;
    }
    return text;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

const char *text_after_nocase(const char *text, const char *prefix)
{
    for (; *prefix != '\0'; prefix++, text++) {
        if (fold(*text) != fold(*prefix))
            return NULL;
    }
    return text;
}

bool text_holds_nocase(const char *text, const char *part)
{
    while (*text != '\0' && text_after_nocase(text, part) == NULL)
        text++;
    return *text != '\0' || *part == '\0';
}

char *text_lower(char *text)
{
    for (char *at = text; *at != '\0'; at++)
        *at = (char)fold(*at);
    return text;
}

char *text_upper(char *text)
{
    for (char *at = text; *at != '\0'; at++)
        *at = (char)(*at >= 'a' && *at <= 'z' ? *at - ('a' - 'A') : *at);
    return text;
}

/* The pattern after its first element, if that element matches the letter. */
static const char *glob_step(const char *pattern, char letter)
{
    if (*pattern == '\\' && pattern[1] != '\0')
        return fold(pattern[1]) == fold(letter) ? pattern + 2 : NULL;
    const char *end = *pattern == '[' && pattern[1] != '\0' ? strchr(pattern + 2, ']') : NULL;
    if (end == NULL)
        return *pattern == '?' || fold(*pattern) == fold(letter) ? pattern + 1 : NULL;

    const bool negated = pattern[1] == '!' || pattern[1] == '^';
    bool found = false;
    for (const char *at = pattern + (negated ? 2 : 1); at < end; at++) {
        const int low = fold(*at);
        if (at[1] == '-' && at + 2 < end)
            at += 2;
        found = found || (fold(letter) >= low && fold(letter) <= fold(*at));
    }
    return found != negated ? end + 1 : NULL;
}

bool text_glob(const char *pattern, const char *text)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
            if (*pattern == '\0')
                return true;
            continue;
        }
        pattern = glob_step(pattern, *text++);
        if (pattern == NULL) {
            if (after_star == NULL)
                return false;
            pattern = after_star;
            text = ++retry;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool text_is_glob(const char *pattern)
{
    return strpbrk(pattern, "*?[\\") != NULL;
}

static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (is_digit(text[count]))
        count++;
    return count;
}

int text_compare_natural(const char *a, const char *b)
{
    size_t at = 0;
    while (a[at] != '\0' && a[at] == b[at])
        at++;
    /* Where they part inside a number, the longer number is the larger. */
    const size_t a_digits = count_digits(a + at);
    const size_t b_digits = count_digits(b + at);
    const bool is_in_number = (at > 0 && is_digit(a[at - 1])) || (a_digits > 0 && b_digits > 0);
    if (is_in_number && a_digits != b_digits)
        return a_digits < b_digits ? -1 : 1;
    return (unsigned char)a[at] - (unsigned char)b[at];
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t costs[sizeof((struct spelling *)0)->best];
    const size_t length = strnlen(b, COUNT_OF(costs) - 1);
    for (size_t j = 0; j <= length; j++)
        costs[j] = j;
    for (; *a != '\0'; a++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replaced = diagonal + (fold(*a) != fold(b[j - 1]));
            diagonal = costs[j];
            costs[j] = smaller(replaced, smaller(costs[j], costs[j - 1]) + 1);
        }
    }
    return costs[length];
}

void spelling_offer(struct spelling *spelling, const char *candidate)
{
    const size_t distance = edit_distance(spelling->typed, candidate);
    if (spelling->best[0] == '\0' || distance < spelling->distance) {
        text_copy(spelling->best, sizeof spelling->best, candidate);
        spelling->distance = distance;
    }
}

const char *text_intern(const char *text)
{
    /* A hostile recording or plugin must not fill memory through here. */
    enum {
        MAX_BYTES = 4 << 20,
        OVERHEAD_BYTES = 64
    };
    static struct map pool;
    static size_t bytes;
    char *copy = map_get(&pool, text);
    if (copy != NULL)
        return copy;
    if (bytes > MAX_BYTES)
        return "(too many different texts)";
    copy = xstrdup(text);
    bytes += strlen(copy) + OVERHEAD_BYTES;
    map_put(&pool, copy, copy);
    return copy;
}
