/* The lives of child processes, in memory that is shared with them until they exec. */
#include "sim.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { SLOTS = 4096 };

static struct life {
    pid_t pid;
    uint64_t exec_ns, end_ns;
} * lives;

void task_init(void)
{
    lives = mmap(NULL, SLOTS * sizeof *lives, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                 -1, 0);
    if (lives == MAP_FAILED)
        abort();
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static struct life *life_of(pid_t pid)
{
    return pid > 0 && lives[pid % SLOTS].pid == pid ? &lives[pid % SLOTS] : NULL;
}

void task_set_exec_ns(pid_t pid, uint64_t time_ns)
{
    if (lives)
        lives[pid % SLOTS] = (struct life){pid, time_ns, 0};
}

void task_set_ended(pid_t pid)
{
    if (life_of(pid))
        life_of(pid)->end_ns = now_ns();
}

uint64_t task_exec_ns(pid_t pid)
{
    return life_of(pid) ? life_of(pid)->exec_ns : 0;
}

/* A child's clock stops when it is reaped, so later reads agree with each other. */
uint64_t task_clock_ns(pid_t pid)
{
    return life_of(pid) && life_of(pid)->end_ns ? life_of(pid)->end_ns : now_ns();
}
