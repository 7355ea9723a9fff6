/* Start-up, and libc's functions on processes, waiting and CPU affinity. */
#include "libc.h"

#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t simulated_pid;

__attribute__((constructor)) static void start(void)
{
    const char *description = getenv("LUPE_SIM");
    if (!description)
        return;
    machine_load(description);
    task_init();
    /* The workload runs without the simulator. */
    unsetenv("LUPE_SIM");
    unsetenv("LD_PRELOAD");
    simulated_pid = getpid();
}

bool simulating(void)
{
    return simulated_pid && simulated_pid == getpid();
}

static long log_plain(const char *call, long result)
{
    return simulating() ? log_call(call, result, "%s", "") : result;
}

static bool fails(const char *call)
{
    return simulating() && injected(call, false);
}

EXPORT pid_t fork(void)
{
    return (pid_t)log_plain("fork", fails("fork") ? -1 : REAL(fork)());
}

EXPORT int clone(int (*body)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *);
    void *child_tid = va_arg(rest, void *);
    va_end(rest);
    if (fails("clone"))
        return (int)log_plain("clone", -1);
    return (int)log_plain("clone",
                          REAL(clone)(body, stack, flags, argument, parent_tid, tls, child_tid));
}

/* A child tells the simulator when it execs, and takes that back if the exec returns. */
static void before_exec(void)
{
    task_set_exec_ns(getpid(), now_ns());
}

static int exec_failed(int result)
{
    task_set_exec_ns(getpid(), 0);
    return result;
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    before_exec();
    return exec_failed(REAL(execve)(path, argv, envp));
}

EXPORT int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    before_exec();
    return exec_failed(REAL(execvpe)(file, argv, envp));
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    pid_t result = fails("wait4") ? -1 : REAL(wait4)(pid, status, options, usage);
    if (result > 0 && simulating())
        task_set_ended(result);
    return (pid_t)log_plain("wait4", result);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
    return wait4(pid, status, options, NULL);
}

EXPORT int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const sigset_t *signals)
{
    return (int)log_plain("ppoll", fails("ppoll") ? -1 : REAL(ppoll)(fds, count, timeout, signals));
}

EXPORT int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus)
{
    if (pid != 0 || !simulating())
        return REAL(sched_getaffinity)(pid, size, cpus);
    if (size * 8 < (size_t)machine.possible_cpus)
        return (int)libc_result(-EINVAL);
    memset(cpus, 0, size);
    memcpy(cpus, &machine.affinity, size < sizeof *cpus ? size : sizeof *cpus);
    return 0;
}

EXPORT int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *cpus)
{
    cpu_set_t wanted = {0};
    if (pid != 0 || !simulating())
        return REAL(sched_setaffinity)(pid, size, cpus);
    memcpy(&wanted, cpus, size < sizeof wanted ? size : sizeof wanted);
    CPU_AND(&wanted, &wanted, &machine.allowed);
    long result = fails("sched_setaffinity") ? -1 : libc_result(CPU_COUNT(&wanted) ? 0 : -EINVAL);
    if (result == 0)
        machine.affinity = wanted;
    return (int)log_call("sched_setaffinity", result, "cpus=%d", CPU_COUNT(&wanted));
}

EXPORT int sched_getcpu(void)
{
    return simulating() ? machine_current_cpu() : REAL(sched_getcpu)();
}
