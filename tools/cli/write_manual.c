/* Run by the build: prints the manual page, from the schema. */
#include "command_table.h"
#include "flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_escaped(const char *text) {
    for (; *text; text++) {
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_entries(const char *title, const help_entry *entries) {
    printf(".SH %s\n", title);
    for (; entries->term; entries++) {
        print_between(".TP\n\\fB", entries->term, "\\fR\n");
        print_between("\\&", entries->text, "\n");
    }
}

static void print_option(const pinfeed_option *option) {
    flag spelled = flag_of(option);
    puts(".TP");
    if (spelled.letter)
        print_between("\\fB", spelled.letter, "\\fR, ");
    print_between("\\fB", spelled.name, "\\fR");
    if (spelled.value)
        print_between(" \\fI", spelled.value, "\\fR");
    print_between("\n\\&", flag_help(option).text, "\n");
    const char *separator = "[";
    for (command_id command = 0; command < COMMAND_COUNT; command++) {
        if (command_takes(command, option)) {
            printf("%s%s", separator, command_table[command].name);
            separator = ", ";
        }
    }
    puts("]");
}

static void print_ops(void) {
    puts(".SH OPS");
    const pinfeed_op_info *op;
    for (size_t number = 0; (op = pinfeed_op_get(number)); number++) {
        print_between(".SS ", op->name, "\n");
        print_between("\\&", op->help, "\n");
        for (size_t i = 0; i < op->option_count; i++) {
            const pinfeed_option *argument = argument_of(op, i);
            print_between(".TP\n\\fB", argument->name, "\\fR");
            print_between("=\\fI", placeholder_of(argument), "\\fR\n");
            print_between("\\&", option_help(argument).text, "\n");
        }
    }
}

int main(void) {
    if (schema_load(NULL) != PINFEED_OK)
        return EXIT_FAILURE;
    const command_row *end = command_table + COMMAND_COUNT;
    printf(".TH PINFEED 1 \"\" \"pinfeed %s\" \"User Commands\"\n.nh\n.ad l\n", pinfeed_version());
    print_between(".SH NAME\npinfeed \\- ", program_summary, "\n.SH SYNOPSIS\n");
    for (const command_row *row = command_table; row < end; row++) {
        printf("\\fBpinfeed %s\\fR ", row->name);
        print_between("", row->arguments, "\n.br\n");
    }
    puts("\\fBpinfeed \\-\\-version\\fR\n.SH DESCRIPTION");
    print_between("", input_help, "\n.SH COMMANDS\n");
    for (const command_row *row = command_table; row < end; row++) {
        printf(".TP\n\\fB%s\\fR\n", row->name);
        print_between("", row->description, "\n");
    }
    puts(".SH OPTIONS\nThe commands that take an option follow it in brackets.");
    const char *topic;
    for (size_t number = 0; (topic = schema_topic(number)); number++) {
        printf(".SS %s\n", topic);
        const pinfeed_option *option;
        for (size_t i = 0; (option = schema_option(i)); i++)
            if (strcmp(topic_of(option), topic) == 0)
                print_option(option);
    }
    print_ops();
    print_entries("ENVIRONMENT", environment_help);
    print_entries("EXIT STATUS", exit_status_help);
    puts(".SH EXAMPLES\n.nf");
    for (const command_row *row = command_table; row < end; row++)
        print_between("", row->example, "\n");
    puts(".fi");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
