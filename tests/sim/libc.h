/* What the files that replace libc's functions share. */
#pragma once

#include "sim.h"

#include <dlfcn.h>
#include <errno.h>

#define EXPORT __attribute__((visibility("default")))

/* The function that ours hides. */
#define REAL(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(&(name)) real;                                                           \
        real ? real : (real = (__typeof__(&(name)))dlsym(RTLD_NEXT, #name));                       \
    })

/* False while starting up, and in child processes: those meet the real kernel. */
bool simulating(void);

/* Turns a negative errno into libc's way of failing. */
static inline long libc_result(long result)
{
    if (result >= 0)
        return result;
    errno = (int)-result;
    return -1;
}

/* Whether this call is to fail, in which case errno is set. */
static inline bool injected(const char *call, bool on_counter)
{
    int fault = fault_for(call, on_counter);
    return fault > 0 && libc_result(-fault) < 0;
}
