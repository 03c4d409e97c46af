/* What the bindings share. Lua errors unwind past C, so every resource is first given to a
 * userdata with a finalizer, and only then acquired. */
#ifndef FRM_SCRIPT_BINDING_H
#define FRM_SCRIPT_BINDING_H

#include "frm/frm.h"
#include "script/host.h"

#include <lauxlib.h>
#include <lua.h>

struct frm_host {
    frm_context *ctx;
    lua_State *L;
    const char *root;
    frm_listener listener;
    frm_plotter *plotter; /* or NULL */
    frm_graph *graph;     /* the trace in progress, or NULL */
    uint64_t trace, traces;
    size_t collect_at;       /* engine memory at which Lua's collector next runs */
    size_t collected_enough; /* engine memory above which it goes on to the old objects */
    bool exiting;
    int exit_status;
};

/* core.c. Gives a Lua state its host, and the module frm.core. */
void frm_open_core(lua_State *L, frm_host *host);
frm_host *frm_host_of(lua_State *L);

static inline frm_context *frm_context_of(lua_State *L) {
    return frm_host_of(L)->ctx;
}

/* standard.c */
void frm_adapt_standard_library(lua_State *L);
/* From now on, whatever os.setlocale is told, numbers are written and read with a point. */
void frm_keep_decimal_point(lua_State *L);

/* errors.c. Messages start with the file and line of the innermost caller outside the library. */
_Noreturn void frm_raise(lua_State *L, const char *format, ...) FRM_PRINTF(2, 3);
/* Raises the context's error, and remembers its kind for core.failure. */
_Noreturn void frm_raise_context(lua_State *L);
_Noreturn void frm_raise_no_memory(lua_State *L, const char *doing);
/* Whether the error value at `index` is a lack of memory, Lua's or the engine's. */
bool frm_is_memory_error(lua_State *L, int index);
static inline void frm_require(lua_State *L, bool ok) {
    if (!ok)
        frm_raise_context(L);
}
/* For long loops: raises if the user has interrupted, but looks only now and then. */
static inline void frm_heed_interrupt(lua_State *L, int64_t done) {
    frm_require(L, done % 1024 || !frm_check_cancel(frm_context_of(L)));
}
int frm_message_handler(lua_State *L);

/* entry.c. Raises if a user gave the running function more than `most` arguments. */
void frm_refuse_surplus(lua_State *L, int most);
static inline void frm_limit_arguments(lua_State *L, int most) {
    if (lua_gettop(L) > most)
        frm_refuse_surplus(L, most);
}

/* objects.c: userdata that own something. */
typedef struct {
    const char *name;
    size_t size;
    void (*release)(void *object); /* must cope with a zeroed object */
    const luaL_Reg *methods;
} frm_class;

/* Pushes a zeroed object with one user value. */
void *frm_push_object(lua_State *L, const frm_class *class);
void *frm_check_object(lua_State *L, int index, const frm_class *class);
frm_buffer *frm_push_buffer(lua_State *L);
/* Pushes the contents as a string and frees them. */
void frm_push_buffer_text(lua_State *L, frm_buffer *buffer);
/* Pushes zeroed memory that lasts while it is on the stack. */
void *frm_push_scratch(lua_State *L, size_t count, size_t size);
/* Lua's collector sees only the small handles: run it when the engine's memory has grown. */
void frm_pace_collector(lua_State *L);
/* For a loop over attempts, from 0: one that failed for memory gets another, once garbage is gone.
 */
bool frm_worth_trying(lua_State *L, int attempt);
/* Fields of the table at `index`; nil gives the fallback. A string lasts as long as the field. */
double frm_number_field(lua_State *L, int index, const char *name, double fallback);
const char *frm_text_field(lua_State *L, int index, const char *name, const char *fallback);
bool frm_flag_field(lua_State *L, int index, const char *name);
int frm_check_list(lua_State *L, int index);
/* Set a field of the table on top of the stack. A NULL text is nil. */
void frm_set_integer(lua_State *L, const char *name, int64_t value);
void frm_set_number(lua_State *L, const char *name, double value);
void frm_set_flag(lua_State *L, const char *name, bool value);
void frm_set_text(lua_State *L, const char *name, const char *text);

/* value.c: a Lua tensor is either concrete or a node of a trace. */
typedef struct {
    frm_tensor *tensor;
    frm_node *node;
    uint64_t trace;
} frm_value;

frm_value *frm_push_value(lua_State *L);
/* Both raise the context's error for NULL. */
void frm_push_node(lua_State *L, frm_node *node);
void frm_push_copy(lua_State *L, const frm_array *array);
const frm_array *frm_push_new_tensor(lua_State *L, frm_dtype dtype, const frm_shape *shape);
/* NULL if it is not a tensor. Raises for one that has outlived its trace. */
frm_value *frm_test_value(lua_State *L, int index);
const frm_array *frm_value_array(const frm_value *value);

/* convert.c. The first three turn a number or nested list into a tensor, in place. */
frm_value *frm_check_value(lua_State *L, int index, frm_dtype dtype);
frm_tensor *frm_check_tensor(lua_State *L, int index);
frm_node *frm_check_node(lua_State *L, int index);
frm_shape frm_check_shape(lua_State *L, int index);
frm_dtype frm_check_dtype(lua_State *L, int index);

/* Applies an operation to the values from stack index `first` on, and pushes the result. */
void frm_push_applied(lua_State *L, const frm_op *op, const frm_attributes *attributes, int first);

/* stats.c. frm_solve_design without a root, and quicker where the design holds indicators. */
void frm_least_squares(lua_State *L, const frm_design *design, frm_solution *solution);

frm_graph *frm_check_tracing(lua_State *L);
frm_program *frm_check_program(lua_State *L, int index);
/* A key that no other draw from the stream at `index` gets. */
frm_key frm_next_key(lua_State *L, int index);
/* Copies the figure at `index` into the arena. */
void frm_check_figure(lua_State *L, int index, frm_arena *arena, frm_figure *figure);
/* The same for the list in the first argument, into a new arena, which is pushed. */
frm_figure *frm_push_figures(lua_State *L, frm_arena **arena, int *count);
/* Copies the list at `index` into the arena, as text. */
const char *const *frm_check_names(lua_State *L, int index, frm_arena *arena, int *count);

/* Each adds its functions to the module table on top of the stack. */
void frm_open_errors(lua_State *L);
void frm_open_entry(lua_State *L);
void frm_open_values(lua_State *L);
void frm_open_convert(lua_State *L);
void frm_open_ops(lua_State *L);
void frm_open_trace(lua_State *L);
void frm_open_random(lua_State *L);
void frm_open_linalg(lua_State *L);
void frm_open_stats(lua_State *L);
void frm_open_embed(lua_State *L);
void frm_open_trainer(lua_State *L);
void frm_open_table(lua_State *L);
void frm_open_storage(lua_State *L);
void frm_open_json(lua_State *L);
void frm_open_figure(lua_State *L);
void frm_open_gnuplot(lua_State *L);
void frm_open_window(lua_State *L);
void frm_open_view(lua_State *L);
void frm_open_system(lua_State *L);
void frm_open_text(lua_State *L);

#endif
