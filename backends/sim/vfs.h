/* The simulated node's files, descriptors and libraries. Paths are printf formats. Directories
 * appear as needed, symlinks on the way are followed, and a later file replaces an earlier one. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "os/os.h"

/* Writes a file's present content; returns 0, or the errno with which the read fails. */
typedef int sim_show_fn(struct buffer *out, const void *context, uint64_t argument);

/* A device file or an anonymous descriptor. All are optional, and fail with -1 and errno.
 * read(2) and write(2) arrive with the descriptor's position as the offset. */
struct sim_device {
    int (*open)(void *context, int flags);
    ssize_t (*read)(void *context, void *bytes, size_t size, off_t offset);
    ssize_t (*write)(void *context, const void *bytes, size_t size, off_t offset);
    int (*ioctl)(void *context, unsigned long request, void *argument);
    void (*close)(void *context);
};

/* Sets errno and returns -1. */
int sim_fail(int errno_value);

/* For a formatted argument; it lasts for the next seven calls. */
const char *sim_text(const char *format, ...) PRINTF_LIKE(1, 2);

/* Adds `pattern` with the next number for each #. The job's files are shown too often for printf.
 */
void sim_add_numbers(struct buffer *out, const char *pattern, const uint64_t *numbers);
#define SIM_ADD_NUMBERS(out, pattern, ...)                                                         \
    sim_add_numbers(out, pattern, (const uint64_t[]){__VA_ARGS__})

void sim_directory(const char *path, ...) PRINTF_LIKE(1, 2);
/* The text gets a final newline. */
void sim_file(const char *text, const char *path, ...) PRINTF_LIKE(2, 3);
void sim_live_file(sim_show_fn *show, const void *context, uint64_t argument, const char *path, ...)
    PRINTF_LIKE(4, 5);
void sim_device_file(const struct sim_device *device, void *context, const char *path, ...)
    PRINTF_LIKE(3, 4);
void sim_symlink(const char *target, const char *path, ...) PRINTF_LIKE(2, 3);

/* Zeroed memory that lasts until `sim_stop`. */
void *sim_alloc(size_t size) NEVER_NULL;

/* A descriptor without a path, and the context behind one (NULL unless it is of this device). */
int sim_descriptor(const struct sim_device *device, void *context);
void *sim_descriptor_context(int fd, const struct sim_device *device);

typedef int sim_perf_open_fn(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd);
void sim_on_perf_event_open(sim_perf_open_fn *open);

/* Events on a thread, with their rings. */
struct sim_sampling {
    int (*open)(struct perf_event_attr *attr, pid_t tid);
    void *(*map)(int fd, size_t size);
};
void sim_on_sampling(const struct sim_sampling *calls);

/* Lists end with an empty entry. A library named by its path is loaded for real. */
struct sim_symbol {
    const char *name;
    os_function function;
};
void sim_library(const char *name, const struct sim_symbol *symbols);

/* For sim.c. */
extern const struct os os_simulated;
void vfs_free(void);
