#include "hand_off.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int compare_fds(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int close_all_but(const int *fds, int count)
{
    unsigned next = 0;

    for (int i = 0; i < count; i++) {
        if ((unsigned)fds[i] > next && syscall(SYS_close_range, next, fds[i] - 1, 0) < 0)
            return -1;
        next = (unsigned)fds[i] + 1;
    }
    return (int)syscall(SYS_close_range, next, ~0U, 0);
}

int hand_off(int *fds, int count, int linger_ms, struct error *err)
{
    qsort(fds, (size_t)count, sizeof *fds, compare_fds);

    pid_t pid = fork();
    if (pid < 0)
        return error_set(err, errno, "fork");
    if (pid == 0) {
        /* The holder is a grandchild, so that nobody has to reap it, and is only made once it
         * can hold no terminal, pipe or working directory. */
        if (close_all_but(fds, count) == 0 && setsid() >= 0 && chdir("/") == 0 && fork() == 0)
            poll(NULL, 0, linger_ms);
        _exit(0);
    }
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return 0;
}
