#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

#define REPLACEMENT_CHARACTER UINT32_C(0xFFFD)

/* These always terminate `out`, and return false when the text had to be cut. */
bool text_copy(char *out, size_t size, const char *text);
bool text_format(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
bool text_vformat(char *out, size_t size, const char *format, va_list args) PRINTF_LIKE(3, 0);
bool text_append(char *out, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
/* For where printf is too slow. It needs room for 20 digits, adds no NUL, and returns the end. */
char *text_put_number(char *out, uint64_t number);

/* Inline, since most calls search a list and end at the first letter. */
static inline bool text_equal(const char *a, const char *b)
{
    return a == b || (a != NULL && b != NULL && a[0] == b[0] && strcmp(a, b) == 0);
}

bool text_equal_nocase(const char *a, const char *b);
bool text_ends_with(const char *text, const char *suffix);
/* What follows `prefix`, or NULL when `text` does not start with it. */
const char *text_after(const char *text, const char *prefix);
char *text_trim(char *text);
/* Letter case is ASCII's here. toupper, strcasecmp and their kin follow the locale, and in a
 * Turkish one the capital of i is no I. */
const char *text_after_nocase(const char *text, const char *prefix);
bool text_holds_nocase(const char *text, const char *part);
char *text_lower(char *text);
char *text_upper(char *text);

/* Shell-style `* ? [a-z]` over the whole text, in any letter case. */
bool text_glob(const char *pattern, const char *text);
bool text_is_glob(const char *pattern);

/* Orders runs of digits by value: s0.9 before s0.10. */
int text_compare_natural(const char *a, const char *b);

/* Finds the nearest spelling: start with {.typed = word}, offer each candidate, read `best`. */
struct spelling {
    const char *typed;
    char best[128];
    size_t distance;
};
void spelling_offer(struct spelling *spelling, const char *candidate);

/* One lasting copy of each distinct text. For bounded sets such as reasons, never for names. */
const char *text_intern(const char *text) NEVER_NULL;

/* Decodes one character and advances. Bad UTF-8 gives REPLACEMENT_CHARACTER and skips a byte. */
uint32_t utf8_next(const char **text);
size_t utf8_encode(uint32_t character, char out[4]);
/* True for what could steer a terminal or reorder a line. */
bool character_is_control(uint32_t character);
/* Copies outside text for one line of a terminal or log: controls and bad UTF-8 become `?`. */
void text_sanitize(char *out, size_t size, const char *text);
