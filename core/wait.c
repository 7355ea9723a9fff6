#include "wait.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000
#define TRANSIENT_RETRIES 1000

static struct {
    int depth;
    int fd;
    sigset_t old_mask;
    struct sigaction old_child_action;
} held = {.fd = -1};

int64_t clock_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

bool signal_is_ignored(int signal)
{
    struct sigaction action;
    return sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int signals_hold(struct error *err)
{
    /* With SIGCHLD ignored the kernel would discard the workload's exit status. */
    static const struct sigaction keep_children = {.sa_handler = SIG_DFL};
    sigset_t set;

    if (held.depth > 0) {
        held.depth++;
        return 0;
    }
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGWINCH);
    sigaddset(&set, SIGTERM);
    /* Taken even if ignored: shells ignore it in background jobs, which scripts stop with it. */
    sigaddset(&set, SIGINT);
    if (!signal_is_ignored(SIGHUP))
        sigaddset(&set, SIGHUP);
    if (!signal_is_ignored(SIGQUIT))
        sigaddset(&set, SIGQUIT);

    held.fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (held.fd < 0)
        return error_set(err, errno, "signalfd");
    sigprocmask(SIG_BLOCK, &set, &held.old_mask);
    sigaction(SIGCHLD, &keep_children, &held.old_child_action);
    held.depth = 1;
    return 0;
}

static void put_back(void)
{
    sigaction(SIGCHLD, &held.old_child_action, NULL);
    sigprocmask(SIG_SETMASK, &held.old_mask, NULL);
}

void signals_release(void)
{
    if (held.depth == 0 || --held.depth > 0)
        return;
    close(held.fd);
    held.fd = -1;
    put_back();
}

void signals_restore(void)
{
    if (held.depth > 0)
        put_back();
}

static bool take_signal(struct wake *wake)
{
    struct signalfd_siginfo info;

    if (read(held.fd, &info, sizeof info) != (ssize_t)sizeof info)
        return false;
    wake->cause = WAKE_SIGNAL;
    wake->signal = (int)info.ssi_signo;
    wake->from_terminal = info.ssi_code == SI_KERNEL;
    return true;
}

int wait_next(const int *fds, int count, int64_t deadline_ns, struct wake *wake, struct error *err)
{
    struct pollfd polled[WAIT_MAX_FDS + 1];

    polled[0] = (struct pollfd){.fd = held.fd, .events = POLLIN};
    for (int i = 0; i < count; i++)
        polled[i + 1] = (struct pollfd){.fd = fds[i], .events = POLLIN};

    for (int tries = 0; tries < TRANSIENT_RETRIES; tries++) {
        int64_t now_ns = clock_now_ns();
        int64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
        struct timespec left = {left_ns / NS_PER_S, left_ns % NS_PER_S};
        int ready =
            ppoll(polled, (nfds_t)count + 1, deadline_ns == WAIT_FOREVER ? NULL : &left, NULL);

        if (ready < 0 && errno != EINTR && errno != ENOMEM)
            break;
        if (ready == 0) {
            wake->cause = WAKE_DEADLINE;
            return 0;
        }
        if (ready > 0 && polled[0].revents && take_signal(wake))
            return 0;
        for (int i = 0; ready > 0 && i < count; i++) {
            if (polled[i + 1].revents) {
                wake->cause = WAKE_READABLE;
                wake->index = i;
                return 0;
            }
        }
    }
    return error_set(err, errno, "wait");
}
