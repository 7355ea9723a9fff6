/* Turning Ctrl-C into a Lua error, for the prompt. */
#include "binding.h"

#include <signal.h>
#include <string.h>

static lua_State *volatile catcher;
static volatile sig_atomic_t is_pending;
static struct sigaction old_action;

static int raise_interrupt(lua_State *L)
{
    lua_pushliteral(L, "interrupted");
    return lua_error(L);
}

/* Waits for the user's own code, so that the library always finishes loading and cleaning up. It
 * stays in place, so that a pcall in a loop cannot swallow the interrupt. */
static void stop_users_code(lua_State *L, lua_Debug *frame)
{
    lua_getinfo(L, "Sl", frame);
    if (frame->currentline > 0 && strncmp(frame->source, "@lupe/", strlen("@lupe/")) != 0)
        raise_interrupt(L);
}

static void on_interrupt(int number)
{
    /* The last one was never heeded: compiled loops and C functions do not see hooks. */
    if (lua_gethook(catcher) == stop_users_code) {
        sigaction(number, &old_action, NULL);
        raise(number);
        return;
    }
    is_pending = true;
    lua_sethook(catcher, stop_users_code, LUA_MASKCOUNT, 1);
}

void interrupt_note(void)
{
    is_pending = catcher != NULL;
}

static int l_catch_interrupt(lua_State *L)
{
    /* Without SA_RESTART, so that it also ends a read or a sleep. */
    static const struct sigaction action = {.sa_handler = on_interrupt};
    bool wanted = lua_toboolean(L, 1);

    if (catcher)
        sigaction(SIGINT, &old_action, NULL);
    if (lua_gethook(L) == stop_users_code)
        lua_sethook(L, NULL, 0, 0);
    is_pending = false;
    catcher = wanted ? L : NULL;
    if (wanted)
        sigaction(SIGINT, &action, &old_action);
    return 0;
}

static int l_check_interrupt(lua_State *L)
{
    return is_pending ? raise_interrupt(L) : 0;
}

void bind_interrupt(lua_State *L)
{
    static const luaL_Reg functions[] = {{"catch_interrupt", l_catch_interrupt},
                                         {"check_interrupt", l_check_interrupt},
                                         {NULL, NULL}};

    luaL_setfuncs(L, functions, 0);
}
