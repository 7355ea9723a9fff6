/* The files that the build compiles into the executable: see cmake/embed.lua. */
#ifndef LUPE_EMBEDDED_H
#define LUPE_EMBEDDED_H

#include <stdint.h>

/* Offsets into embedded_bytes. Pointers would each cost a relocation at start-up. */
struct embedded_file {
    uint32_t name;
    uint32_t start;
    uint32_t length;
};

extern const struct embedded_file embedded_files[];
extern const int embedded_count;
extern const char embedded_names[];
extern const unsigned char embedded_bytes[];

#endif
