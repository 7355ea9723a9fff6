/* The functions of libm that LuaJIT calls, loaded on first use: most runs call none, and linking
 * libm adds a tenth to the start-up time. Only the executable has this file. */
#include "lazy_math.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define EXIT_OWN_FAILURE 125

void *math_library(void)
{
    static void *library;

    if (!library && !(library = dlopen(LIBM_SO, RTLD_LAZY | RTLD_GLOBAL))) {
        fprintf(stderr, "lupe: %s\n", dlerror());
        _exit(EXIT_OWN_FAILURE);
    }
    return library;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists, with their own parentheses.
#define FORWARD(name, parameters, arguments)                                                       \
    __attribute__((visibility("hidden"))) double name parameters                                   \
    {                                                                                              \
        static __typeof__(name) *real;                                                             \
        if (!real)                                                                                 \
            real = (__typeof__(name) *)dlsym(math_library(), #name);                               \
        return real arguments;                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define UNARY(name) FORWARD(name, (double x), (x))
#define BINARY(name) FORWARD(name, (double x, double y), (x, y))

UNARY(acos)
UNARY(asin)
UNARY(atan)
UNARY(cos)
UNARY(cosh)
UNARY(exp)
UNARY(log)
UNARY(log10)
UNARY(log2)
UNARY(sin)
UNARY(sinh)
UNARY(sqrt)
UNARY(tan)
UNARY(tanh)
BINARY(atan2)
BINARY(fmod)
BINARY(pow)
