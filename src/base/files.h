/* hwtop's own files: logs, journals and recordings. Hardware is reached through the seam. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Opens for writing, with open(2)'s flags. Follows no symlink that another user could have
 * planted, in any part of the path. Returns -1 and keeps errno on failure. */
int file_open_output(const char *path, int flags, mode_t mode, struct error *error);
/* Opens a file for readings, and claims it. It must be new, or else unclaimed and `overwrites`.
 * It keeps what it held until `file_empty`. */
int file_create(const char *path, bool overwrites, struct error *error);
bool file_empty(int fd);
/* Until this process closes the file. False if another has it; true where there are no locks. */
bool file_claim(int fd);
bool file_is_unclaimed(const char *path, struct error *error);
/* Whether this user could create a file there. */
bool file_has_place(const char *path, struct error *error);
/* Copies the path, with the home directory in place of a leading ~ or ~USER. */
bool file_expand_home(char *out, size_t size, const char *path, struct error *error);
/* Creates the missing directories above `path`, for their owner only. */
void file_make_parents(const char *path);
/* $XDG_STATE_HOME/hwtop/NAME, by default under ~/.local/state. */
bool file_state_path(char *out, size_t size, const char *name, struct error *error);

/* True when nobody but root and this user can change the file or a directory above it. */
bool file_is_trusted(const char *path, struct error *error);
/* For a file that the user did not name: root uses it only if it is trusted. */
bool file_may_be_used_unasked(const char *path, struct error *error);

bool file_write_all(int fd, const void *bytes, size_t length);
bool file_read_all(const char *path, size_t limit_bytes, struct buffer *out, struct error *error);
/* Readers see the old content or the new, never a part. */
bool file_replace(const char *path, const void *bytes, size_t length, struct error *error);
