#include "error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int error_set(struct error *err, int code, const char *what, ...)
{
    char action[400];
    va_list args;

    va_start(args, what);
    vsnprintf(action, sizeof action, what, args); // NOLINT(clang-analyzer-valist.Uninitialized)
    va_end(args);
    err->code = code;
    snprintf(err->message, sizeof err->message, "%s: %s", action, strerror(code));
    return -1;
}

const char *error_name(int code)
{
    const char *name = strerrorname_np(code);
    return name ? name : "EUNKNOWN";
}
