/* Borrowing a terminal's whole screen, and giving it back however the process stops or ends. */
#ifndef LUPE_SCREEN_H
#define LUPE_SCREEN_H

#include "error.h"

#include <stddef.h>

/* Writes to the alternate screen, and first takes it if this process is in the foreground: keys
 * then arrive one by one, without echo. In the background nothing is written. After a stop, a
 * SIGWINCH asks for a new drawing. There is one screen for each process. */
int screen_draw(int fd, const char *bytes, size_t length, struct error *err);

/* Puts the terminal and the signals back as they were. Harmless if nothing was drawn. */
void screen_release(void);

#endif
