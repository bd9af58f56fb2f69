#include "capture/lines.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"

void line_add_bytes(struct buffer *line, const void *bytes, size_t length)
{
    buffer_add_text(line, length > 0 ? " " : " %");
    for (size_t i = 0; i < length; i++) {
        const uint8_t byte = ((const uint8_t *)bytes)[i];
        if (byte > ' ' && byte <= '~' && byte != '%')
            buffer_add_byte(line, byte);
        else
            buffer_printf(line, "%%%02X", byte);
    }
}

void line_add_text(struct buffer *line, const char *text)
{
    line_add_bytes(line, text, strlen(text));
}

bool line_take_word(const char *word, struct buffer *out)
{
    buffer_clear(out);
    for (const char *at = text_equal(word, "%") ? "" : word; *at != '\0'; at++) {
        uint64_t byte = (uint8_t)*at;
        if (*at == '%') {
            if (at[1] == '\0' || at[2] == '\0' || !parse_hex((char[]){at[1], at[2], 0}, &byte))
                return false;
            at += 2;
        }
        buffer_add_byte(out, (uint8_t)byte);
    }
    return true;
}

void perf_event_name(char out[CAPTURE_NAME_SIZE], const struct perf_event_attr *attr, int cpu)
{
    text_format(out, CAPTURE_NAME_SIZE,
                "perf:type=%" PRIu32 ",cpu=%d,config=0x%" PRIx64 ",config1=0x%" PRIx64, attr->type,
                cpu, (uint64_t)attr->config, (uint64_t)attr->config1);
}

void *capture_refuse_library(const char *name, struct error *error)
{
    error_set(error, "%s is not in a capture", name);
    return NULL;
}

struct open_file *open_files_add(struct open_files *files, int fd, const char *name)
{
    files->files =
        grow_array(files->files, &files->capacity, files->count + 1, sizeof *files->files);
    files->files[files->count] = (struct open_file){
        .fd = fd, .name = xstrdup(name), .is_counter = text_after(name, "perf:") != NULL};
    return &files->files[files->count++];
}

struct open_file *open_files_find(const struct open_files *files, int fd)
{
    for (size_t i = files->count; i-- > 0;) {
        if (files->files[i].fd == fd)
            return &files->files[i];
    }
    return NULL;
}

void open_files_remove(struct open_files *files, int fd)
{
    struct open_file *file = open_files_find(files, fd);
    if (file == NULL)
        return;
    free(file->name);
    buffer_free(&file->content);
    *file = files->files[--files->count];
}

enum setting_use capture_setting_use(const struct backend *const *backends, const char *name)
{
    for (; *backends != NULL; backends++) {
        for (const struct driver *const *driver = (*backends)->drivers; *driver != NULL; driver++) {
            const struct capture_policy *policy = (*driver)->capture;
            if (policy == NULL)
                continue;
            if (policy_names(policy->disabled_switch, name))
                return SETTING_IS_DISABLED;
            if (policy_names(policy->saved_settings, name))
                return SETTING_IS_SAVED;
            if (policy_names(policy->used_settings, name))
                return SETTING_IS_USED;
        }
    }
    return SETTING_IS_DEFAULT;
}

enum source_state capture_step(struct driver_run *run)
{
    if (!run->is_open && run->driver->probe != NULL) {
        struct driver_context context = run->context;
        context.sample = NULL;
        const enum source_state state = run->driver->probe(&context, &run->why);
        if (state != SOURCE_OK)
            return state;
    }
    return driver_run_sample(run);
}
