/* What a capture's writer and its player share; docs/field-reports.md describes the format. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "capture/policy.h"
#include "os/os.h"
#include "worker/driver_run.h"

#define CAPTURE_FIRST_LINE "hwtop-capture 1"

enum {
    CAPTURE_NAME_SIZE = 1024
};

/* Adds a space and one word, in which any byte but visible ASCII is %XX. No bytes is a lone %. */
void line_add_bytes(struct buffer *line, const void *bytes, size_t length);
void line_add_text(struct buffer *line, const char *text);
/* Turns such a word back into its bytes. */
bool line_take_word(const char *word, struct buffer *out);

/* What stands for a path in the calls on a perf event. */
void perf_event_name(char out[CAPTURE_NAME_SIZE], const struct perf_event_attr *attr, int cpu);

/* A library goes past the seam, so a driver that is played again has none, then or when taken. */
void *capture_refuse_library(const char *name, struct error *error);

/* What is known about each open descriptor. */
struct open_file {
    int fd;
    char *name;
    uint64_t position;
    bool is_counter; /* every read starts afresh */
    const struct safe_paths *safe;
    struct buffer content; /* its rewritten text, or its mask */
};

struct open_files {
    struct open_file *files;
    size_t count;
    size_t capacity;
};

/* The result lasts until the next file is added or removed. */
struct open_file *open_files_add(struct open_files *files, int fd, const char *name) NEVER_NULL;
struct open_file *open_files_find(const struct open_files *files, int fd);
void open_files_remove(struct open_files *files, int fd);

enum setting_use {
    SETTING_IS_DEFAULT,
    SETTING_IS_USED,
    SETTING_IS_SAVED,
    SETTING_IS_DISABLED,
};

/* What the policies of these backends' drivers say of a setting. */
enum setting_use capture_setting_use(const struct backend *const *backends, const char *name);

/* One tick of a source, the first with its probe. */
enum source_state capture_step(struct driver_run *run);
