/* The log of calls, and the failures injected into them. */
#include "sim.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LOG_BYTES = 64 << 20, LINE_BYTES = 8192 };

/* A mapped sparse file holds no descriptor and survives a crash. The text ends at the first NUL. */
static char *log_text;
static size_t log_length;

void log_open(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0 || ftruncate(fd, LOG_BYTES) < 0)
        abort();
    log_text = mmap(NULL, LOG_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (log_text == MAP_FAILED)
        abort();
    close(fd);
}

/* Appends a line of tab-separated key=value fields. Returns `result`, and keeps errno. */
long log_call(const char *call, long result, const char *format, ...)
{
    int error = errno;
    char fields[LINE_BYTES / 2];
    va_list arguments;
    if (!log_text)
        return result;
    if (log_length + LINE_BYTES > LOG_BYTES)
        abort();
    va_start(arguments, format);
    vsnprintf(fields, sizeof fields, format, arguments);
    va_end(arguments);
    log_length +=
        (size_t)snprintf(log_text + log_length, LINE_BYTES, "call=%s\tresult=%ld\terrno=%s\t%s\n",
                         call, result, result < 0 ? strerrorname_np(error) : "", fields);
    errno = error;
    return result;
}

/* Counts a call, and returns the errno to fail it with, FAULT_SHORT or FAULT_NONE. */
int fault_for(const char *call, bool on_counter)
{
    int outcome = FAULT_NONE;
    for (int i = 0; i < machine.fault_count; i++) {
        struct fault *fault = &machine.faults[i];
        if (strcmp(fault->call, call) != 0 || (fault->counters_only && !on_counter))
            continue;
        if (++fault->seen == fault->nth || (fault->persistent && fault->seen > fault->nth))
            outcome = fault->error ? fault->error : FAULT_SHORT;
    }
    return outcome;
}
