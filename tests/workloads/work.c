/* Workloads whose counts are known in advance. The arguments are steps, run in order:
 * `work touch 100 wait calls 5`. Start-up costs the same each time, so compare two runs. */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SMALL_STACK_BYTES = 256 * 1024 };

/* Targets for breakpoints and function probes. */
volatile long work_variable;

__attribute__((noinline)) void work_function(void)
{
    __asm__ volatile("nop");
}

static void require(int condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(99);
    }
}

static long clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void touch(const long *pages)
{
    if (*pages == 0)
        return;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)*pages * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t offset = 0; offset < size; offset += page)
        ((volatile char *)memory)[offset] = 1;
    munmap(memory, size);
}

static void sleep_ms(const long *ms)
{
    nanosleep(&(struct timespec){*ms / 1000, *ms % 1000 * 1000000}, NULL);
}

static void naps(const long *count)
{
    for (long i = 0; i < *count; i++)
        sleep_ms(&(long){1});
}

static void loop(const long *rounds)
{
    long left = *rounds;
    if (left == 0)
        return;
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#elif defined(__x86_64__)
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#else
    while (--left)
        __asm__ volatile("");
#endif
}

static void spin(const long *ms)
{
    long end = clock_ms(CLOCK_THREAD_CPUTIME_ID) + *ms;
    while (clock_ms(CLOCK_THREAD_CPUTIME_ID) <= end)
        loop(&(long){200000});
}

static void pin(const long *cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(*cpu, &set);
    require(sched_setaffinity(0, sizeof set, &set) == 0, "sched_setaffinity");
}

static int announce_and_wait(const sigset_t *signals)
{
    int received = 0;
    sigprocmask(SIG_BLOCK, signals, NULL);
    printf("ready %d\n", getpid());
    fflush(stdout);
    sigwait(signals, &received);
    return received;
}

static void wait_for_usr1(const long *unused)
{
    (void)unused;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    announce_and_wait(&signals);
}

static void report_signal(const long *unused)
{
    (void)unused;
    sigset_t signals;
    sigfillset(&signals);
    printf("got SIG%s\n", sigabbrev_np(announce_and_wait(&signals)));
}

/* Threads block every signal, which leaves them all to the main thread. */
static pthread_t start_thread(void *(*body)(void *), const long *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &all);
    require(pthread_create(&thread, &attributes, body, (void *)argument) == 0, "pthread_create");
    pthread_attr_destroy(&attributes);
    return thread;
}

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void *touch_after_gate(void *pages)
{
    pthread_rwlock_rdlock(&gate);
    pthread_rwlock_unlock(&gate);
    touch(pages);
    return NULL;
}

static void run_threads(long count, const long *pages, int hold)
{
    pthread_t *threads = calloc((size_t)count + 1, sizeof *threads);
    require(threads != NULL, "calloc");
    pthread_rwlock_wrlock(&gate);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(touch_after_gate, pages);
    if (hold)
        wait_for_usr1(NULL);
    pthread_rwlock_unlock(&gate);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void threads(const long *numbers)
{
    run_threads(numbers[0], &numbers[1], 0);
}

static void held_threads(const long *numbers)
{
    run_threads(numbers[0], &numbers[1], 1);
}

static void idle(const long *count)
{
    run_threads(*count, &(long){0}, 1);
}

static void *churn_for_ever(void *unused)
{
    for (;;)
        pthread_join(start_thread(touch_after_gate, &(long){0}), NULL);
    return unused;
}

static void churn(const long *count)
{
    for (long i = 0; i < *count; i++)
        pthread_detach(start_thread(churn_for_ever, NULL));
}

static void in_child(void (*step)(const long *), const long *number)
{
    int status = 0;
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        step(number);
        _exit(0);
    }
    require(waitpid(child, &status, 0) == child && status == 0, "child");
}

static void children(const long *numbers)
{
    for (long i = 0; i < numbers[0]; i++)
        in_child(touch, &numbers[1]);
}

static void calls(const long *count)
{
    /* Through a pointer, so that the compiler can neither clone nor drop the function. */
    void (*volatile function)(void) = work_function;
    for (long i = 0; i < *count; i++)
        function();
}

static void child_calls(const long *count)
{
    in_child(calls, count);
}

static void address(const long *unused)
{
    (void)unused;
    printf("%p\n", (void *)&work_variable);
}

static void writes(const long *count)
{
    for (long i = 0; i < *count; i++)
        work_variable = i;
}

static void syscalls(const long *count)
{
    for (long i = 0; i < *count; i++)
        syscall(SYS_getppid);
}

static void print_lines(const char *path, const char *prefix)
{
    char line[4096];
    FILE *file = fopen(path, "r");
    require(file != NULL, path);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            fputs(line, stdout);
    fclose(file);
}

static void inherited(const long *unused)
{
    (void)unused;
    DIR *folder = opendir("/proc/self/fd");
    require(folder != NULL, "/proc/self/fd");
    printf("Descriptors:");
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != dirfd(folder))
            printf(" %s", entry->d_name);
    printf("\n");
    closedir(folder);
    print_lines("/proc/self/status", "SigBlk:");
    print_lines("/proc/self/status", "SigIgn:");
    print_lines("/proc/self/status", "Cpus_allowed_list:");
    print_lines("/proc/self/limits", "Max ");
}

static void exit_with(const long *status)
{
    exit((int)*status);
}

static const struct step {
    const char *name;
    int arguments;
    void (*run)(const long *numbers);
    const char *help;
} steps[] = {
    {"touch", 1, touch, "N: take N page faults"},
    {"naps", 1, naps, "N: sleep N times, for 1 ms each"},
    {"sleep", 1, sleep_ms, "MS: sleep once"},
    {"spin", 1, spin, "MS: use at least MS ms of CPU time"},
    {"loop", 1, loop, "N: run 2N instructions (arm64 and x86-64)"},
    {"pin", 1, pin, "CPU: move to that CPU"},
    {"threads", 2, threads, "T N: T threads take N faults each"},
    {"children", 2, children, "C N: C child processes take N faults each"},
    {"wait", 0, wait_for_usr1, "print `ready PID`, and wait for SIGUSR1"},
    {"signal", 0, report_signal, "print `ready PID`, wait for any signal, and print `got SIGNAME`"},
    {"held-threads", 2, held_threads, "T N: start T threads, `wait`, then each takes N faults"},
    {"idle", 1, idle, "T: start T threads that do nothing, and `wait`"},
    {"churn", 1, churn, "T: from now on, T background threads keep starting and ending others"},
    {"calls", 1, calls, "N: call work_function N times"},
    {"child-calls", 1, child_calls, "N: the same in a forked child"},
    {"address", 0, address, "print the address of work_variable (8 bytes)"},
    {"writes", 1, writes, "N: write to work_variable N times"},
    {"syscalls", 1, syscalls, "N: call getppid N times"},
    {"inherited", 0, inherited, "print descriptors, signal state, affinity and limits"},
    {"exit", 1, exit_with, "STATUS: exit"},
    {NULL, 0, NULL, NULL},
};

static int usage(void)
{
    fprintf(stderr, "usage: work STEP...\n");
    for (const struct step *step = steps; step->name; step++)
        fprintf(stderr, "  %-13s %s\n", step->name, step->help);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return usage();
    for (int next = 1; next < argc;) {
        const struct step *step = steps;
        long numbers[2] = {0, 0};
        while (step->name && strcmp(step->name, argv[next]) != 0)
            step++;
        if (!step->name || ++next + step->arguments > argc)
            return usage();
        for (int i = 0; i < step->arguments; i++)
            numbers[i] = strtol(argv[next++], NULL, 10);
        step->run(numbers);
    }
    return 0;
}
