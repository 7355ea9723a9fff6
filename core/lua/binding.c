#include "binding.h"

#include <errno.h>
#include <string.h>

int push_error(lua_State *L, const struct error *err)
{
    lua_pushnil(L);
    lua_pushstring(L, err->message);
    lua_pushstring(L, error_name(err->code));
    return 3;
}

int push_errno(lua_State *L, const char *what)
{
    struct error err;

    error_set(&err, errno, "%s", what);
    return push_error(L, &err);
}

int push_outcome(lua_State *L, int result, const struct error *err)
{
    if (result < 0)
        return push_error(L, err);
    lua_pushboolean(L, true);
    return 1;
}

void set_number(lua_State *L, const char *key, double value)
{
    lua_pushnumber(L, value);
    lua_setfield(L, -2, key);
}

void set_string(lua_State *L, const char *key, const char *value)
{
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

void set_boolean(lua_State *L, const char *key, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

const char *check_text(lua_State *L, int index, const char *what)
{
    size_t length = 0;

    if (lua_type(L, index) != LUA_TSTRING)
        luaL_error(L, "%s must be a string, not %s", what, luaL_typename(L, index));
    const char *text = lua_tolstring(L, index, &length);
    if (strlen(text) != length)
        luaL_error(L, "%s must not hold a NUL byte", what);
    return text;
}

int check_range(lua_State *L, int index, const char *what, int least, int most)
{
    double value = lua_tonumber(L, index);

    if (lua_type(L, index) != LUA_TNUMBER || !(value >= least && value <= most) ||
        value != (int)value)
        return luaL_error(L, "%s must be a whole number from %d to %d", what, least, most);
    return (int)value;
}

int field_range(lua_State *L, int table, const char *key, int least, int most, int absent)
{
    lua_getfield(L, table, key);
    int value = lua_isnil(L, -1) ? absent : check_range(L, -1, key, least, most);
    lua_pop(L, 1);
    return value;
}

const char *field_text(lua_State *L, int table, const char *key)
{
    lua_pushstring(L, key);
    lua_rawget(L, table);
    const char *text = lua_isnil(L, -1) ? NULL : check_text(L, -1, key);
    lua_pop(L, 1);
    return text;
}

char **check_argv(lua_State *L, int index)
{
    luaL_checktype(L, index, LUA_TTABLE);
    int count = (int)lua_objlen(L, index);
    char **argv = lua_newuserdata(L, ((size_t)count + 1) * sizeof *argv);

    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, index, i + 1);
        argv[i] = (char *)check_text(L, -1, "each argument");
        lua_pop(L, 1);
    }
    argv[count] = NULL;
    return argv;
}

void check_cpus(lua_State *L, int index, struct cpu_mask *mask)
{
    if (!lua_istable(L, index))
        luaL_error(L, "cpus must be an array of numbers");
    memset(mask, 0, sizeof *mask);
    for (int i = (int)lua_objlen(L, index); i > 0; i--) {
        lua_rawgeti(L, index, i);
        CPU_SET_S(check_range(L, -1, "a CPU", 0, 8 * sizeof *mask - 1), sizeof *mask, mask->sets);
        lua_pop(L, 1);
    }
}

void define_class(lua_State *L, const char *name, const luaL_Reg *methods, lua_CFunction close)
{
    luaL_newmetatable(L, name);
    lua_newtable(L);
    luaL_setfuncs(L, methods, 0);
    lua_pushcfunction(L, close);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "__gc");
    lua_setfield(L, -2, "close");
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}
