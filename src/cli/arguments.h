/* The command line, checked against one table of commands and options. */
#ifndef FRM_CLI_ARGUMENTS_H
#define FRM_CLI_ARGUMENTS_H

#include "base/arena.h"
#include "tui/tui.h"

typedef enum {
    FRM_COMMAND_EXPLORE,
    FRM_COMMAND_RUN,
    FRM_COMMAND_MERGE,
    FRM_COMMAND_DATA,
    FRM_COMMAND_FIT,
    FRM_COMMAND_PREDICT,
    FRM_COMMAND_COURSE,
    FRM_COMMAND_REPL,
    FRM_COMMAND_LIST,
    FRM_COMMAND_NEW,
    FRM_COMMAND_REFERENCE,
    FRM_COMMAND_DOCTOR,
    FRM_COMMAND_HELP,
    FRM_COMMAND_VERSION,
} frm_command;

typedef struct {
    frm_command command;
    const char *name;
    /* Pairs of an option's name and its value. An operand has the name "". */
    const char **words;
    int word_count;
    frm_graphics graphics;
} frm_arguments;

/* The words live in `arena`. A usage error is left in its context. */
frm_status frm_parse_arguments(frm_arena *arena, int argc, char **argv, frm_arguments *arguments);

/* In sections, since C limits the length of one string. NULL ends them. */
extern const char *const frm_usage[];

#endif
