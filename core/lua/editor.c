/* core.editor: line editing and history, from libedit. */
#include "../library.h"
#include "binding.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>

#define EDITOR "lupe.core.Editor"
#define HISTORY_LINES 1000

#define FUNCTIONS(X)                                                                               \
    X(el_init)                                                                                     \
    X(el_end)                                                                                      \
    X(el_set)                                                                                      \
    X(el_source)                                                                                   \
    X(el_gets)                                                                                     \
    X(el_line)                                                                                     \
    X(el_insertstr)                                                                                \
    X(el_resize)                                                                                   \
    X(history_init)                                                                                \
    X(history_end)                                                                                 \
    X(history)
LAZY_LIBRARY(edit, "libedit.so.2", FUNCTIONS)

struct editor {
    EditLine *line;
    History *history;
};

/* The arguments of Editor:read, which libedit's callbacks find on the stack of `reader`. */
enum { SELF = 1, PROMPT, COMPLETE };
static lua_State *reader;

static const char *prompt(EditLine *line)
{
    (void)line;
    return lua_tostring(reader, PROMPT);
}

static unsigned char complete(EditLine *line, int key)
{
    const LineInfo *info = edit.el_line(line);
    unsigned char outcome = CC_ERROR;

    (void)key;
    lua_settop(reader, COMPLETE);
    lua_pushvalue(reader, COMPLETE);
    lua_pushlstring(reader, info->buffer, (size_t)(info->cursor - info->buffer));
    if (lua_pcall(reader, 1, 2, 0) != 0)
        return outcome;
    if (lua_isstring(reader, -2) && edit.el_insertstr(line, lua_tostring(reader, -2)) == 0)
        outcome = CC_REFRESH;
    return lua_toboolean(reader, -1) ? CC_REDISPLAY : outcome;
}

static History *new_history(const char *path)
{
    History *lines = edit.history_init();
    HistEvent event;

    if (lines) {
        edit.history(lines, &event, H_SETSIZE, HISTORY_LINES);
        edit.history(lines, &event, H_SETUNIQUE, 1);
        if (path)
            edit.history(lines, &event, H_LOAD, path);
    }
    return lines;
}

static int l_editor(lua_State *L)
{
    const char *path = luaL_optstring(L, 1, NULL);
    struct error err;

    if (edit_load(&err) < 0)
        return push_error(L, &err);
    struct editor *editor = lua_newuserdata(L, sizeof *editor);
    *editor = (struct editor){NULL, NULL};
    luaL_setmetatable(L, EDITOR);

    /* libedit drops what is not a character in the locale, and Lua source is UTF-8. */
    if (!setlocale(LC_CTYPE, "C.UTF-8"))
        setlocale(LC_CTYPE, "");
    editor->history = new_history(path);
    editor->line = edit.el_init("lupe", stdin, stdout, stderr);
    if (!editor->history || !editor->line)
        return push_errno(L, "start the line editor");
    edit.el_set(editor->line, EL_EDITOR, "emacs");
    edit.el_set(editor->line, EL_SIGNAL, 1);
    edit.el_set(editor->line, EL_PROMPT, prompt);
    edit.el_set(editor->line, EL_HIST, edit.history, editor->history);
    edit.el_set(editor->line, EL_ADDFN, "lupe-complete", "Complete a name", complete);
    edit.el_set(editor->line, EL_BIND, "^I", "lupe-complete", NULL);
    edit.el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
    edit.el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    edit.el_set(editor->line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
    edit.el_source(editor->line, NULL);
    return 1;
}

static struct editor *check_open_editor(lua_State *L)
{
    struct editor *editor = luaL_checkudata(L, SELF, EDITOR);

    if (!editor->line)
        luaL_error(L, "the editor is closed");
    return editor;
}

static int l_read(lua_State *L)
{
    struct editor *editor = check_open_editor(L);
    int length;

    check_text(L, PROMPT, "the prompt");
    luaL_checktype(L, COMPLETE, LUA_TFUNCTION);
    reader = L;
    /* It sees a change of size only while it reads. */
    edit.el_resize(editor->line);
    errno = 0;
    const char *text = edit.el_gets(editor->line, &length);
    if (!text)
        return length < 0 ? push_errno(L, "read the terminal") : 0;
    lua_pushstring(L, text);
    return 1;
}

static int l_remember(lua_State *L)
{
    struct editor *editor = check_open_editor(L);
    const char *text = check_text(L, 2, "the line");
    const char *path = luaL_optstring(L, 3, NULL);
    HistEvent event;

    edit.history(editor->history, &event, H_ENTER, text);
    /* Read afresh, to keep what other prompts have added meanwhile. */
    History *saved = path ? new_history(path) : NULL;
    if (saved) {
        edit.history(saved, &event, H_ENTER, text);
        edit.history(saved, &event, H_SAVE, path);
        edit.history_end(saved);
    }
    return 0;
}

static int l_close(lua_State *L)
{
    struct editor *editor = luaL_checkudata(L, SELF, EDITOR);

    if (editor->line)
        edit.el_end(editor->line);
    if (editor->history)
        edit.history_end(editor->history);
    *editor = (struct editor){NULL, NULL};
    return 0;
}

void bind_editor(lua_State *L)
{
    static const luaL_Reg methods[] = {{"read", l_read}, {"remember", l_remember}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"editor", l_editor}, {NULL, NULL}};

    define_class(L, EDITOR, methods, l_close);
    luaL_setfuncs(L, functions, 0);
}
