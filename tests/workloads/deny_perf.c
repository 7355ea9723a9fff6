/* Runs a command under a seccomp filter that fails perf_event_open, as container runtimes do. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned errno_named(const char *name)
{
    for (int number = 1; number < 256; number++)
        if (strerrorname_np(number) && strcmp(strerrorname_np(number), name) == 0)
            return (unsigned)number;
    return 0;
}

int main(int argc, char **argv)
{
    unsigned error = argc > 2 ? errno_named(argv[1]) : 0;
    if (!error) {
        fprintf(stderr, "usage: deny-perf EPERM|ENOSYS|... COMMAND [ARG...]\n");
        return 2;
    }
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[2], argv + 2);
    perror("deny-perf");
    return 99;
}
