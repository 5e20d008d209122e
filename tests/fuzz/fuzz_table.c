/* The bytes choose a schema, its metadata and a group of arrays. Each buffer is exactly as long as
 * the interface promises, and holds any offsets and indices. They are also read as a state.json. */
#include "harness.h"

#include "base/util.h"
#include "formats/table/folders.h"

#include <pinfeed/table.h>

#include <stdlib.h>

enum { MOST_BLOCKS = 4096, MOST_DEPTH = 12, MOST_NODES = 48, MOST_CHILDREN = 4 };

static struct {
    const uint8_t *at, *end;
    void *blocks[MOST_BLOCKS];
    size_t block_count, nodes;
    struct ArrowArray root, *chosen[MOST_CHILDREN];
} input;

static uint8_t next(void) {
    return input.at < input.end ? *input.at++ : 0;
}

static void *allocate(size_t size) {
    void *block = input.blocks[input.block_count++] = calloc(PF_MAX(size, 1), 1);
    if (!block)
        abort();
    return block;
}

/* Mostly rising and small, as offsets are. */
static void *numbers(int64_t count, size_t width, bool rise, int64_t *last) {
    uint8_t *bytes = allocate((size_t)count * width), *end = bytes;
    int64_t value = 0;
    for (int64_t i = 0; i < count; i++) {
        uint8_t byte = next();
        value = byte == 255   ? INT64_MAX
                : byte >= 240 ? 247 - byte
                              : (rise ? value % 64 : 0) + byte % 16;
        for (size_t part = 0; part < width; part++)
            *end++ = (uint8_t)((uint64_t)value >> 8 * part % 64);
    }
    if (last && count)
        *last = width == 4 ? (int32_t)value : value;
    return bytes;
}

static void add_bytes(struct ArrowArray *array, const char *format, int64_t count) {
    int64_t size = 0;
    if (format[0] == 'v') {
        array->buffers[array->n_buffers++] = numbers(4 * count, 4, false, NULL);
        array->buffers[array->n_buffers++] = numbers(size = next() % 32, 1, false, NULL);
        array->buffers[array->n_buffers++] = memcpy(allocate(sizeof size), &size, sizeof size);
        return;
    }
    size_t width = format[0] == 'U' ? 8 : 4;
    char *offsets = numbers(count + 1, width, true, &size);
    size = PF_MIN(PF_MAX(size, 0), 256);
    memcpy(offsets + (size_t)count * width, &size, width);
    array->buffers[array->n_buffers++] = offsets;
    array->buffers[array->n_buffers++] = numbers(size, 1, true, NULL);
}

static void make(struct ArrowSchema *schema, struct ArrowArray *array, int depth) {
    static const char *const formats[] = {"l",  "c",   "f",   "e",    "b",  "w:3",   "tdD",
                                          "u",  "U",   "z",   "vu",   "n",  "d:5,2", "+l",
                                          "+L", "+vl", "+vL", "+w:2", "+s", "+s",    "i"};
    static const char *const names[] = {"a", "bytes", "path", "index", "a_length", "b", "", NULL};
    bool is_leaf = depth == MOST_DEPTH || ++input.nodes > MOST_NODES;
    const char *format = !depth ? "+s" : formats[next() % (is_leaf ? 13 : PF_COUNT(formats))];
    *schema = (struct ArrowSchema){format, .name = names[next() % PF_COUNT(names)]};
    *array = (struct ArrowArray){next() % 24, next() % 2 ? -1 : 0, next() % 4, 1,
                                 .buffers = allocate(4 * sizeof(void *))};
    int64_t count = array->length + array->offset;
    if (array->null_count) {
        uint8_t *bits = allocate((size_t)(count + 7) / 8);
        for (int64_t i = 0; i < (count + 7) / 8; i++)
            bits[i] = (uint8_t)~next();
        array->buffers[0] = bits;
    }
    size_t width = strchr(format, 'L') ? 8 : 4;
    if (strpbrk(format, "uUz")) {
        add_bytes(array, format, count);
    } else if (format[0] != '+') {
        width = *format == 'l'   ? 8
                : *format == 'c' ? 1
                : *format == 'e' ? 2
                : *format == 'w' ? 3
                                 : 4;
        array->buffers[array->n_buffers++] = *format == 'b'
                                                 ? numbers((count + 7) / 8, 1, false, NULL)
                                                 : numbers(count, width, false, NULL);
    } else if (strchr("lLv", format[1])) {
        array->buffers[array->n_buffers++] = numbers(count + (format[1] != 'v'), width, true, NULL);
        if (format[1] == 'v')
            array->buffers[array->n_buffers++] = numbers(count, width, false, NULL);
    }
    if (*format == 'i')
        make(schema->dictionary = allocate(sizeof *schema),
             array->dictionary = allocate(sizeof *array), depth + 1);
    if (format[0] != '+')
        return;
    schema->n_children = array->n_children = format[1] == 's' ? next() % MOST_CHILDREN + 1 : 1;
    schema->children = allocate(MOST_CHILDREN * sizeof(void *));
    array->children = allocate(MOST_CHILDREN * sizeof(void *));
    for (int64_t i = 0; i < array->n_children; i++)
        make(schema->children[i] = allocate(sizeof *schema),
             array->children[i] = allocate(sizeof *array), depth + 1);
}

static const char *make_metadata(void) {
    static const char *const keys[] = {"pinfeed.shape:a", "pinfeed.classes:a", "pinfeed.media:a",
                                       ""};
    const char *key = keys[next() % PF_COUNT(keys)];
    int32_t head[] = {1, (int32_t)strlen(key)}, size = next() % 8;
    char *metadata = allocate(sizeof head + strlen(key) + sizeof size + (size_t)size);
    char *value = mempcpy(mempcpy(mempcpy(metadata, head, sizeof head), key, strlen(key)), &size,
                          sizeof size);
    for (int32_t i = 0; i < size; i++)
        value[i] = (char)next();
    return metadata;
}

static void release(struct ArrowArray *array) {
    array->release = NULL;
}

static pinfeed_status load(void *user, pinfeed_group_load *wanted, pinfeed_error *error) {
    (void)user, (void)error;
    wanted->array = input.root;
    wanted->array.release = release;
    wanted->array.children = input.chosen;
    wanted->array.n_children = (int64_t)wanted->column_count;
    for (size_t i = 0; i < wanted->column_count; i++)
        input.chosen[i] = input.root.children[wanted->columns[i]];
    return PINFEED_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const options[][2] = {
        {"fill_null", "1"}, {"longest_row", "9"}, {"fill_null", "a=7"}, {"columns", "a,b"}};
    pinfeed_error error = {0};
    pf_names files = {0};
    pf_read_saved_state(size ? (const char *)data : "", size, &files, &error);
    pf_names_free(&files);

    input.at = data;
    input.end = size ? data + size : data;
    input.nodes = 0;
    pinfeed_settings *settings;
    if (pinfeed_settings_create(&settings, NULL) != PINFEED_OK)
        abort();
    for (unsigned chosen = next(), i = 0; i < PF_COUNT(options); i++)
        if (chosen >> i & 1)
            pinfeed_settings_set(settings, options[i][0], options[i][1], NULL);
    pinfeed_settings_set(settings, "memory_budget", "16M", NULL);
    struct ArrowSchema schema;
    make(&schema, &input.root, 0);
    schema.metadata = make_metadata();
    pinfeed_source *source;
    pinfeed_status status =
        pinfeed_source_from_table(PINFEED_TABLE(.schema = &schema, .group_rows = &input.root.length,
                                                .group_count = 1, .load = load),
                                  "fuzz", settings, &source, &error);
    if (status == PINFEED_OK)
        fuzz_source(source);
    else if (status > 0 || error.status != status || !error.message[0])
        abort();
    pinfeed_settings_destroy(settings);
    while (input.block_count)
        free(input.blocks[--input.block_count]);
    return 0;
}
