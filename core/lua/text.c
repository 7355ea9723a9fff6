/* libc's text handling: options, patterns and UTF-8. */
#include "binding.h"

#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <locale.h>
#include <regex.h>
#include <string.h>
#include <wchar.h>

/* getopt(argv, short_options, long_names, long_arguments) -> found, first_operand | nil, kind, word
 * `found` alternates each option (a letter, or a position in long_names) with its value. */
static int l_getopt(lua_State *L)
{
    enum { ARGV = 1, SHORT_OPTIONS, LONG_NAMES, LONG_ARGUMENTS, FIRST_LONG = 256 };

    const char *letters = luaL_checkstring(L, SHORT_OPTIONS);
    luaL_checktype(L, LONG_ARGUMENTS, LUA_TTABLE);
    char **argv = check_argv(L, ARGV);
    char **names = check_argv(L, LONG_NAMES);
    int argc = (int)lua_objlen(L, ARGV);
    int count = (int)lua_objlen(L, LONG_NAMES);
    struct option *options = lua_newuserdata(L, ((size_t)count + 1) * sizeof *options);

    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, LONG_ARGUMENTS, i + 1);
        int argument = check_range(L, -1, "an argument kind", no_argument, optional_argument);
        options[i] = (struct option){names[i], argument, NULL, FIRST_LONG + i};
        lua_pop(L, 1);
    }
    options[count] = (struct option){0};

    lua_newtable(L);
    optind = 0;
    opterr = 0;
    for (int found = 0, option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (option == '?' || option == ':') {
            lua_pushnil(L);
            lua_pushstring(L, option == ':'          ? "missing"
                              : optopt >= FIRST_LONG ? "surplus"
                                                     : "unknown");
            if (optopt != 0 && optopt < FIRST_LONG)
                lua_pushfstring(L, "-%c", optopt);
            else
                lua_pushstring(L, argv[optind - 1]);
            return 3;
        }
        if (option >= FIRST_LONG)
            lua_pushinteger(L, option - FIRST_LONG + 1);
        else
            lua_pushfstring(L, "%c", option);
        lua_rawseti(L, -2, ++found);
        if (optarg)
            lua_pushstring(L, optarg);
        else
            lua_pushboolean(L, false);
        lua_rawseti(L, -2, ++found);
    }
    lua_pushinteger(L, optind + 1);
    return 2;
}

static int l_glob_match(lua_State *L)
{
    lua_pushboolean(L, fnmatch(luaL_checkstring(L, 1), luaL_checkstring(L, 2), 0) == 0);
    return 1;
}

static int l_regex_match(lua_State *L)
{
    const char *pattern = luaL_checkstring(L, 1);
    const char *text = luaL_checkstring(L, 2);
    regex_t regex;
    regmatch_t match;
    int code = regcomp(&regex, pattern, REG_EXTENDED);

    if (code != 0) {
        struct error err = {.code = EINVAL};
        regerror(code, &regex, err.message, sizeof err.message);
        return push_error(L, &err);
    }
    bool whole = regexec(&regex, text, 1, &match, 0) == 0 && match.rm_so == 0 && !text[match.rm_eo];
    regfree(&regex);
    lua_pushboolean(L, whole);
    return 1;
}

/* Switches this thread to UTF-8, whatever the user's locale. Returns the locale to go back to. */
static locale_t use_utf8(void)
{
    static locale_t utf8;

    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return uselocale(utf8);
}

/* The length of the character at `text`, or 0 if there is none. */
static size_t decode(const char *text, size_t length, wchar_t *character)
{
    *character = (unsigned char)*text;
    if (*character < 0x80)
        return 1;

    locale_t before = use_utf8();
    size_t used = mbrtowc(character, text, length, &(mbstate_t){0});
    uselocale(before);
    return used <= 4 && *character <= 0x10ffff ? used : 0;
}

void push_utf8(lua_State *L, const char *text, size_t length)
{
    luaL_Buffer clean;
    wchar_t character;

    luaL_buffinit(L, &clean);
    for (size_t at = 0, used; at < length; at += used ? used : 1) {
        used = decode(text + at, length - at, &character);
        if (used)
            luaL_addlstring(&clean, text + at, used);
        else
            luaL_addstring(&clean, "\xef\xbf\xbd");
    }
    luaL_pushresult(&clean);
}

static int l_utf8(lua_State *L)
{
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);

    push_utf8(L, text, length);
    return 1;
}

static int l_text_width(lua_State *L)
{
    size_t length;
    const char *text = luaL_checklstring(L, 1, &length);
    int columns = 0;
    wchar_t character;

    for (size_t at = 0, used; at < length; at += used ? used : 1) {
        int width = 1;
        used = decode(text + at, length - at, &character);
        if (used > 1) {
            locale_t before = use_utf8();
            width = wcwidth(character);
            uselocale(before);
        }
        columns += width < 0 ? 1 : width;
    }
    lua_pushinteger(L, columns);
    return 1;
}

void bind_text(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"getopt", l_getopt}, {"glob_match", l_glob_match}, {"regex_match", l_regex_match},
        {"utf8", l_utf8},     {"text_width", l_text_width}, {NULL, NULL},
    };

    luaL_setfuncs(L, functions, 0);
}
