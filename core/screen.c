#include "screen.h"
#include "file.h"

#include <errno.h>
#include <signal.h>
#include <termios.h>
#include <unistd.h>

/* The alternate screen, the cursor and line wrapping. */
static const char ENTER[] = "\033[?1049h\033[?25l\033[?7l";
static const char LEAVE[] = "\033[0m\033[?7h\033[?25h\033[?1049l";

/* Those that stop or end a process, except the ones that reach Lua through the wait loop. */
static const int GUARDED[] = {SIGTSTP, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU, SIGXFSZ,
                              SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,  SIGSYS};

static struct {
    volatile sig_atomic_t is_taken;
    int fd;
    pid_t owner;
    struct termios modes;
} screen;

static void give_back(void)
{
    /* A command that is forked but has not yet run shares the handlers. */
    if (!screen.is_taken || screen.owner != getpid())
        return;
    screen.is_taken = 0;
    file_write(screen.fd, LEAVE, sizeof LEAVE - 1);
    tcsetattr(screen.fd, TCSANOW, &screen.modes);
}

/* The handler is reset on entry, so raising the signal again has its usual effect. */
static void on_signal(int signal)
{
    int code = errno;

    give_back();
    raise(signal);
    raise(SIGWINCH);
    errno = code;
}

static void swap_handlers(void (*from)(int), void (*to)(int))
{
    const struct sigaction wanted = {.sa_handler = to,
                                     .sa_flags = (int)(SA_RESETHAND | SA_NODEFER | SA_RESTART)};

    for (size_t i = 0; i < sizeof GUARDED / sizeof *GUARDED; i++) {
        struct sigaction present;
        if (sigaction(GUARDED[i], NULL, &present) == 0 && present.sa_handler == from)
            sigaction(GUARDED[i], &wanted, NULL);
    }
}

static int take(int fd)
{
    if (tcgetattr(fd, &screen.modes) < 0)
        return errno;
    struct termios keys = screen.modes;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VTIME] = 0;

    screen.fd = fd;
    screen.owner = getpid();
    screen.is_taken = 1;
    swap_handlers(SIG_DFL, on_signal);
    return tcsetattr(fd, TCSANOW, &keys) < 0 ? errno : file_write(fd, ENTER, sizeof ENTER - 1);
}

int screen_draw(int fd, const char *bytes, size_t length, struct error *err)
{
    sigset_t stop;
    sigset_t before;
    int code = 0;

    /* A stop in the middle would leave the rest of the drawing on the shell's screen. */
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(SIG_BLOCK, &stop, &before);
    pid_t foreground = tcgetpgrp(fd);
    if (!screen.is_taken && (foreground < 0 || foreground == getpgrp()))
        code = take(fd);
    if (screen.is_taken && code == 0)
        code = file_write(fd, bytes, length);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return code ? error_set(err, code, "terminal") : 0;
}

void screen_release(void)
{
    give_back();
    swap_handlers(on_signal, SIG_DFL);
}
