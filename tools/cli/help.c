#include "help.h"

#include "describe.h"
#include "failure.h"
#include "flags.h"

#include <string.h>

enum { WIDTH = 80, TEXT_COLUMN = 24 };

/* In place of a command: the options of any. */
#define ANY_COMMAND COMMAND_COUNT

static void print_entry(FILE *out, const char *term, const char *text, int column) {
    int used = fprintf(out, "  %s", term);
    if (used + 2 > column) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", column - used, "");
    text_print_wrapped(out, text, column, WIDTH);
}

void help_print_entry(const char *term, const char *text) {
    print_entry(stdout, term, text, TEXT_COLUMN);
}

static void print_entries(FILE *out, const char *title, const help_entry *entries) {
    fprintf(out, "\n%s:\n", title);
    for (; entries->term; entries++)
        print_entry(out, entries->term, entries->text, TEXT_COLUMN + 2);
}

static bool belongs(const pinfeed_option *option, command_id command, const char *topic) {
    return (command == ANY_COMMAND || command_takes(command, option)) &&
           (!topic || strcmp(topic_of(option), topic) == 0);
}

static bool has_topic(command_id command, const char *topic) {
    const pinfeed_option *option;
    for (size_t i = 0; (option = schema_option(i)); i++)
        if (belongs(option, command, topic))
            return true;
    return false;
}

static long_text list_topics(command_id command) {
    long_text list = {""};
    const char *topic;
    for (size_t i = 0, used = 0; (topic = schema_topic(i)) && used < sizeof list.text; i++)
        if (has_topic(command, topic))
            used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s, ", topic);
    return list;
}

static void print_topics(FILE *out, command_id command) {
    long_text topics;
    snprintf(topics.text, sizeof topics.text, "%sor all", list_topics(command).text);
    fputs("  ", out);
    text_print_wrapped(out, topics.text, 2, WIDTH);
}

static void print_options(command_id command, const char *topic, bool only_common) {
    const pinfeed_option *option;
    for (size_t i = 0; (option = schema_option(i)); i++) {
        if (!belongs(option, command, topic) || (only_common && !option->common))
            continue;
        flag spelled = flag_of(option);
        char term[2 * WIDTH];
        snprintf(term, sizeof term, "%s%s%s%s%s", spelled.letter ? spelled.letter : "",
                 spelled.letter ? ", " : "", spelled.name, spelled.value ? " " : "",
                 spelled.value ? spelled.value : "");
        help_print_entry(term, flag_help(option).text);
    }
}

static int print_topic(command_id command, const char *wanted) {
    bool all = strcmp(wanted, "all") == 0;
    if (!all && !has_topic(command, wanted))
        return fail_usage("there is no help on '%s'; name a command, or one of the topics %sor all",
                          wanted, list_topics(command).text);
    const char *topic, *gap = "";
    for (size_t i = 0; (topic = schema_topic(i)); i++) {
        if (all ? !has_topic(command, topic) : strcmp(topic, wanted) != 0)
            continue;
        printf("%sOptions for %s:\n", gap, topic);
        print_options(command, topic, false);
        gap = "\n";
    }
    return 0;
}

static void print_schema(void) {
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_begin_array(&out, "options");
    const pinfeed_option *option;
    for (size_t i = 0; (option = schema_option(i)); i++) {
        json_begin_object(&out, NULL);
        write_option(&out, option);
        json_string(&out, "flag", flag_of(option).name);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}

void help_print_program(FILE *out) {
    fprintf(out, "pinfeed: %s\n\nUsage: pinfeed COMMAND [ARGUMENTS]\n", program_summary);
    fputs("       pinfeed help [COMMAND] [TOPIC]\n       pinfeed --version\n\nCommands:\n", out);
    for (const command_row *row = command_table; row < command_table + COMMAND_COUNT; row++)
        print_entry(out, row->name, row->summary, 12);
    fputs("\nTopics:\n", out);
    print_topics(out, ANY_COMMAND);
    fputs("\nExamples:\n", out);
    for (const command_row *row = command_table; row < command_table + COMMAND_COUNT; row++)
        fprintf(out, "  %s\n", row->example);
    print_entries(out, "Environment", environment_help);
    print_entries(out, "Exit status", exit_status_help);
}

void help_print_command(command_id command) {
    const command_row *about = &command_table[command];
    printf("Usage: pinfeed %s %s\n\n", about->name, about->arguments);
    text_print_wrapped(stdout, about->description, 0, WIDTH);
    if (about->opens) {
        putchar('\n');
        text_print_wrapped(stdout, input_help, 0, WIDTH);
    }
    puts(about->opens ? "\nCommon options:" : "\nOptions:");
    print_options(command, NULL, about->opens);
    if (about->opens) {
        printf("\nFor the other options, see `pinfeed help %s TOPIC`, where TOPIC is\n",
               about->name);
        print_topics(stdout, command);
    }
    printf("\nExample:\n  %s\n", about->example);
}

int help_command(int count, char **arguments) {
    command_id command = count > 0 ? find_command(arguments[0]) : ANY_COMMAND;
    int topic_at = command != ANY_COMMAND;
    if (count == 0)
        help_print_program(stdout);
    else if (strcmp(arguments[0], "--json") == 0)
        print_schema();
    else if (topic_at < count)
        return print_topic(command, arguments[topic_at]);
    else
        help_print_command(command);
    return 0;
}
