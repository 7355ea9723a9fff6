#include "file.h"

#include <errno.h>
#include <linux/mount.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRANSIENT_RETRIES 1000

int file_write(int fd, const char *bytes, size_t length)
{
    sigset_t fatal;
    sigset_t old_mask;
    int code = 0;
    int interruptions = 0;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &fatal, &old_mask);
    while (length > 0 && code == 0) {
        ssize_t written = write(fd, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR || ++interruptions > TRANSIENT_RETRIES) {
            code = errno;
        }
    }
    if (code)
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &old_mask, NULL);
    return code;
}

int tracefs_open(struct error *err)
{
    int root = -1;
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

    if (context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    if (root < 0)
        error_set(err, errno, "open tracefs");
    if (context >= 0)
        close(context);
    return root;
}
