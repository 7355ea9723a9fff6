#ifndef LUPE_LAZY_MATH_H
#define LUPE_LAZY_MATH_H

/* Loads libm where the FFI and C modules find it, as they would in stock LuaJIT. */
void *math_library(void);

#endif
