#include "command_table.h"

#include <math.h>
#include <string.h>

enum {
    INSPECT = 1 << COMMAND_INSPECT,
    RUN = 1 << COMMAND_RUN,
    PREVIEW = 1 << COMMAND_PREVIEW,
    CACHE = 1 << COMMAND_CACHE,
    DOCTOR = 1 << COMMAND_DOCTOR,
    EVERY = (1 << COMMAND_COUNT) - 1
};

#define OWN(users, group, kind, name, ...)                                                         \
    .commands = (users), .option = PINFEED_OPTION(kind, name, .scope = PINFEED_SCOPE_PROGRAM,      \
                                                  .topic = (group), .help = __VA_ARGS__)

const own_option own_options[] = {
    {OWN(RUN, "order", WHOLE, "epochs",
         "stop after this many epochs, counted from the start of the job and not from a resume",
         .positive = true, .max = INFINITY, .default_value = "1", .common = true)},
    {OWN(RUN, "order", WHOLE, "max_batches", "stop after this many batches of this invocation",
         .max = INFINITY)},
    {OWN(RUN, "order", TEXT, "save_state",
         "write the position reached, atomically, also on SIGINT and SIGTERM",
         .placeholder = "FILE")},
    {OWN(RUN | PREVIEW, "order", TEXT, "load_state",
         "continue from a saved position, with any batch size and number of ranks",
         .placeholder = "FILE")},
    {OWN(RUN | PREVIEW, "transfer", BOOL, "pack_fields",
         "let the fields share one buffer and one write", .default_value = "on")},
    {OWN(INSPECT, "output", BOOL, "verify", "read and decode every sample, and list the bad ones",
         .common = true)},
    {OWN(PREVIEW, "output", TEXT, "output", "where to write the picture", .placeholder = "GRID.png",
         .common = true),
     .letter = "-o"},
    {OWN(PREVIEW, "output", BOOL, "plain", "draw only the images, edge to edge")},
    {OWN(CACHE, "output", BOOL, "clear", "delete what the cache holds, and no other file",
         .common = true)},
    {OWN(PREVIEW, "output", WHOLE, "slices", "draw this many evenly spread slices of each volume",
         .positive = true, .max = 1024, .default_value = "1")},
    {OWN(DOCTOR, "output", TEXT, "junit", "also write the results as JUnit XML",
         .placeholder = "FILE")},
    {OWN(RUN, "output", TEXT, "save",
         "read each batch back from the device into DIR/FIELD/000000.npy, ..., and its sample "
         "numbers into DIR/index; DIR must be new or empty",
         .placeholder = "DIR")},
    {OWN(RUN, "output", TEXT, "trace", "write a timeline that Perfetto opens",
         .placeholder = "FILE.json")},
    {OWN(RUN, "output", REAL, "step_ms",
         "hold each batch for T milliseconds, asleep, as a training step would", .placeholder = "T",
         .max = INFINITY)},
    {OWN(EVERY, "output", BOOL, "json", "print one JSON object on standard output",
         .common = true)},
    {OWN(EVERY, "output", BOOL, "help", "show the command's help"), .letter = "-h"},
    {.commands = 0},
};

const command_row command_table[COMMAND_COUNT] = {
    [COMMAND_DEVICES] = {"devices", "[--json] [--topology FILE.xml]",
                         "list the devices, and the CPUs near each",
                         "Lists each device with its string, driver, memory and transfer mode, and "
                         "the CPUs and memory node near it. It also says why a backend, a "
                         "plug-in or a device cannot be used.",
                         "pinfeed devices --json", .also = {"topology"}},
    [COMMAND_INSPECT] = {"inspect", "INPUT... [--json] [--verify] [OPTIONS]",
                         "describe a dataset, or check every sample of it",
                         "Shows the format, the number of samples, and each field's type, shape "
                         "and class names. It starts no device.",
                         "pinfeed inspect train/ --verify", .opens = true},
    [COMMAND_RUN] = {"run", "INPUT... [OPTIONS]",
                     "stream batches to a device, and name the bottleneck",
                     "Streams batches to a device as a training job would, and reports the speed "
                     "and what limits it. A batch counts once it is complete on the device.",
                     "pinfeed run x=images.npy y=labels.npy --batch-size 256 --shuffle",
                     .opens = true, .loads = true},
    [COMMAND_PREVIEW] = {"preview", "INPUT... [OPTIONS] -o GRID.png",
                         "draw a batch as it lies on the device",
                         "Reads the first batch back from the device, undoes its normalising, "
                         "layout and channel swap, and writes the images as a PNG grid.",
                         "pinfeed preview train/ --random-resized-crop 224 --flip -o grid.png",
                         .opens = true, .loads = true},
    [COMMAND_OPS] = {"ops", "[--json]", "list the ops for images, and their arguments",
                     "Lists the ops that --op takes, each with its arguments and their defaults. "
                     "They are those of torchvision.transforms.v2.",
                     .example = "pinfeed ops"},
    [COMMAND_CACHE] = {"cache", "[--clear] [--cache-dir DIR] [--json]",
                       "show or clear the disk cache",
                       "Shows where the disk cache lies, and how much fetched data and how many "
                       "bytes of indexes it holds. It can be cleared while other jobs use it.",
                       "pinfeed cache --clear", .also = {"cache_dir", "cache_size"}},
    [COMMAND_DOCTOR] = {"doctor", "[--device D] [--json] [--junit FILE]",
                        "check that a device can be fed properly",
                        "Checks a device's correctness and behaviour. Each check runs in a process "
                        "of its own, so a driver that hangs or crashes is a finding.",
                        "pinfeed doctor --device opencl:0", .also = {"device"}},
};

const char program_summary[] = "training batches from files to accelerators";

const char input_help[] =
    "INPUT is [FIELD=]PATH[:MEMBER]: an .npy, .npz, IDX, safetensors or .h5ad file, an image "
    "folder or list, or tar shards. A format is recognised by its content, and an existing path "
    "wins over splitting at '=' or ':'. Different fields are joined row by row, and inputs with "
    "the same fields are concatenated.";

const help_entry environment_help[] = {
    {"PINFEED_DEVICE", "the device to use without --device"},
    {"PINFEED_CACHE_DIR", "the disk cache to use without --cache-dir"},
    {"PINFEED_BACKEND_PATH", "absolute folders of plug-in backends, separated by ':'"},
    {"PINFEED_OPENCL_LIBRARY", "the ICD loader to open in place of libOpenCL.so.1"},
    {"PINFEED_DOCTOR_CHECKS", "the doctor's checks to run, separated by commas"},
    {"PINFEED_DOCTOR_TIMEOUT", "seconds after which a check has hung (default: 10)"},
    {0},
};

const help_entry exit_status_help[] = {
    {"0", "success"},
    {"1", "a failure that depends on the data or the device"},
    {"2", "malformed or conflicting options"},
    {"130, 143", "stopped by SIGINT or SIGTERM"},
    {0},
};

command_id find_command(const char *name) {
    command_id command = 0;
    while (command < COMMAND_COUNT && strcmp(command_table[command].name, name) != 0)
        command++;
    return command;
}

const own_option *find_own_option(const pinfeed_option *option) {
    for (const own_option *own = own_options; own->option.name; own++)
        if (strcmp(own->option.name, option->name) == 0)
            return own;
    return NULL;
}

bool command_takes(command_id command, const pinfeed_option *option) {
    const command_row *row = &command_table[command];
    const own_option *own = find_own_option(option);
    if (own)
        return own->commands >> command & 1;
    for (size_t i = 0; i < sizeof row->also / sizeof *row->also && row->also[i]; i++)
        if (strcmp(row->also[i], option->name) == 0)
            return true;
    return option->scope == PINFEED_SCOPE_SOURCE ? row->opens : row->loads;
}
