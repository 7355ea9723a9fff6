/* How the core reports a failure: it returns -1 and fills one of these. */
#ifndef LUPE_ERROR_H
#define LUPE_ERROR_H

struct error {
    int code; /* an errno value */
    char message[512];
};

/* Formats "what: strerror(code)". Always returns -1. */
int error_set(struct error *err, int code, const char *what, ...)
    __attribute__((format(printf, 3, 4)));

/* "ENOENT" for ENOENT. */
const char *error_name(int code);

#endif
