/* A Lua module: a program in a pseudo-terminal, whose screen libvterm emulates. */
#include <lauxlib.h>
#include <lua.h>
#include <vterm.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <util.h>
#else
#include <pty.h>
#endif

#define CLASS "pty"
enum { MOST_WORDS = 63, CHUNK = 1 << 16 };

typedef struct {
    VTerm *emulator;
    int master, slave; /* the slave stays open, so that its modes outlast the program */
    pid_t pid;
    int status; /* as a shell reports it; -1 while the program runs */
    struct termios first_modes;
    bool alternate, mouse;
    lua_State *showing; /* has the list of damaged cells on its stack, during show */
} terminal;

int luaopen_pty(lua_State *L);

static terminal *check(lua_State *L) {
    terminal *self = luaL_checkudata(L, 1, CLASS);
    luaL_argcheck(L, self->emulator, 1, "it is closed");
    return self;
}

static int note_property(VTermProp property, VTermValue *value, void *user) {
    terminal *self = user;
    if (property == VTERM_PROP_ALTSCREEN)
        self->alternate = value->boolean;
    else if (property == VTERM_PROP_MOUSE)
        self->mouse = value->number != VTERM_PROP_MOUSE_NONE;
    return 1;
}

static int note_damage(VTermRect box, void *user) {
    lua_State *L = ((terminal *)user)->showing;
    const int edges[] = {box.start_col + 1, box.start_row + 1, box.end_col, box.end_row};
    for (int i = 0; L && i < 4; i++) {
        lua_pushinteger(L, edges[i]);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

static void start_emulator(terminal *self, struct winsize size) {
    static const VTermScreenCallbacks callbacks = {.damage = note_damage,
                                                   .settermprop = note_property};
    self->emulator = vterm_new(size.ws_row, size.ws_col);
    vterm_set_utf8(self->emulator, 1);
    VTermScreen *screen = vterm_obtain_screen(self->emulator);
    vterm_screen_set_callbacks(screen, &callbacks, self);
    vterm_screen_enable_altscreen(screen, 1);
    vterm_screen_reset(screen, 1);
}

static struct winsize check_size(lua_State *L, int index) {
    return (struct winsize){.ws_col = (unsigned short)luaL_checkinteger(L, index),
                            .ws_row = (unsigned short)luaL_checkinteger(L, index + 1)};
}

static void become_program(const terminal *self, char *const *words) {
    setsid();
    ioctl(self->slave, TIOCSCTTY, 0);
    for (int i = 0; i < 3; i++)
        dup2(self->slave, i);
    for (int number = 1; number < NSIG; number++) /* a background job inherits ignored signals */
        signal(number, SIG_DFL);
    execvp(words[0], words);
    _exit(127);
}

/* (columns, rows, program, arguments...) */
static int spawn(lua_State *L) {
    struct winsize size = check_size(L, 1);
    char *words[MOST_WORDS + 1] = {(char *)luaL_checkstring(L, 3)};
    luaL_argcheck(L, lua_gettop(L) - 2 <= MOST_WORDS, 3, "too many arguments");
    for (int i = 4; i <= lua_gettop(L); i++)
        words[i - 3] = (char *)luaL_checkstring(L, i);
    terminal *self = lua_newuserdatauv(L, sizeof *self, 0);
    *self = (terminal){.status = -1};
    if (openpty(&self->master, &self->slave, NULL, NULL, &size) != 0)
        return luaL_error(L, "openpty: %s", strerror(errno));
    fcntl(self->master, F_SETFD, FD_CLOEXEC);
    fcntl(self->slave, F_SETFD, FD_CLOEXEC);
    tcgetattr(self->slave, &self->first_modes);
    start_emulator(self, size);
    luaL_setmetatable(L, CLASS);
    self->pid = fork();
    if (self->pid == 0)
        become_program(self, words);
    return self->pid > 0 ? 1 : luaL_error(L, "fork: %s", strerror(errno));
}

/* (seconds, most bytes or nil) returns the next output, or "" if none comes in that time. */
static int read_output(lua_State *L) {
    terminal *self = check(L);
    char bytes[CHUNK];
    ssize_t count = 0;
    int milliseconds = (int)(1000 * luaL_checknumber(L, 2));
    size_t most = (size_t)luaL_optinteger(L, 3, CHUNK);
    if (poll(&(struct pollfd){self->master, POLLIN, 0}, 1, milliseconds) > 0)
        count = read(self->master, bytes, most < CHUNK ? most : CHUNK);
    size_t length = count > 0 ? (size_t)count : 0;
    lua_pushlstring(L, bytes, length);
    return 1;
}

/* Returns the cells that were written, erased or scrolled: left, top, right and bottom of each box.
 */
static int show(lua_State *L) {
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 2, &length);
    terminal *self = check(L);
    lua_newtable(L);
    self->showing = L;
    vterm_input_write(self->emulator, bytes, length);
    self->showing = NULL;
    return 1;
}

/* Its column and row, from 1. */
static int cursor(lua_State *L) {
    VTermPos at;
    vterm_state_get_cursorpos(vterm_obtain_state(check(L)->emulator), &at);
    lua_pushinteger(L, at.col + 1);
    lua_pushinteger(L, at.row + 1);
    return 2;
}

static int write_input(lua_State *L) {
    size_t length = 0;
    const char *bytes = luaL_checklstring(L, 2, &length);
    if (write(check(L)->master, bytes, length) != (ssize_t)length)
        return luaL_error(L, "cannot type: %s", strerror(errno));
    return 0;
}

/* (columns, rows, whether the emulator keeps its size) */
static int resize(lua_State *L) {
    terminal *self = check(L);
    struct winsize size = check_size(L, 2);
    if (!lua_toboolean(L, 4))
        vterm_set_size(self->emulator, size.ws_row, size.ws_col);
    ioctl(self->master, TIOCSWINSZ, &size);
    return 0;
}

static void add_cell(lua_State *L, luaL_Buffer *text, const VTermScreenCell *cell) {
    if (!cell->chars[0])
        luaL_addchar(text, ' ');
    for (int i = 0; i < VTERM_MAX_CHARS_PER_CELL && cell->chars[i]; i++) {
        lua_pushfstring(L, "%U", (long)cell->chars[i]);
        luaL_addvalue(text);
    }
}

/* The screen's rows, each ending in a newline, and the number of cells in colour. */
static int screen_text(lua_State *L) {
    terminal *self = check(L);
    int rows = 0, columns = 0, colored = 0;
    vterm_get_size(self->emulator, &rows, &columns);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    for (VTermPos at = {0, 0}; at.row < rows; at.row++) {
        VTermScreenCell cell;
        for (at.col = 0; at.col < columns; at.col += cell.width) {
            vterm_screen_get_cell(vterm_obtain_screen(self->emulator), at, &cell);
            add_cell(L, &text, &cell);
            colored += !VTERM_COLOR_IS_DEFAULT_FG(&cell.fg) || !VTERM_COLOR_IS_DEFAULT_BG(&cell.bg);
        }
        luaL_addchar(&text, '\n');
    }
    luaL_pushresult(&text);
    lua_pushinteger(L, colored);
    return 2;
}

static void set_flag(lua_State *L, const char *name, bool value) {
    lua_pushboolean(L, value);
    lua_setfield(L, -2, name);
}

/* { alternate, mouse, cooked }; `cooked` says that termios is as it was at the start. */
static int modes(lua_State *L) {
    const terminal *self = check(L);
    const struct termios *first = &self->first_modes;
    struct termios now;
    lua_newtable(L);
    set_flag(L, "alternate", self->alternate);
    set_flag(L, "mouse", self->mouse);
    set_flag(L, "cooked",
             tcgetattr(self->slave, &now) == 0 && now.c_iflag == first->c_iflag &&
                 now.c_oflag == first->c_oflag && now.c_lflag == first->c_lflag &&
                 memcmp(now.c_cc, first->c_cc, sizeof now.c_cc) == 0);
    return 1;
}

/* Whether the program has yet to read some of what was written. */
static int has_unread(lua_State *L) {
    lua_pushboolean(L, poll(&(struct pollfd){check(L)->slave, POLLIN, 0}, 1, 0) > 0);
    return 1;
}

static int process_id(lua_State *L) {
    lua_pushinteger(L, check(L)->pid);
    return 1;
}

static int send_signal(lua_State *L) {
    static const char *const names[] = {"TERM", "HUP", "QUIT", "ABRT", "KILL", NULL};
    static const int numbers[] = {SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGKILL};
    const terminal *self = check(L);
    int number = numbers[luaL_checkoption(L, 2, NULL, names)];
    if (self->status < 0)
        kill(self->pid, number);
    return 0;
}

/* Nothing while the program runs. */
static int exit_status(lua_State *L) {
    terminal *self = check(L);
    int status = 0;
    if (self->status < 0 && waitpid(self->pid, &status, WNOHANG) == self->pid)
        self->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    lua_pushinteger(L, self->status);
    return self->status >= 0;
}

static int close_terminal(lua_State *L) {
    terminal *self = luaL_checkudata(L, 1, CLASS);
    if (!self->emulator)
        return 0;
    close(self->master);
    close(self->slave);
    if (self->status < 0 && self->pid > 0 && kill(self->pid, SIGKILL) == 0)
        waitpid(self->pid, NULL, 0);
    vterm_free(self->emulator);
    self->emulator = NULL;
    return 0;
}

int luaopen_pty(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"read", read_output},      {"show", show},        {"write", write_input},
        {"resize", resize},         {"text", screen_text}, {"modes", modes},
        {"has_unread", has_unread}, {"pid", process_id},   {"signal", send_signal},
        {"status", exit_status},    {"cursor", cursor},    {"close", close_terminal},
        {"__gc", close_terminal},   {NULL, NULL}};
    luaL_newmetatable(L, CLASS);
    luaL_setfuncs(L, methods, 0);
    lua_setfield(L, -1, "__index");
    lua_newtable(L);
    lua_pushcfunction(L, spawn);
    lua_setfield(L, -2, "spawn");
    return 1;
}
