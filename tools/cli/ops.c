/* pinfeed ops */
#include "commands.h"
#include "describe.h"
#include "flags.h"
#include "help.h"

static void write_ops(void) {
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_begin_array(&out, "ops");
    const pinfeed_op_info *op;
    for (size_t number = 0; (op = pinfeed_op_get(number)); number++) {
        json_begin_object(&out, NULL);
        json_string(&out, "name", op->name);
        json_string(&out, "help", op->help);
        json_begin_array(&out, "arguments");
        for (size_t i = 0; i < op->option_count; i++) {
            json_begin_object(&out, NULL);
            write_option(&out, argument_of(op, i));
            json_end_object(&out);
        }
        json_end_array(&out);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}

static void print_ops(void) {
    puts("Give each as --op NAME[:KEY=VALUE]..., in the order that they should run.");
    const pinfeed_op_info *op;
    for (size_t number = 0; (op = pinfeed_op_get(number)); number++) {
        printf("\n%s: %s\n", op->name, op->help);
        for (size_t i = 0; i < op->option_count; i++) {
            const pinfeed_option *argument = argument_of(op, i);
            char term[128];
            snprintf(term, sizeof term, "%s=%s", argument->name, placeholder_of(argument));
            help_print_entry(term, option_help(argument).text);
        }
    }
}

int ops_command(const cli_options *options) {
    if (options->json)
        write_ops();
    else
        print_ops();
    return 0;
}
