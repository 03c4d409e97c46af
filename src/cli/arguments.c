#include "cli/arguments.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>

const char *const frm_usage[] = {
    "frmlab: a terminal laboratory for learning in function space\n"
    "\n"
    "  frmlab [SCENE|FILE.lua] [KNOB=VALUE...]     explore a scene; by default, house\n"
    "  frmlab course [CHAPTER]                     take the course, from where you left off\n"
    "  frmlab FILE.json                            go back to a saved state of the explorer\n"
    "  frmlab new NAME                             write NAME.lua, a scene to start from\n"
    "  frmlab run SCENE|FILE.lua [KNOB=VALUE...]   run it without the screen\n"
    "  frmlab merge SCENE|FILE.lua [KNOB=VALUE...] the same, from the journals of its shards\n"
    "  frmlab fit FILE.csv --y COLUMN [--x A,B]    does FRM help on this table?\n"
    "  frmlab fit FILE.csv 'log(y) ~ a * b'        the same, with the model's terms as in R\n"
    "  frmlab predict MODEL FILE.csv               predictions and intervals, as CSV\n"
    "  frmlab repl                                 a Lua prompt\n"
    "  frmlab list [SCENE|FILE.lua]                the scenes, or one scene's knobs\n"
    "  frmlab data [NAME...] [--mirror URL]        the image sets; fetch those named\n"
    "  frmlab reference [NAME] [--man] [--luarc]   the Lua functions; a manual page; for editors\n"
    "  frmlab doctor                               libraries, gnuplot and the terminal\n"
    "\n"
    "  --seed N            which random draw (explorer, run, fit); by default 1\n"
    "  --out DIR           write figures there (explorer, run, fit)\n"
    "  --format FORMAT     png, svg or pdf (explorer, run, fit)\n"
    "  --force             let figures and models replace other files (run, fit)\n"
    "  --steps N           stop after N steps (run)\n"
    "  --json              print the results as JSON (run, fit)\n"
    "  --handout           write the lesson as Markdown with figures (run)\n"
    "  --html              make the handout one HTML file instead (explorer, run)\n"
    "  --answers           put the answers into the handout too (explorer, run)\n"
    "  --gif               write the run as an animation (run)\n"
    "  --paused            wait for the space bar (explorer)\n"
    "  --speed FACTOR      play faster or slower (explorer)\n"
    "  --contrast          the theme for projectors (explorer)\n"
    "  --graphics KIND     auto, kitty, sixel or text: how figures are drawn (explorer, repl)\n"
    "  --window            show the panes in a gnuplot window too (explorer)\n"
    "  --hide A,B          leave out these entries of the legends (explorer, run)\n"
    "  --max-memory SIZE   such as 500M or 8G; by default three quarters of the machine's\n"
    "  --threads N         for long computations; by default one for each core\n"
    "  --help, --version\n"
    "\n",
    "For exported figures (explorer, run, fit):\n"
    "  --width SIZE        of each picture: pixels, or a length such as 8.5cm, 3in or 240pt\n"
    "  --height SIZE\n"
    "  --dpi N             of a PNG; by default 96, or 300 for a size given as a length\n"
    "  --font-size POINTS  lines and markers grow with it\n"
    "  --font FAMILY       such as serif\n"
    "  --legend PLACE      below, right, none, or a corner such as top-left\n"
    "  --style LABEL=A,B   an entry's colour, line, marker or width: 'ERM=#000000,dashed'\n"
    "  --columns N         of panels, in the picture of all panes\n"
    "  --letters           name those panels (a), (b) and so on\n"
    "  --no-titles         for figures that will have a caption\n"
    "\n",
    "For course, which takes the explorer's flags too, except --paused and --hide:\n"
    "  --list              print the chapters and your progress\n"
    "  --restart           set your progress aside, to start again\n"
    "\n",
    "For sweeps:\n"
    "  --jobs N            processes to use; by default one for each core\n"
    "  --journal DIR       keep finished trials there\n"
    "  --shard K/N         run only the Kth of N parts, into the journal\n"
    "  --no-cache          neither use nor keep the trials of other visits (explorer)\n"
    "\n",
    "For fit:\n"
    "  --group COLUMN      each school, patient or district gets a function of its own\n"
    "  --weights COLUMN    how much each row counts; a row of weight 0 is left out\n"
    "  --time COLUMN       the rows are a series: test on later rows, and allow for their order\n"
    "  --regression        fit a line to a target of 0 and 1, in place of a classifier\n"
    "  --full              the whole report, of which the default is the first screen\n"
    "  --cv K              folds of cross-validation; 0 skips it\n"
    "  --repeats N         how many times over\n"
    "  --no-intercept\n"
    "  --model MODEL       a formula such as 'a * exp(b * x)', or a Lua file that returns a model\n"
    "  --start A=1,B=0.1   a formula's parameters, and where they start\n"
    "  --bounds A=0:1,B=0: the least and greatest values of a formula's parameters\n"
    "  --network 8,4       a small neural network, with hidden layers of these widths\n"
    "  --save FILE         write the model, for predict\n"
    "\n",
    "For predict:\n"
    "  --method METHOD     erm, frm, adaptive, guarded, intercepts or grouped; by default fit's "
    "advice\n"
    "  --level P           of the intervals; by default 0.9\n"
    "  --keep A,B          copy these columns into the output, such as an id\n"
    "\n",
    "Where a table is ambiguous (fit, predict):\n"
    "  --sheet NAME        which sheet of an Excel workbook, by name or number\n"
    "  --delimiter D       a character, or comma, semicolon, tab, pipe, space or none\n"
    "  --decimal MARK      point or comma\n"
    "  --header LINE       the line with the column names, or none\n"
    "  --skip N            lines to pass over at the top\n"
    "  --footer N          rows to leave out at the end; 0 keeps those that look like summaries\n"
    "  --encoding NAME     such as windows-1251 or shift_jis\n"
    "  --missing A,B       more spellings of a missing value\n"
    "  --labels A,B        spellings such as NA that are categories, not missing values\n"
    "  --categories A,B    columns to take as categories\n"
    "\n",
    "For example: frmlab house file=sales.csv x=area y=price\n",
    NULL};

#define FOR(command) (1U << FRM_COMMAND_##command)
#define ON_SCREEN (FOR(EXPLORE) | FOR(COURSE))
#define EXPORTING (ON_SCREEN | FOR(RUN) | FOR(MERGE) | FOR(FIT))

static const struct {
    const char *name;
    int least, most; /* operands */
    const char *needs;
} commands[] = {
    [FRM_COMMAND_EXPLORE] = {"the explorer", 0, INT_MAX, NULL},
    [FRM_COMMAND_RUN] = {"run", 1, INT_MAX, "a scene or a Lua file"},
    [FRM_COMMAND_MERGE] = {"merge", 1, INT_MAX, "a scene or a Lua file"},
    [FRM_COMMAND_DATA] = {"data", 0, INT_MAX, NULL},
    [FRM_COMMAND_FIT] = {"fit", 1, 2, "a CSV file"},
    [FRM_COMMAND_PREDICT] = {"predict", 2, 2, "a saved model and a CSV file"},
    [FRM_COMMAND_COURSE] = {"course", 0, 1, NULL},
    [FRM_COMMAND_REPL] = {"repl", 0, 0, NULL},
    [FRM_COMMAND_LIST] = {"list", 0, 1, NULL},
    [FRM_COMMAND_NEW] = {"new", 1, 1, "a name for the scene"},
    [FRM_COMMAND_REFERENCE] = {"reference", 0, 1, NULL},
    [FRM_COMMAND_DOCTOR] = {"doctor", 0, 0, NULL},
};

static const struct {
    const char *name;
    bool takes_value;
    unsigned commands;
} options[] = {
    {"seed", true, ON_SCREEN | FOR(RUN) | FOR(MERGE) | FOR(FIT)},
    {"out", true, EXPORTING},
    {"format", true, EXPORTING},
    {"width", true, EXPORTING},
    {"height", true, EXPORTING},
    {"dpi", true, EXPORTING},
    {"font-size", true, EXPORTING},
    {"font", true, EXPORTING},
    {"legend", true, EXPORTING},
    {"style", true, EXPORTING},
    {"columns", true, EXPORTING},
    {"letters", false, EXPORTING},
    {"no-titles", false, EXPORTING},
    {"force", false, FOR(RUN) | FOR(MERGE) | FOR(FIT)},
    {"steps", true, FOR(RUN)},
    {"json", false, FOR(RUN) | FOR(MERGE) | FOR(FIT)},
    {"jobs", true, FOR(RUN)},
    {"journal", true, FOR(RUN) | FOR(MERGE)},
    {"shard", true, FOR(RUN)},
    {"no-cache", false, ON_SCREEN},
    {"worker", false, FOR(RUN)}, /* how a sweep starts its processes */
    {"piped", false, FOR(RUN)},  /* how the explorer hands over its state: on standard input */
    {"handout", false, FOR(RUN)},
    {"html", false, ON_SCREEN | FOR(RUN)},
    {"answers", false, ON_SCREEN | FOR(RUN)},
    {"gif", false, FOR(RUN)},
    {"paused", false, FOR(EXPLORE)},
    {"speed", true, ON_SCREEN},
    {"window", false, ON_SCREEN},
    {"contrast", false, ON_SCREEN},
    {"graphics", true, ON_SCREEN | FOR(REPL)},
    {"hide", true, FOR(EXPLORE) | FOR(RUN)},
    {"list", false, FOR(COURSE)},
    {"restart", false, FOR(COURSE)},
    {"man", false, FOR(REFERENCE)},
    {"luarc", false, FOR(REFERENCE)},
    {"mirror", true, FOR(DATA)},
    {"x", true, FOR(FIT)},
    {"y", true, FOR(FIT)},
    {"group", true, FOR(FIT)},
    {"weights", true, FOR(FIT)},
    {"time", true, FOR(FIT)},
    {"regression", false, FOR(FIT)},
    {"full", false, FOR(FIT)},
    {"cv", true, FOR(FIT)},
    {"repeats", true, FOR(FIT)},
    {"no-intercept", false, FOR(FIT)},
    {"model", true, FOR(FIT)},
    {"start", true, FOR(FIT)},
    {"bounds", true, FOR(FIT)},
    {"network", true, FOR(FIT)},
    {"save", true, FOR(FIT)},
    {"method", true, FOR(PREDICT)},
    {"level", true, FOR(PREDICT)},
    {"keep", true, FOR(PREDICT)},
    {"sheet", true, FOR(FIT) | FOR(PREDICT)},
    {"delimiter", true, FOR(FIT) | FOR(PREDICT)},
    {"decimal", true, FOR(FIT) | FOR(PREDICT)},
    {"header", true, FOR(FIT) | FOR(PREDICT)},
    {"encoding", true, FOR(FIT) | FOR(PREDICT)},
    {"missing", true, FOR(FIT) | FOR(PREDICT)},
    {"skip", true, FOR(FIT) | FOR(PREDICT)},
    {"footer", true, FOR(FIT) | FOR(PREDICT)},
    {"labels", true, FOR(FIT)},
    {"categories", true, FOR(FIT)},
    {"max-memory", true, ~0U},
    {"threads", true, ~0U},
    {"help", false, ~0U},
    {"version", false, ~0U},
};

static void add_word(frm_arguments *arguments, const char *name, const char *value) {
    arguments->words[arguments->word_count++] = name;
    arguments->words[arguments->word_count++] = value;
}

static int find_option(frm_context *ctx, const frm_arguments *arguments, const char *name) {
    int nearest = 0;
    for (int i = 0; i < FRM_COUNT(options); i++) {
        bool applies = options[i].commands >> arguments->command & 1;
        if (strcmp(options[i].name, name) == 0 && !applies)
            frm_set_error(ctx, FRM_ERROR_ARGUMENT, "--%s does not apply to %s", name,
                          arguments->name);
        if (strcmp(options[i].name, name) == 0)
            return applies ? i : -1;
        if (frm_edit_distance(name, options[i].name) <
            frm_edit_distance(name, options[nearest].name))
            nearest = i;
    }
    frm_set_error(ctx, FRM_ERROR_ARGUMENT, "unknown option --%s", name);
    if (frm_near_miss(name, frm_edit_distance(name, options[nearest].name)))
        frm_set_error(ctx, FRM_ERROR_ARGUMENT, "%s; did you mean --%s?", frm_error_text(ctx),
                      options[nearest].name);
    return -1;
}

static frm_status choose_graphics(frm_context *ctx, frm_arguments *arguments, const char *name) {
    if (!frm_has_sixel && strcmp(name, frm_graphics_names[FRM_GRAPHICS_SIXEL]) == 0)
        return frm_fail(ctx, FRM_ERROR_ARGUMENT,
                        "--graphics sixel needs libsixel, and this frmlab was built without it");
    for (int i = 0; frm_graphics_names[i]; i++) {
        arguments->graphics = (frm_graphics)i;
        if (strcmp(name, frm_graphics_names[i]) == 0)
            return FRM_OK;
    }
    return frm_fail(ctx, FRM_ERROR_ARGUMENT, "--graphics is auto, kitty, sixel or text, not '%s'",
                    name);
}

/* Reads --name, --name=VALUE or --name VALUE at **cursor, which moves to the last word used. */
static frm_status read_option(frm_arena *arena, frm_arguments *arguments, char ***cursor) {
    const char *word = **cursor + strspn(**cursor, "-"), *equals = strchr(word, '=');
    const char *name = frm_arena_text(arena, word, strcspn(word, "="));
    int index = name ? find_option(arena->ctx, arguments, name) : -1;
    if (index < 0)
        return frm_error_status(arena->ctx);
    const char *value = equals ? equals + 1 : options[index].takes_value ? *++*cursor : "";
    if (options[index].takes_value ? !value || !*value : equals != NULL)
        return frm_fail(arena->ctx, FRM_ERROR_ARGUMENT, "--%s %s", name,
                        options[index].takes_value ? "needs a value" : "takes no value");
    if (strcmp(name, "graphics") == 0)
        return choose_graphics(arena->ctx, arguments, value);
    add_word(arguments, name, value);
    return FRM_OK;
}

static bool asks_about_frmlab(char **words, frm_arguments *arguments) {
    for (; *words && strcmp(*words, "--") != 0; words++) {
        bool help = strcmp(*words, "--help") == 0 || strcmp(*words, "-h") == 0;
        if (help || strcmp(*words, "--version") == 0) {
            arguments->command = help ? FRM_COMMAND_HELP : FRM_COMMAND_VERSION;
            return true;
        }
    }
    return false;
}

frm_status frm_parse_arguments(frm_arena *arena, int argc, char **argv, frm_arguments *arguments) {
    *arguments = (frm_arguments){.words = frm_arena_take(arena, 2 * (size_t)argc, sizeof(char *))};
    char **cursor = argv + (argc > 0);
    if (!arguments->words)
        return FRM_ERROR_MEMORY;
    if (asks_about_frmlab(cursor, arguments))
        return FRM_OK;
    for (int i = FRM_COMMAND_RUN; *cursor && i < FRM_COUNT(commands); i++)
        if (strcmp(*cursor, commands[i].name) == 0)
            arguments->command = (frm_command)i;
    cursor += arguments->command != FRM_COMMAND_EXPLORE;
    arguments->name = commands[arguments->command].name;

    int operands = 0;
    for (bool literal = false; *cursor; cursor++) {
        if (!literal && strcmp(*cursor, "--") == 0) {
            literal = true;
        } else if (!literal && (*cursor)[0] == '-' && (*cursor)[1]) {
            if (read_option(arena, arguments, &cursor))
                return FRM_ERROR_ARGUMENT;
        } else if (operands++ < commands[arguments->command].most) {
            add_word(arguments, "", *cursor);
        } else {
            return frm_fail(arena->ctx, FRM_ERROR_ARGUMENT, "%s has no use for '%s'",
                            arguments->name, *cursor);
        }
    }
    if (operands < commands[arguments->command].least)
        return frm_fail(arena->ctx, FRM_ERROR_ARGUMENT, "%s needs %s", arguments->name,
                        commands[arguments->command].needs);
    return FRM_OK;
}
