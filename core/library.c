#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static int load_failed(const char *file, struct error *err)
{
    err->code = ELIBACC;
    snprintf(err->message, sizeof err->message, "%s. Install the package that provides %s.",
             dlerror(), file);
    return -1;
}

int library_load(void **handle, const char *file, const char *names, void *pointers,
                 struct error *err)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    char *next = pointers;

    if (!library)
        return load_failed(file, err);
    for (; *names; names += strlen(names) + 1, next += sizeof(void *)) {
        void *address = dlsym(library, names);
        if (!address) {
            load_failed(file, err);
            dlclose(library);
            return -1;
        }
        memcpy(next, &address, sizeof address);
    }
    *handle = library;
    return 0;
}
