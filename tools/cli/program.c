#include "program.h"

#include "clock.h"
#include "commands.h"
#include "doctor/doctor.h"
#include "failure.h"
#include "flags.h"
#include "help.h"
#include "signals.h"
#include "watchdog.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* For the commands that have no such option. */
#define DEFAULT_DEVICE_TIMEOUT 60.0

static int dispatch(const cli_options *options) {
    if (options->help) {
        help_print_command(options->command);
        return 0;
    }
    if (options->command == COMMAND_DOCTOR)
        return doctor_run(pinfeed_settings_text(options->settings, "device"), options->json,
                          pinfeed_settings_text(options->settings, "junit"));
    double timeout = pinfeed_settings_real(options->settings, "device_timeout");
    watchdog_start(timeout > 0 ? timeout : DEFAULT_DEVICE_TIMEOUT);
    switch (options->command) {
    case COMMAND_CACHE: return cache_command(options);
    case COMMAND_DEVICES: return devices_command(options);
    case COMMAND_INSPECT: return inspect_command(options);
    case COMMAND_OPS: return ops_command(options);
    case COMMAND_PREVIEW: return preview_command(options);
    default: return run_command(options);
    }
}

static const char *or_none(const char *list) {
    return *list ? list : "none";
}

static int interpret(int argc, char **argv) {
    pinfeed_error error;
    TRY(checked(schema_load(&error), &error));
    if (argc < 2) {
        help_print_program(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "doctor-check") == 0)
        return doctor_child(argc - 1, argv + 1);
    if (strcmp(word, "--version") == 0) {
        printf("pinfeed %s\nbuilt in: %s\nleft out: %s\n", pinfeed_version(), or_none(CLI_BUILT_IN),
               or_none(CLI_LEFT_OUT));
        return 0;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        return help_command(argc - 2, argv + 2);
    command_id command = find_command(word);
    if (command == COMMAND_COUNT)
        return fail_usage(
            "unknown command '%.*s'; use devices, inspect, run, preview, ops, cache or "
            "doctor, or see `pinfeed --help`",
            text_quotable_length(word), word);
    if (command != COMMAND_DOCTOR)
        signals_install(); /* parsing may already wait for a file */
    cli_options options;
    TRY(options_parse(command, argc - 2, argv + 2, &options));
    return dispatch(&options);
}

/* Otherwise the first file that we open would take a closed stream's number, and our output. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

int program_run(int argc, char **argv) {
    static char message_buffer[BUFSIZ];
    clock_seconds();
    occupy_closed_streams();
    /* Whole lines, so that the messages of several ranks do not mix. */
    setvbuf(stderr, message_buffer, _IOLBF, sizeof message_buffer);
    signals_ignore_write_failures();

    int status = interpret(argc, argv);
    signals_stop_listening();
    int unwritten = flush_output();
    if (unwritten) {
        complain("cannot write to standard output: %s", strerror(unwritten));
        status = status ? status : EXIT_FAILURE;
    }
    return status;
}
