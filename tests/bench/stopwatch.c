/* Runs a command with its output in a file, and prints: status, wall seconds, CPU seconds, peak
 * KiB. A child's peak memory starts at its parent's, so only a parent this small can measure it. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
    int output = argc > 2 ? open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600) : -1;
    if (output < 0) {
        fprintf(stderr, "usage: stopwatch OUTPUT_FILE COMMAND [ARG...]\n");
        return 2;
    }
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, output, STDERR_FILENO);

    struct rusage usage = {0};
    int status = -1;
    pid_t child;
    double start = now_s();
    if (posix_spawnp(&child, argv[2], &streams, NULL, argv + 2, environ) == 0)
        wait4(child, &status, 0, &usage);
    double wall = now_s() - start;
    printf("%d %.9f %.6f %ld\n", status, wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
           usage.ru_maxrss);
    return 0;
}
