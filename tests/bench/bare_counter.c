/* The floor for the benchmarks: the least that a C program can do for the same counts.
 *   bare-counter COMMAND...   counts four software events in a command, and prints them
 *   bare-counter --reads N    reads a pinned group of two events N times */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

static int open_event(struct perf_event_attr attr, pid_t pid, int leader)
{
    attr.type = PERF_TYPE_SOFTWARE;
    attr.size = sizeof attr;
    attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    long fd = syscall(SYS_perf_event_open, &attr, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0 && errno == EACCES) {
        attr.exclude_kernel = 1;
        fd = syscall(SYS_perf_event_open, &attr, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);
    }
    require(fd >= 0, "perf_event_open");
    return (int)fd;
}

static int read_in_a_loop(long count)
{
    uint64_t words[5];
    struct perf_event_attr leader = {
        .config = PERF_COUNT_SW_PAGE_FAULTS, .pinned = 1, .read_format = PERF_FORMAT_GROUP};
    int fd = open_event(leader, 0, -1);
    open_event((struct perf_event_attr){.config = PERF_COUNT_SW_PAGE_FAULTS_MIN}, 0, fd);
    for (long i = 0; i < count; i++)
        require(read(fd, words, sizeof words) == sizeof words, "read");
    return 0;
}

static int count_command(char **command)
{
    static const char *const names[] = {"task-clock", "page-faults", "context-switches",
                                        "cpu-migrations"};
    int gate[2], fds[4], status = 0;
    require(pipe(gate) == 0, "pipe");
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        close(gate[1]);
        if (read(gate[0], &status, 1) == 1)
            execvp(command[0], command);
        _exit(127);
    }
    struct perf_event_attr attr = {.disabled = 1, .inherit = 1, .enable_on_exec = 1};
    for (int i = 0; i < 4; i++) {
        attr.config = PERF_COUNT_SW_TASK_CLOCK + i;
        fds[i] = open_event(attr, child, -1);
    }
    require(write(gate[1], "", 1) == 1 && waitpid(child, &status, 0) == child, "run");
    for (int i = 0; i < 4; i++) {
        uint64_t words[3];
        require(read(fds[i], words, sizeof words) == sizeof words, "read");
        printf("%18llu  %s\n", (unsigned long long)words[0], names[i]);
    }
    return status != 0;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--reads") == 0)
        return read_in_a_loop(strtol(argv[2], NULL, 10));
    return argc > 1 ? count_command(argv + 1) : 2;
}
