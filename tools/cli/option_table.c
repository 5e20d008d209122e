#include "option_table.h"

enum {
    DEVICES = 1 << COMMAND_DEVICES,
    INSPECT = 1 << COMMAND_INSPECT,
    RUN = 1 << COMMAND_RUN,
    PREVIEW = 1 << COMMAND_PREVIEW,
    DOCTOR = 1 << COMMAND_DOCTOR,
    LOADING = RUN | PREVIEW,
    READING = LOADING | INSPECT,
    EVERY = READING | DEVICES | DOCTOR
};

#define HEADING(title)                                                                             \
    { .name = (title), .kind = OPTION_HEADING }
#define ROW(option, placeholder, users, type, member, ...)                                         \
    {                                                                                              \
        .name = (option), .value = (placeholder), .commands = (users), .kind = OPTION_##type,      \
        .offset = offsetof(cli_options, member), .size = sizeof(((cli_options *)0)->member),       \
        .help = __VA_ARGS__                                                                        \
    }
#define POSITIVE .range = RANGE_POSITIVE
#define MEANING(...) .meanings = {__VA_ARGS__}

const option_row option_table[] = {
    HEADING("Device"),
    ROW("--device", "D", LOADING | DOCTOR, TEXT, loader.device,
        "auto, host, opencl, opencl:N, opencl:gpu, opencl:TEXT, or a plug-in's NAME or NAME:N "
        "(default: $PINFEED_DEVICE, else auto)"),
    ROW("--transfer", "auto|staged|zero-copy", LOADING, CHOICE, loader.transfer,
        "write from pinned staging, or fill the device's own buffers (default: auto)",
        MEANING(PINFEED_TRANSFER_AUTO, PINFEED_TRANSFER_STAGED, PINFEED_TRANSFER_ZERO_COPY)),
    ROW("--no-pin-memory", NULL, LOADING, OFF, loader.pin_memory, "stage in ordinary memory"),
    ROW("--blocking", NULL, LOADING, OFF, loader.non_blocking, "use blocking writes"),
    ROW("--no-pack-fields", NULL, LOADING, FLAG, no_pack_fields,
        "give each field a buffer and a write of its own"),
    ROW("--device-transforms", "auto|on|off", LOADING, CHOICE, loader.device_transforms,
        "run the tensor options on the device, or on the host; the values are the same (default: "
        "auto)",
        MEANING(PINFEED_AUTO, PINFEED_ON, PINFEED_OFF)),
    ROW("--device-timeout", "SECONDS", LOADING, REAL, device_timeout,
        "a transfer that takes longer has failed (default: 60)", POSITIVE),

    HEADING("Order"),
    ROW("--batch-size", "N", LOADING, WHOLE, loader.batch_size,
        "rows in a batch, on each rank (default: 64)", POSITIVE),
    ROW("--epochs", "N", RUN, WHOLE, epochs,
        "stop after this many epochs, counted from the start of the job and not from a resume "
        "(default: 1)",
        POSITIVE),
    ROW("--max-batches", "N", RUN, WHOLE, max_batches,
        "stop after this many batches of this invocation"),
    ROW("--shuffle", NULL, LOADING, FLAG, loader.shuffle, "take a new order in each epoch"),
    ROW("--seed", "N", LOADING, WHOLE, loader.seed,
        "for the order and the augmentation (default: the loaded state's, else 0)"),
    ROW("--last-batch", "keep|drop|pad", LOADING, CHOICE, loader.last_batch,
        "what to do with a short last batch (default: keep)",
        MEANING(PINFEED_LAST_BATCH_KEEP, PINFEED_LAST_BATCH_DROP, PINFEED_LAST_BATCH_PAD)),
    ROW("--save-state", "FILE", RUN, TEXT, save_state,
        "write the position reached, atomically, also on SIGINT and SIGTERM"),
    ROW("--load-state", "FILE", LOADING, TEXT, load_state,
        "continue from a saved position, with any batch size and number of ranks"),

    HEADING("Ranks"),
    ROW("--rank", "R|auto", LOADING, RANK, ranks.rank,
        "this process's rank; auto takes all four numbers from torchrun, Open MPI, MPICH or Slurm"),
    ROW("--world-size", "W", LOADING, WHOLE, ranks.world_size, "ranks in the job (default: 1)",
        POSITIVE),
    ROW("--local-rank", "R", LOADING, WHOLE, ranks.local_rank,
        "the rank on this machine, which picks the device and a share of the CPUs"),
    ROW("--local-size", "N", LOADING, WHOLE, ranks.local_size, "ranks on this machine", POSITIVE),

    HEADING("Sampling"),
    ROW("--subset", "FILE.npy", LOADING, TEXT, sampler.subset,
        "use only these samples: an array of indices, which is also the order without --shuffle, "
        "or a boolean mask"),
    ROW("--split", "train|validation", LOADING, CHOICE, sampler.base.split,
        "use one part of a seeded split", MEANING(PINFEED_SPLIT_TRAIN, PINFEED_SPLIT_VALIDATION)),
    ROW("--validation-fraction", "F", LOADING, REAL, sampler.base.validation_fraction,
        "the validation part's share (default: 0.1)", POSITIVE),
    ROW("--split-seed", "N", LOADING, WHOLE, sampler.base.split_seed,
        "for the split, which --seed does not change (default: 0)"),
    ROW("--weights", "FILE.npy", LOADING, TEXT, sampler.weights,
        "draw with replacement, by an array with one weight for each sample"),
    ROW("--balance", "FIELD", LOADING, TEXT, sampler.base.balance,
        "draw with replacement, each class of this field equally often"),
    ROW("--draws", "N", LOADING, WHOLE, sampler.base.draws,
        "samples in an epoch with --weights or --balance (default: as many as there are)",
        POSITIVE),
    ROW("--block-size", "N", LOADING, WHOLE, sampler.base.block_size,
        "with --shuffle, shuffle runs of N rows: for compressed data larger than memory", POSITIVE),

    HEADING("Resources"),
    ROW("--workers", "N", LOADING, WHOLE, workers,
        "threads that read and decode; 0 does everything on the main thread (default: one for "
        "each usable CPU)"),
    ROW("--prefetch", "N", LOADING, WHOLE, loader.prefetch, "batches to prepare ahead", POSITIVE),
    ROW("--memory-budget", "SIZE", READING, SIZE, source.memory_budget,
        "for the ring and the caches; K, M, G and T are powers of 1024 (default: a quarter of the "
        "available memory)"),
    ROW("--io", "auto|map|read", READING, CHOICE, source.io,
        "map files, or read them, which is slower but makes a truncated file an ordinary error "
        "and not SIGBUS (default: auto)",
        MEANING(PINFEED_IO_AUTO, PINFEED_IO_MAP, PINFEED_IO_READ)),
    ROW("--no-bind", NULL, LOADING, OFF, loader.bind, "do not bind threads near the device"),
    ROW("--topology", "FILE.xml", LOADING | DEVICES, TEXT, loader.topology,
        "an hwloc description to use in place of this machine's own"),

    HEADING("Tensors"),
    ROW("--dtype", "float32|float16|bfloat16", LOADING, CHOICE, transform.base.dtype,
        "convert to this type", MEANING(PINFEED_FLOAT32, PINFEED_FLOAT16, PINFEED_BFLOAT16)),
    ROW("--layout", "hwc|chw", LOADING, CHOICE, transform.base.layout,
        "keep the channels last, or move them first (default: hwc)",
        MEANING(PINFEED_LAYOUT_HWC, PINFEED_LAYOUT_CHW)),
    ROW("--swap-rb", NULL, LOADING, FLAG, transform.base.swap_rb, "swap red and blue"),
    ROW("--mean", "A,B,C", LOADING, REALS, transform.mean,
        "subtract this: one value or one for each channel, in the input's units (0 to 255 for "
        "images); implies float32"),
    ROW("--std", "A,B,C", LOADING, REALS, transform.std, "then divide by this, likewise"),
    ROW("--pad-divisor", "N", LOADING, WHOLE, transform.base.pad_divisor,
        "pad right and bottom to a multiple of N", POSITIVE),
    ROW("--pad-value", "V", LOADING, REAL, transform.base.pad_value,
        "pad with this, after normalising (default: 0)"),
    ROW("--transform-field", "FIELD", LOADING, TEXT, transform.base.field,
        "the field that these options apply to (default: image, X or x, else the first)"),

    HEADING("Images"),
    ROW("--resize", "N|HxW", READING, EXTENT, images.resize,
        "resize the short side to N, or to exactly HxW"),
    ROW("--center-crop", "N", READING, WHOLE, images.base.center_crop, "keep the central NxN",
        POSITIVE),
    ROW("--random-resized-crop", "N", READING, WHOLE, images.base.random_resized_crop,
        "resize a random region to NxN, as torchvision does", POSITIVE),
    ROW("--crop-scale", "MIN,MAX", READING, REALS, images.crop_scale,
        "that region's share of the area (default: 0.08,1)"),
    ROW("--crop-ratio", "MIN,MAX", READING, REALS, images.crop_ratio,
        "that region's width over its height (default: 0.75,1.333)"),
    ROW("--flip", NULL, READING, FLAG, images.base.flip, "mirror half of the images"),
    ROW("--max-size", "HxW", READING, EXTENT, images.max_size,
        "the bound on images of mixed size (default: a scan of the headers)"),
    ROW("--ignore-exif", NULL, READING, FLAG, images.base.ignore_exif,
        "do not apply EXIF orientation"),
    ROW("--cache", NULL, READING, FLAG, images.base.cache,
        "keep decoded images, within the memory budget"),
    ROW("--on-error", "fail|skip", READING, CHOICE, images.base.on_error,
        "stop at a bad image, or make it a row of zeros marked as padding (default: fail)",
        MEANING(PINFEED_ON_ERROR_FAIL, PINFEED_ON_ERROR_SKIP)),

    HEADING("Cells"),
    ROW("--obs", "COLUMN", READING, TEXTS, cells.obs,
        "add this obs column as a field; may be repeated"),
    ROW("--obsm", "KEY", READING, TEXTS, cells.obsm,
        "add this obsm array as a field; may be repeated"),
    ROW("--layer", "NAME", READING, TEXT, cells.base.layer, "read this layer as X"),
    ROW("--extra-layer", "NAME", READING, TEXTS, cells.extra_layers,
        "add this layer as a field; may be repeated"),
    ROW("--join-vars", "exact|inner", READING, CHOICE, cells.base.join_vars,
        "require the same genes in every file, or keep the common ones (default: exact)",
        MEANING(PINFEED_JOIN_VARS_EXACT, PINFEED_JOIN_VARS_INNER)),
    ROW("--genes", "A,B,C|@FILE", READING, TEXT, cells.genes,
        "keep these genes, in this order; a file has one on each line"),
    ROW("--file-field", "NAME", READING, TEXT, cells.base.file_field,
        "add a field with the number of each row's file"),
    ROW("--normalize-total", "N", LOADING, REAL, transform.base.normalize_total,
        "scale each row to this sum, as scanpy does", POSITIVE),
    ROW("--log1p", NULL, LOADING, FLAG, transform.base.log1p, "then take log(1 + x)"),

    HEADING("Output"),
    ROW("--json", NULL, EVERY, FLAG, json, "print one JSON object on standard output"),
    ROW("--verify", NULL, INSPECT, FLAG, verify,
        "read and decode every sample, and list the bad ones"),
    ROW("--output", "GRID.png", PREVIEW, TEXT, output, "where to write the picture",
        .letter = "-o"),
    ROW("--junit", "FILE", DOCTOR, TEXT, junit, "also write the results as JUnit XML"),
    ROW("--save", "DIR", RUN, TEXT, save,
        "read each batch back from the device into DIR/FIELD/000000.npy, ..., and its sample "
        "numbers into DIR/index; DIR must be new or empty"),
    ROW("--trace", "FILE.json", RUN, TEXT, trace, "write a timeline that Perfetto opens"),
    ROW("--step-ms", "T", RUN, REAL, step_ms,
        "hold each batch for T milliseconds, asleep, as a training step would",
        .range = RANGE_NOT_NEGATIVE),
    ROW("--help", NULL, EVERY, FLAG, help, "show the command's help", .letter = "-h"),
    {0},
};

_Static_assert(sizeof option_table / sizeof option_table[0] <= sizeof(((cli_options *)0)->given),
               "cli_options.given needs an entry for each row");

const command_row command_table[COMMAND_COUNT] = {
    [COMMAND_DEVICES] = {"devices", "[--json] [--topology FILE.xml]",
                         "list the devices, and the CPUs near each",
                         "Lists each device with its string, driver, memory and transfer mode, and "
                         "the CPUs and memory node near it. It also says why a backend, a "
                         "plug-in or a device cannot be used.",
                         "pinfeed devices --json", false},
    [COMMAND_INSPECT] = {"inspect", "INPUT... [--json] [--verify] [OPTIONS]",
                         "describe a dataset, or check every sample of it",
                         "Shows the format, the number of samples, and each field's type, shape "
                         "and class names. It starts no device.",
                         "pinfeed inspect train/ --verify", true},
    [COMMAND_RUN] = {"run", "INPUT... [OPTIONS]",
                     "stream batches to a device, and name the bottleneck",
                     "Streams batches to a device as a training job would, and reports the speed "
                     "and what limits it. A batch counts once it is complete on the device.",
                     "pinfeed run x=images.npy y=labels.npy --batch-size 256 --shuffle", true},
    [COMMAND_PREVIEW] = {"preview", "INPUT... [OPTIONS] -o GRID.png",
                         "draw a batch as it lies on the device",
                         "Reads the first batch back from the device, undoes its normalising, "
                         "layout and channel swap, and writes the images as a PNG grid.",
                         "pinfeed preview train/ --random-resized-crop 224 --flip -o grid.png",
                         true},
    [COMMAND_DOCTOR] = {"doctor", "[--device D] [--json] [--junit FILE]",
                        "check that a device can be fed properly",
                        "Checks a device's correctness and behaviour. Each check runs in a process "
                        "of its own, so a driver that hangs or crashes is a finding.",
                        "pinfeed doctor --device opencl:0", false},
};

const char program_summary[] = "training batches from files into any OpenCL device";

const char input_help[] =
    "INPUT is [FIELD=]PATH[:MEMBER]: an .npy, .npz, IDX, safetensors or .h5ad file, an image "
    "folder or list, or tar shards. A format is recognised by its content, and an existing path "
    "wins over splitting at '=' or ':'. Different fields are joined row by row, and inputs with "
    "the same fields are concatenated.";

const help_entry environment_help[] = {
    {"PINFEED_DEVICE", "the device to use without --device"},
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
