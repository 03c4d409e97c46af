#include "script/binding.h"

static const frm_class trainer_class;

static frm_trainer *check_trainer(lua_State *L) {
    frm_trainer *trainer = *(frm_trainer **)frm_check_object(L, 1, &trainer_class);
    luaL_argcheck(L, trainer, 1, "the trainer is gone");
    return trainer;
}

/* One step for each learning rate in a tensor; returns the losses. */
static int run(lua_State *L) {
    frm_trainer *trainer = check_trainer(L);
    const frm_array *rates = frm_tensor_array(frm_check_tensor(L, 2));
    double *losses = frm_push_new_tensor(L, FRM_F64, &rates->shape)->data;
    for (int64_t i = 0; i < frm_shape_count(&rates->shape); i++)
        frm_require(L, !frm_trainer_step(trainer, frm_array_get(rates, i), &losses[i]));
    return 1;
}

static int parameters(lua_State *L) {
    const frm_trainer *trainer = check_trainer(L);
    lua_newtable(L);
    for (int i = 0; i < frm_trainer_parameter_count(trainer); i++) {
        frm_push_copy(L, frm_trainer_parameter(trainer, i));
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

/* (index) gives the mean and the square. */
static int moments(lua_State *L) {
    const frm_trainer *trainer = check_trainer(L);
    lua_Integer index = luaL_checkinteger(L, 2);
    luaL_argcheck(L, index >= 1 && index <= frm_trainer_parameter_count(trainer), 2,
                  "no such parameter");
    for (int square = 0; square < 2; square++) {
        frm_array moment = frm_trainer_moment(trainer, (int)index - 1, square);
        frm_push_copy(L, &moment);
    }
    return 2;
}

/* (steps, index, value, mean, square) */
static int restore(lua_State *L) {
    frm_require(L, !frm_trainer_restore(check_trainer(L), luaL_checkinteger(L, 2),
                                        (int)luaL_checkinteger(L, 3) - 1,
                                        frm_tensor_array(frm_check_tensor(L, 4)),
                                        frm_tensor_array(frm_check_tensor(L, 5)),
                                        frm_tensor_array(frm_check_tensor(L, 6))));
    return 0;
}

static int steps(lua_State *L) {
    lua_pushinteger(L, frm_trainer_steps(check_trainer(L)));
    return 1;
}

static int replace_feed(lua_State *L) {
    frm_require(L, !frm_trainer_replace_feed(check_trainer(L), (int)luaL_checkinteger(L, 2) - 1,
                                             frm_check_tensor(L, 3)));
    return 0;
}

/* (objective, batches by the number of their feed) */
static int switch_objective(lua_State *L) {
    enum { TRAINER = 1, OBJECTIVE, BATCHES };
    frm_trainer *trainer = check_trainer(L);
    frm_program *objective = frm_check_program(L, OBJECTIVE);
    luaL_checktype(L, BATCHES, LUA_TTABLE);
    int count = frm_program_input_count(objective); /* no fewer than its feeds */
    frm_tensor **batches = frm_push_scratch(L, (size_t)count, sizeof(frm_tensor *));
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    for (int i = 0; i < count; i++)
        batches[i] = lua_rawgeti(L, BATCHES, i + 1) == LUA_TNIL ? NULL : frm_check_tensor(L, -1);
    frm_require(L, !frm_trainer_switch(trainer, objective, batches));
    lua_getiuservalue(L, TRAINER, 1); /* the programs that it keeps alive */
    lua_pushvalue(L, OBJECTIVE);
    lua_rawseti(L, -2, 1);
    return 0;
}

static void release_trainer(void *trainer) {
    frm_trainer_free(*(frm_trainer **)trainer);
}

static const frm_class trainer_class = {"trainer", sizeof(frm_trainer *), release_trainer,
                                        (const luaL_Reg[]){{"run", run},
                                                           {"parameters", parameters},
                                                           {"moments", moments},
                                                           {"restore", restore},
                                                           {"steps", steps},
                                                           {"replace_feed", replace_feed},
                                                           {"switch", switch_objective},
                                                           {NULL, NULL}}};

static frm_optimizer read_optimizer(lua_State *L, int index) {
    static const char *const methods[] = {
        [FRM_SGD] = "sgd", [FRM_ADAM] = "adam", [FRM_PROGRAM] = "program", NULL};
    lua_getfield(L, index, "method");
    frm_method method = (frm_method)luaL_checkoption(L, -1, "adam", methods);
    lua_pop(L, 1);
    return (frm_optimizer){.method = method,
                           .momentum = frm_number_field(L, index, "momentum", 0.9),
                           .beta2 = frm_number_field(L, index, "beta2", 0.999),
                           .epsilon = frm_number_field(L, index, "epsilon", 1e-8),
                           .weight_decay = frm_number_field(L, index, "weight_decay", 0),
                           .clip = frm_number_field(L, index, "clip", 0)};
}

/* (objective, projection or nil, parameters, feeds as {rows, group}, optimizer, stream) */
static int new_trainer(lua_State *L) {
    enum { OBJECTIVE = 1, PROJECTION, PARAMETERS, FEEDS, OPTIMIZER, STREAM };
    luaL_checktype(L, OPTIMIZER, LUA_TTABLE);
    frm_training training = {.objective = frm_check_program(L, OBJECTIVE),
                             .projection =
                                 lua_isnil(L, PROJECTION) ? NULL : frm_check_program(L, PROJECTION),
                             .parameter_count = frm_check_list(L, PARAMETERS),
                             .feed_count = frm_check_list(L, FEEDS),
                             .optimizer = read_optimizer(L, OPTIMIZER),
                             .key = frm_next_key(L, STREAM),
                             .carried_count = (int)frm_number_field(L, OPTIMIZER, "carried", 0)};
    frm_tensor **start =
        frm_push_scratch(L, (size_t)training.parameter_count, sizeof(frm_tensor *));
    frm_feed *feeds = frm_push_scratch(L, (size_t)training.feed_count, sizeof *feeds);
    luaL_checkstack(L, training.parameter_count + 2 * training.feed_count + LUA_MINSTACK, NULL);
    for (int i = 0; i < training.parameter_count; i++) {
        lua_rawgeti(L, PARAMETERS, i + 1);
        start[i] = frm_check_tensor(L, -1);
    }
    for (int i = 0; i < training.feed_count; i++) {
        lua_rawgeti(L, FEEDS, i + 1);
        feeds[i].group = (int)frm_number_field(L, -1, "group", 0);
        lua_getfield(L, -1, "rows");
        feeds[i].rows = frm_check_tensor(L, -1);
    }
    training.parameters = start;
    training.feeds = feeds;

    frm_trainer **trainer = frm_push_object(L, &trainer_class);
    lua_createtable(L, 2, 0); /* keeps the programs alive */
    for (int i = OBJECTIVE; i <= PROJECTION; i++) {
        lua_pushvalue(L, i);
        lua_rawseti(L, -2, i);
    }
    lua_setiuservalue(L, -2, 1);
    for (int attempt = 0; !*trainer && frm_worth_trying(L, attempt); attempt++)
        *trainer = frm_trainer_new(frm_context_of(L), &training);
    frm_require(L, *trainer);
    return 1;
}

void frm_open_trainer(lua_State *L) {
    lua_pushcfunction(L, new_trainer);
    lua_setfield(L, -2, "trainer");
}
