/* Traces, the transforms on their nodes, and compiled programs. */
#include "script/binding.h"

#include "graph/node.h"

frm_graph *frm_check_tracing(lua_State *L) {
    if (!frm_host_of(L)->graph)
        frm_raise(L, "no function is being traced");
    return frm_host_of(L)->graph;
}

/* The previous trace is put back in C, where an interrupt cannot get in between. */
static int trace(lua_State *L) {
    frm_host *host = frm_host_of(L);
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    lua_pushcfunction(L, frm_message_handler);
    lua_insert(L, 1);
    frm_graph *graph = frm_graph_new(host->ctx), *outer_graph = host->graph;
    frm_require(L, graph);
    uint64_t outer_trace = host->trace;
    host->graph = graph;
    host->trace = ++host->traces;
    int status = lua_pcall(L, 0, LUA_MULTRET, 1);
    host->graph = outer_graph;
    host->trace = outer_trace;
    frm_graph_free(graph);
    return status == LUA_OK ? lua_gettop(L) - 1 : lua_error(L);
}

static int tracing(lua_State *L) {
    lua_pushboolean(L, frm_host_of(L)->graph != NULL);
    return 1;
}

static int input(lua_State *L) {
    frm_shape shape = frm_check_shape(L, 1);
    frm_push_node(L, frm_input(frm_check_tracing(L), frm_check_dtype(L, 2), &shape));
    return 1;
}

/* Leaves the array on the stack. */
static frm_node **check_nodes(lua_State *L, int index, int *count, bool inputs) {
    *count = frm_check_list(L, index);
    frm_node **nodes = frm_push_scratch(L, (size_t)*count, sizeof(frm_node *));
    for (int i = 0; i < *count; i++) {
        lua_rawgeti(L, index, i + 1);
        nodes[i] = frm_check_node(L, -1);
        luaL_argcheck(L, !inputs || nodes[i]->op == &frm_op_input, index, "inputs expected");
        lua_pop(L, 1);
    }
    return nodes;
}

/* A list with false for NULL. */
static int push_nodes(lua_State *L, frm_node **nodes, int count) {
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        if (nodes[i])
            frm_push_node(L, nodes[i]);
        else
            lua_pushboolean(L, false);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int gradients(lua_State *L) {
    int count = 0;
    frm_node *output = frm_check_node(L, 1), *cotangent = frm_check_node(L, 2);
    frm_node **variables = check_nodes(L, 3, &count, false);
    frm_node **results = frm_push_scratch(L, (size_t)count, sizeof(frm_node *));
    frm_require(L, !frm_gradients(output, cotangent, count, variables, results));
    return push_nodes(L, results, count);
}

static int depends(lua_State *L) {
    int count = 0;
    bool found = false;
    frm_node *node = frm_check_node(L, 1), **sources = check_nodes(L, 2, &count, false);
    frm_require(L, !frm_depends(node, count, sources, &found));
    lua_pushboolean(L, found);
    return 1;
}

static void set_pair(lua_State *L, const char *name, int64_t down, int64_t across) {
    lua_createtable(L, 2, 0);
    lua_pushinteger(L, down);
    lua_rawseti(L, -2, 1);
    lua_pushinteger(L, across);
    lua_rawseti(L, -2, 2);
    lua_setfield(L, -2, name);
}

static void set_window(lua_State *L, const frm_sliding *window) {
    set_pair(L, "size", window->down.size, window->across.size);
    set_pair(L, "stride", window->down.stride, window->across.stride);
    set_pair(L, "padding", window->down.padding, window->across.padding);
    set_pair(L, "image", window->down.image, window->across.image);
    set_pair(L, "places", window->down.places, window->across.places);
}

static void push_attributes(lua_State *L, const frm_attributes *attributes) {
    lua_newtable(L);
    frm_set_integer(L, "axis", attributes->axis + 1);
    frm_set_integer(L, "start", attributes->start + 1);
    frm_set_text(L, "dtype", attributes->dtype == FRM_F32 ? "f32" : "f64");
    frm_set_flag(L, "first", attributes->flags[0]);
    frm_set_flag(L, "second", attributes->flags[1]);
    lua_newtable(L);
    for (int axis = 0; axis < attributes->shape.rank; axis++) {
        lua_pushinteger(L, attributes->shape.dims[axis]);
        lua_rawseti(L, -2, axis + 1);
    }
    lua_setfield(L, -2, "shape");
    if (attributes->window.down.size > 0)
        set_window(L, &attributes->window);
}

static int producer(lua_State *L) {
    frm_node *node = frm_check_node(L, 1);
    lua_newtable(L);
    frm_set_integer(L, "id", node->id);
    frm_set_text(L, "op", node->op->name);
    push_nodes(L, node->inputs, node->op->arity);
    lua_setfield(L, -2, "inputs");
    push_attributes(L, &node->attributes);
    lua_setfield(L, -2, "attributes");
    if (node->constant) {
        frm_push_value(L)->tensor = frm_tensor_retain(node->constant);
        lua_setfield(L, -2, "value");
    }
    return 1;
}

static int map_rows(lua_State *L) {
    int output_count = 0, count = 0, value_count = 0;
    frm_node **outputs = check_nodes(L, 1, &output_count, false);
    frm_node **placeholders = check_nodes(L, 2, &count, true);
    frm_node **values = check_nodes(L, 3, &value_count, false);
    luaL_argcheck(L, count == value_count && count > 0, 3, "one value for each placeholder");
    frm_require(L, !frm_map_rows(count, placeholders, values, output_count, outputs));
    return push_nodes(L, outputs, output_count);
}

static int run_program(lua_State *L) {
    frm_program *program = frm_check_program(L, 1);
    int count = frm_check_list(L, 2);
    uint64_t step = (uint64_t)luaL_optinteger(L, 3, 0);
    luaL_argcheck(L, count == frm_program_input_count(program), 2, "wrong number of inputs");
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(L, 2, i + 1);
        frm_require(L, !frm_program_bind(program, i, frm_tensor_array(frm_check_tensor(L, -1))));
    }
    frm_require(L, !frm_program_run(program, step));
    lua_createtable(L, frm_program_output_count(program), 0);
    for (int i = 0; i < frm_program_output_count(program); i++) {
        frm_push_copy(L, frm_program_output(program, i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

static int program_size(lua_State *L) {
    lua_pushinteger(L, frm_program_length(frm_check_program(L, 1)));
    lua_pushinteger(L, (lua_Integer)frm_program_bytes(frm_check_program(L, 1)));
    return 2;
}

static void release_program(void *program) {
    frm_program_free(*(frm_program **)program);
}

static const frm_class program_class = {
    "program", sizeof(frm_program *), release_program,
    (const luaL_Reg[]){{"run", run_program}, {"size", program_size}, {NULL, NULL}}};

frm_program *frm_check_program(lua_State *L, int index) {
    frm_program *program = *(frm_program **)frm_check_object(L, index, &program_class);
    luaL_argcheck(L, program, index, "the program is gone");
    return program;
}

static int compile(lua_State *L) {
    int input_count = 0, output_count = 0;
    frm_node **inputs = check_nodes(L, 1, &input_count, true);
    frm_node **outputs = check_nodes(L, 2, &output_count, false);
    frm_program **program = frm_push_object(L, &program_class);
    for (int attempt = 0; !*program && frm_worth_trying(L, attempt); attempt++)
        *program = frm_compile(frm_check_tracing(L), input_count, inputs, output_count, outputs);
    frm_require(L, *program);
    return 1;
}

void frm_open_trace(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"trace", trace},         {"tracing", tracing},   {"input", input},
        {"gradients", gradients}, {"depends", depends},   {"map_rows", map_rows},
        {"compile", compile},     {"producer", producer}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
