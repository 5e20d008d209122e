/* Prints docs/reference.md, from the schemas. `./dev reference` runs it. */
#include "command_table.h"
#include "flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For a table's cell. */
static void print_escaped(const char *text, const char *special) {
    for (; *text; text++)
        printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_row(const char *name, const char *joint, const char *value, const char *help) {
    printf("| `%s%s", name, value ? joint : "");
    print_escaped(value ? value : "", "|");
    fputs("` | ", stdout);
    print_escaped(help, "|*<");
    fputs(" |", stdout);
}

static void print_option(const pinfeed_option *option) {
    flag spelled = flag_of(option);
    print_row(spelled.name, " ", spelled.value, flag_help(option).text);
    if (option->scope != PINFEED_SCOPE_PROGRAM) {
        printf(" `%s%s` |\n", option->name, spelled.negates ? "=False" : "");
        return;
    }
    const char *separator = " ";
    for (command_id command = 0; command < COMMAND_COUNT; command++) {
        if (command_takes(command, option)) {
            printf("%s%s", separator, command_table[command].name);
            separator = ", ";
        }
    }
    puts(" |");
}

static void print_op(const pinfeed_op_info *op) {
    printf("\n### %s\n\nTo %s.\n", op->name, op->help);
    if (op->option_count)
        puts("\n| Argument | |\n|---|---|");
    for (size_t i = 0; i < op->option_count; i++) {
        const pinfeed_option *argument = argument_of(op, i);
        print_row(argument->name, "=", placeholder_of(argument), option_help(argument).text);
        putchar('\n');
    }
}

int main(void) {
    if (schema_load(NULL) != PINFEED_OK)
        return EXIT_FAILURE;
    puts("# Options and ops\n\n"
         "<!-- `./dev reference` writes this page from the schemas in the source. -->\n\n"
         "## Options\n\n"
         "Each option is a flag of [the command](cli.md), and has a name in "
         "[C](c-api.md#options-by-name).\n"
         "That name is also its keyword in [Python](python.md#options), except that `workers` is\n"
         "`num_workers` and `op` is `augment`. In a size, K, M, G and T are powers of 1024.");
    const char *topic;
    for (size_t number = 0; (topic = schema_topic(number)); number++) {
        printf("\n### %s\n\n| Flag | | Name, or the commands that alone have it |\n|---|---|---|\n",
               topic);
        const pinfeed_option *option;
        for (size_t i = 0; (option = schema_option(i)); i++)
            if (strcmp(topic_of(option), topic) == 0)
                print_option(option);
    }
    puts("\n## Ops\n\n"
         "An [op](ops.md) is `--op center-crop:size=224` to the command, and "
         "`pinfeed.ops.CenterCrop(224)` in\nPython.");
    const pinfeed_op_info *op;
    for (size_t number = 0; (op = pinfeed_op_get(number)); number++)
        print_op(op);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
