#include "help.h"

#include "option_table.h"
#include "text.h"

enum { WIDTH = 80, TEXT_COLUMN = 28 };

static void print_entry(FILE *out, const char *term, const char *text, int column) {
    int used = fprintf(out, "  %s", term);
    if (used + 2 > column) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", column - used, "");
    text_print_wrapped(out, text, column, WIDTH);
}

static void print_entries(FILE *out, const char *title, const help_entry *entries) {
    fprintf(out, "\n%s:\n", title);
    for (; entries->term; entries++)
        print_entry(out, entries->term, entries->text, 24);
}

void help_print_program(FILE *out) {
    fprintf(out, "pinfeed: %s\n\nUsage: pinfeed COMMAND [ARGUMENTS]\n", program_summary);
    fputs("       pinfeed COMMAND --help\n       pinfeed --version\n\nCommands:\n", out);
    for (const command_row *row = command_table; row < command_table + COMMAND_COUNT; row++)
        print_entry(out, row->name, row->summary, 12);
    fputs("\nExamples:\n", out);
    for (const command_row *row = command_table; row < command_table + COMMAND_COUNT; row++)
        fprintf(out, "  %s\n", row->example);
    print_entries(out, "Environment", environment_help);
    print_entries(out, "Exit status", exit_status_help);
}

void help_print_command(FILE *out, command_id command) {
    const command_row *about = &command_table[command];
    fprintf(out, "Usage: pinfeed %s %s\n\n", about->name, about->arguments);
    text_print_wrapped(out, about->description, 0, WIDTH);
    if (about->takes_inputs) {
        fputc('\n', out);
        text_print_wrapped(out, input_help, 0, WIDTH);
    }
    const char *heading = NULL;
    for (const option_row *row = option_table; row->name; row++) {
        if (row->kind == OPTION_HEADING)
            heading = row->name;
        if (!option_applies(row, command))
            continue;
        if (heading)
            fprintf(out, "\n%s:\n", heading);
        heading = NULL;
        char term[WIDTH];
        snprintf(term, sizeof term, "%s%s%s%s%s", row->letter ? row->letter : "",
                 row->letter ? ", " : "", row->name, row->value ? " " : "",
                 row->value ? row->value : "");
        print_entry(out, term, row->help, TEXT_COLUMN);
    }
    fprintf(out, "\nExample:\n  %s\n", about->example);
}
