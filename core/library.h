/* Shared libraries that are loaded on first use, since linking them would slow every start. */
#ifndef LUPE_LIBRARY_H
#define LUPE_LIBRARY_H

#include "error.h"

/* Given a list macro FUNCTIONS(X) that applies X to each function's name, defines a struct
 * `name` of pointers typed by the library's own header, and `name##_load`. */
#define LAZY_LIBRARY(name, file, FUNCTIONS)                                                        \
    static struct {                                                                                \
        FUNCTIONS(LIBRARY_POINTER)                                                                 \
    }(name);                                                                                       \
    static int name##_load(struct error *err)                                                      \
    {                                                                                              \
        static void *handle;                                                                       \
        return handle ? 0 : library_load(&handle, file, FUNCTIONS(LIBRARY_NAME), &(name), err);    \
    }

#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function "\0"

/* Stores in `pointers` the address of each of the NUL-separated `names`. */
int library_load(void **handle, const char *file, const char *names, void *pointers,
                 struct error *err);

#endif
