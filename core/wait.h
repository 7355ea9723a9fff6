/* The one place where lupe sleeps: on signals, children, descriptors and a deadline. */
#ifndef LUPE_WAIT_H
#define LUPE_WAIT_H

#include "error.h"

#include <stdbool.h>
#include <stdint.h>

#define WAIT_MAX_FDS 1024
#define WAIT_FOREVER INT64_MAX

struct wake {
    enum { WAKE_DEADLINE, WAKE_SIGNAL, WAKE_READABLE } cause;
    int signal;
    bool from_terminal; /* the kernel sent it, to the whole foreground process group */
    int index;          /* which descriptor is readable */
};

/* CLOCK_MONOTONIC. */
int64_t clock_now_ns(void);

/* Between hold and release, which nest, SIGCHLD, SIGWINCH and the signals that ask a process to
 * end are delivered through wait_next and not to their handlers. */
int signals_hold(struct error *err);
void signals_release(void);

/* For a forked child: puts back the mask and dispositions that signals_hold found. */
void signals_restore(void);

bool signal_is_ignored(int signal);

int wait_next(const int *fds, int count, int64_t deadline_ns, struct wake *wake, struct error *err);

#endif
