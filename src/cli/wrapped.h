/* The COMMAND after `--`, which must not notice hwtop. There is one at most. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Call it before hwtop goes live, or changes anything that a child inherits: signals, CPUs,
 * environment. The command's process then waits for `wrapped_release`, and with `is_the_job` it is
 * the job that is followed, unless a setting names another. `words` must be the last of main's
 * own arguments. End with `wrapped_finish`, even after a failure. */
bool wrapped_prepare(const char *const *words, bool is_the_job, struct error *error);
/* Lets it run; take the first tick before. From here its end wakes `session_wait`, and no signal
 * ends hwtop: one that was sent to hwtop alone goes on to the command. */
bool wrapped_release(struct error *error);
bool wrapped_has_ended(bool waits);
/* Call it after the last output. It waits for the end and returns the status that a shell would
 * report. If a signal ended the command, hwtop will end by the same. One that was never released
 * does not run. */
int wrapped_finish(void);
