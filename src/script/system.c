/* What Lua's own library lacks: a clock, folders, safe writes and child programs. */
#include "script/binding.h"

#include "base/clock.h"
#include "base/platform.h"
#include "io/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static int read_clock(lua_State *L) {
    lua_pushnumber(L, frm_clock());
    return 1;
}

static int memory(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)frm_memory_used(frm_context_of(L)));
    lua_pushinteger(L, (lua_Integer)frm_memory_allocations(frm_context_of(L)));
    return 2;
}

static int memory_limit(lua_State *L) {
    lua_pushnumber(L, (lua_Number)frm_memory_limit(frm_context_of(L)));
    return 1;
}

static int processors(lua_State *L) {
    lua_pushinteger(L, frm_cores());
    return 1;
}

/* (count) sets the number of threads, and () leaves it. Both give the number. */
static int threads(lua_State *L) {
    frm_context *ctx = frm_context_of(L);
    lua_Integer count = luaL_optinteger(L, 1, frm_threads(ctx));
    frm_set_threads(ctx, (int)FRM_MIN(FRM_MAX(count, 1), FRM_MAX_THREADS));
    lua_pushinteger(L, frm_threads(ctx));
    return 1;
}

/* Tells texts apart; it is no defence against forgery. */
static int hash(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, frm_key_named(0, text, length));
    lua_pushstring(L, digits);
    return 1;
}

static int stdout_is_terminal(lua_State *L) {
    lua_pushboolean(L, isatty(STDOUT_FILENO));
    return 1;
}

/* (text) gives its CRC-32. */
static int checksum(lua_State *L) {
    size_t length = 0;
    const char *text = luaL_checklstring(L, 1, &length);
    lua_pushinteger(L, (lua_Integer)crc32_z(0, (const Bytef *)text, length));
    return 1;
}

/* (path) gives the file's CRC-32, or nil if it cannot be read. It leaves Lua no garbage. */
static int file_checksum(lua_State *L) {
    int file = open(luaL_checkstring(L, 1), O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    Bytef bytes[1 << 14];
    uLong sum = 0;
    ssize_t count = 0;
    while ((count = read(file, bytes, sizeof bytes)) > 0)
        sum = crc32_z(sum, bytes, (size_t)count);
    close(file);
    lua_pushinteger(L, (lua_Integer)sum);
    return count == 0;
}

static int stderr_is_terminal(lua_State *L) {
    lua_pushboolean(L, isatty(STDERR_FILENO));
    return 1;
}

/* "folder", "file" for anything else (a broken link too), or nil. */
static int path_kind(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    struct stat found;
    bool exists = stat(path, &found) == 0 || lstat(path, &found) == 0;
    lua_pushstring(L, !exists ? NULL : S_ISDIR(found.st_mode) ? "folder" : "file");
    return 1;
}

/* Nil if nothing is there. `identity` changes whenever the file is written or replaced. */
static int file_status(lua_State *L) {
    struct stat found;
    if (stat(luaL_checkstring(L, 1), &found) != 0)
        return 0;
    lua_newtable(L);
    frm_set_text(L, "kind",
                 S_ISREG(found.st_mode)   ? "file"
                 : S_ISDIR(found.st_mode) ? "folder"
                                          : "device");
    lua_pushinteger(L, found.st_size);
    lua_setfield(L, -2, "size");
    frm_file_times times = frm_times_of(&found);
    lua_pushnumber(L, (double)times.modified.tv_sec + 1e-9 * (double)times.modified.tv_nsec);
    lua_setfield(L, -2, "modified");
    lua_pushfstring(L, "%I %I %I %I", (lua_Integer)found.st_dev, (lua_Integer)found.st_ino,
                    (lua_Integer)times.changed.tv_sec, (lua_Integer)times.changed.tv_nsec);
    lua_setfield(L, -2, "identity");
    return 1;
}

/* What decides the last digits of a result, beside the program itself. */
static int arithmetic(lua_State *L) {
    lua_pushfstring(L, "%s, %s, %d threads, %s", frm_blas_config(), frm_blas_kernel(),
                    frm_blas_threads(), frm_vector_kernel(frm_context_of(L)));
    return 1;
}

static void release_folder(void *folder) {
    if (*(DIR **)folder)
        closedir(*(DIR **)folder);
}

/* Unsorted; empty for a folder that cannot be read. */
static int list_folder(lua_State *L) {
    static const frm_class class = {"folder", sizeof(DIR *), release_folder, NULL};
    const char *path = luaL_checkstring(L, 1);
    DIR **folder = frm_push_object(L, &class);
    *folder = opendir(path);
    lua_newtable(L);
    lua_Integer count = 0;
    for (const struct dirent *entry = NULL; *folder && (entry = readdir(*folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        lua_pushstring(L, entry->d_name);
        lua_rawseti(L, -2, ++count);
    }
    release_folder(folder);
    *folder = NULL;
    return 1;
}

static int make_folder(lua_State *L) {
    frm_require(L, !frm_make_directory(frm_context_of(L), luaL_checkstring(L, 1)));
    return 0;
}

static int write_file(lua_State *L) {
    size_t length = 0;
    const char *path = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &length);
    frm_require(L, !frm_write_file(frm_context_of(L), path, bytes, length));
    return 0;
}

/* A list of {path, bytes}, which keeps the strings alive. */
static int write_files(lua_State *L) {
    int count = frm_check_list(L, 1);
    lua_settop(L, 1);
    frm_file *files = frm_push_scratch(L, (size_t)count, sizeof *files);
    for (int i = 0; i < count; i++, lua_settop(L, 2)) {
        bool is_pair = lua_rawgeti(L, 1, i + 1) == LUA_TTABLE &&
                       lua_rawgeti(L, 3, 1) == LUA_TSTRING && lua_rawgeti(L, 3, 2) == LUA_TSTRING;
        luaL_argcheck(L, is_pair, 1, "expected pairs of a path and its bytes");
        files[i].path = lua_tostring(L, -2);
        files[i].bytes = lua_tolstring(L, -1, &files[i].length);
    }
    frm_require(L, !frm_write_files(frm_context_of(L), files, count));
    return 0;
}

/* Why the file could not be written just now, or nil. */
static int try_writing(lua_State *L) {
    int error = frm_try_writing(frm_context_of(L), luaL_checkstring(L, 1));
    frm_heed_interrupt(L, 0);
    lua_pushstring(L, error ? strerror(error) : NULL);
    return 1;
}

/* A list of {from, to}. In C, where Ctrl-C cannot come between them. */
static int rename_all(lua_State *L) {
    for (int i = 1, count = frm_check_list(L, 1); i <= count; i++, lua_settop(L, 1)) {
        lua_rawgeti(L, 1, i);
        lua_geti(L, -1, 1);
        lua_geti(L, -2, 2);
        const char *from = luaL_checkstring(L, -2), *to = luaL_checkstring(L, -1);
        if (rename(from, to) != 0)
            frm_raise(L, "cannot write %s: %s", to, strerror(errno));
    }
    return 0;
}

static int home(lua_State *L) {
    const struct passwd *user = getpwuid(getuid());
    lua_pushstring(L, user ? user->pw_dir : "/nonexistent");
    return 1;
}

static const frm_class process_class;

/* Nothing while it runs; then its exit status, output and errors. */
static int poll_process(lua_State *L) {
    frm_process *process = frm_check_object(L, 1, &process_class);
    bool ended = frm_process_poll(process, (int)(1000 * luaL_checknumber(L, 2)));
    frm_require(L, !frm_check_cancel(frm_context_of(L)));
    if (!ended)
        return 0;
    lua_pushinteger(L, process->exit_status);
    frm_push_buffer_text(L, &process->output);
    frm_push_buffer_text(L, &process->errors);
    return 3;
}

/* What it has written since the last call. */
static int take_output(lua_State *L) {
    frm_process *process = frm_check_object(L, 1, &process_class);
    lua_pushlstring(L, frm_buffer_text(&process->output), process->output.length);
    frm_buffer_truncate(&process->output, 0);
    return 1;
}

static int lower_priority(lua_State *L) {
    frm_process_lower_priority(frm_check_object(L, 1, &process_class));
    return 0;
}

static int kill_process(lua_State *L) {
    frm_process_free(frm_check_object(L, 1, &process_class));
    return 0;
}

static void release_process(void *object) {
    frm_process *process = object;
    if (process->output.ctx) /* it was started */
        frm_process_free(process);
}

static const frm_class process_class = {"process", sizeof(frm_process), release_process,
                                        (const luaL_Reg[]){{"poll", poll_process},
                                                           {"take_output", take_output},
                                                           {"lower_priority", lower_priority},
                                                           {"kill", kill_process},
                                                           {NULL, NULL}}};

/* (input, program, arguments...) gives a process, or nil and the reason. */
static int spawn(lua_State *L) {
    size_t length = 0;
    const char *input = luaL_checklstring(L, 1, &length);
    int count = FRM_MAX(lua_gettop(L) - 1, 1);
    for (int i = 0; i < count; i++)
        luaL_checkstring(L, i + 2);
    char **arguments = (char **)frm_push_scratch(L, (size_t)count + 1, sizeof *arguments);
    for (int i = 0; i < count; i++)
        arguments[i] = (char *)lua_tostring(L, i + 2);
    arguments[count] = NULL;
    frm_process *process = frm_push_object(L, &process_class);
    if (!frm_process_start(frm_context_of(L), process, arguments, input, length))
        return 1;
    lua_pushnil(L);
    lua_pushstring(L, frm_error_text(frm_context_of(L)));
    return 2;
}

void frm_open_system(lua_State *L) {
    static const luaL_Reg functions[] = {{"clock", read_clock},
                                         {"memory", memory},
                                         {"memory_limit", memory_limit},
                                         {"processors", processors},
                                         {"threads", threads},
                                         {"hash", hash},
                                         {"checksum", checksum},
                                         {"file_checksum", file_checksum},
                                         {"stdout_is_terminal", stdout_is_terminal},
                                         {"stderr_is_terminal", stderr_is_terminal},
                                         {"path_kind", path_kind},
                                         {"file_status", file_status},
                                         {"arithmetic", arithmetic},
                                         {"list_folder", list_folder},
                                         {"make_folder", make_folder},
                                         {"write_file", write_file},
                                         {"write_files", write_files},
                                         {"try_writing", try_writing},
                                         {"rename_all", rename_all},
                                         {"home", home},
                                         {"spawn", spawn},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
