/* The last close of a tracepoint or probe waits tens of milliseconds for an RCU grace period.
 * A detached process can hold the last reference, and do that waiting instead. */
#ifndef LUPE_HAND_OFF_H
#define LUPE_HAND_OFF_H

#include "error.h"

/* Starts a process that holds `fds` (which this sorts) and nothing else of the caller's, for
 * `linger_ms`. The caller then closes its own copies at no cost. */
int hand_off(int *fds, int count, int linger_ms, struct error *err);

#endif
