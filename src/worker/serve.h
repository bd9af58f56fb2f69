/* The worker's side: one driver behind a pair of pipes. */
#pragma once

#include "model/backend.h"
#include "worker/child.h"

/* Answers until hwtop hangs up. The settings and the demand become the worker's own. */
void worker_serve(struct channel channel, const struct driver *driver, const char *instance,
                  struct settings *settings, struct demand *demand);
