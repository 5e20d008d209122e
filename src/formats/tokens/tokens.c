/* Files of tokens: llm.c's, Megatron's, an .npy of one axis, and those with no header. */
#include "base/dtype.h"
#include "base/names.h"
#include "base/progress.h"
#include "base/util.h"
#include "codec/inflate.h"
#include "formats/file_role.h"
#include "formats/format.h"
#include "formats/npy.h"
#include "formats/tokens/documents.h"
#include "formats/tokens/windows.h"
#include "source/combine.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum { LLMC_HEADER_BYTES = 1024, EXTENSION_BYTES = 4, TAR_MAGIC_AT = 257 };
/* Of Megatron's indices, in all. A few milliseconds check this many. */
enum { CHECKED_ENTRIES = 1 << 19 };

static const pinfeed_option options[] = {
    PINFEED_OPTION(WHOLE, "seq_len", .topic = "tokens", .positive = true,
                   .help = "read files of tokens as windows of N: x, and y one token later"),
    PINFEED_OPTION(
        BOOL, "documents", .topic = "tokens",
        .help = "read each document of Megatron's index as a sequence, x; `pack` implies it"),
    PINFEED_OPTION(CHOICE, "token_dtype", .topic = "tokens",
                   .choices = "uint8|uint16|int16|uint32|int32|int64",
                   .help = "the type of the tokens in files that have no header"),
    PINFEED_OPTION(BOOL, "position_ids", .topic = "tokens",
                   .help =
                       "add position_ids, which restart with each document of Megatron's index"),
    PINFEED_OPTION(WHOLE, "eod_token", .topic = "tokens", .max = UINT32_MAX, .placeholder = "ID",
                   .help = "add position_ids, which restart after each such token"),
    PINFEED_OPTION(WHOLE, "bos_token", .topic = "tokens", .max = UINT32_MAX, .placeholder = "ID",
                   .help = "add position_ids, which restart at each such token"),
};

typedef struct llmc_kind {
    uint32_t magic;
    uint32_t version;
    pinfeed_dtype dtype;
} llmc_kind;

static const llmc_kind *find_llmc_kind(const pf_input *input) {
    static const llmc_kind kinds[] = {{20240520, 1, PINFEED_UINT16}, {20240801, 7, PINFEED_UINT32}};
    for (size_t i = 0; input->head_size >= 4 && i < PF_COUNT(kinds); i++)
        if (pf_load_little(input->head, 4) == kinds[i].magic)
            return &kinds[i];
    return NULL;
}

static bool ends_with(const char *path, const char *extension) {
    size_t length = strlen(path);
    return length >= EXTENSION_BYTES && length < PATH_MAX &&
           !strcmp(path + length - EXTENSION_BYTES, extension);
}

typedef struct path_text {
    char text[PATH_MAX];
} path_text;

/* The other file of a pair. `path` ends with ".bin" or ".idx". */
static path_text partner_of(const char *path) {
    path_text partner;
    memcpy(stpcpy(partner.text, path) - EXTENSION_BYTES, ends_with(path, ".bin") ? ".idx" : ".bin",
           EXTENSION_BYTES);
    return partner;
}

static bool partner_is_index(const pf_input *input) {
    pf_file *index;
    pinfeed_error ignored;
    uint8_t head[16];
    bool found = pf_file_open(input->storage, partner_of(input->path).text, PINFEED_IO_READ, &index,
                              &ignored) == PINFEED_OK &&
                 pf_file_read(index, 0, head, sizeof head, &ignored) == PINFEED_OK &&
                 pf_is_megatron(head, sizeof head);
    pf_file_release(index);
    return found;
}

static void look_ahead(const pf_input *input) {
    if (ends_with(input->path, ".bin") ? !find_llmc_kind(input) : ends_with(input->path, ".idx"))
        partner_is_index(input);
}

/* Tokens can begin like any file, so only a long signature or a telling name rules them out. */
static bool is_something_else(const pf_input *input) {
    static const char *const signatures[] = {
        "version https://git-lfs", "PAR1",       "ARROW1", "PK\3\4", "\x89HDF", "\x89PNG",
        "\x28\xb5\x2f\xfd",        "\xfd\x37zXZ"};
    const uint8_t *head = input->head;
    size_t size = input->head_size;
    for (size_t i = 0; i < PF_COUNT(signatures); i++)
        if (size >= strlen(signatures[i]) && !memcmp(head, signatures[i], strlen(signatures[i])))
            return true;
    const char *dtype = pinfeed_settings_text(input->settings, "token_dtype");
    bool takes_bytes = dtype && !strcmp(dtype, "uint8");
    return (size > TAR_MAGIC_AT &&
            PF_STARTS_WITH(head + TAR_MAGIC_AT, size - TAR_MAGIC_AT, "ustar")) ||
           (pf_is_gzip(head, size) && !pf_has_extension(input->path, ".bin.npy")) ||
           pf_has_extension(input->path, ".safetensors.arrow.pt.pkl.bz2.jpg.jpeg") ||
           (!takes_bytes && pf_has_extension(input->path, ".txt.csv.tsv.json.jsonl"));
}

static bool is_token_array(const pf_input *input) {
    pf_npy_header header;
    pinfeed_error ignored;
    return pf_npy_parse(input->head, input->head_size, &header, &ignored) == PINFEED_OK &&
           header.array.ndim == 1 && pf_dtype_is_integer(header.array.dtype);
}

static bool recognises(const pf_input *input) {
    if (!input->file) /* so that open() can say what to give instead */
        return pinfeed_settings_given(input->settings, "seq_len");
    if (find_llmc_kind(input) || pf_is_megatron(input->head, input->head_size))
        return true;
    bool is_asked_for = pinfeed_settings_given(input->settings, "seq_len") ||
                        pinfeed_settings_given(input->settings, "token_dtype");
    if (pf_is_npy(input->head, input->head_size))
        return is_asked_for && is_token_array(input);
    return is_asked_for ? !is_something_else(input)
                        : ends_with(input->path, ".bin") && partner_is_index(input);
}

static pinfeed_status describe_llmc(const pf_input *input, const llmc_kind *kind,
                                    pf_token_file *tokens, pinfeed_error *error) {
    PF_TRY(pf_file_check_range(input->file, 0, LLMC_HEADER_BYTES, error));
    uint32_t version = pf_load_little(input->head + 4, 4);
    if (version != kind->version)
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "%s has llm.c's number %u with version %u, and only version %u is known",
                       input->path, kind->magic, version, kind->version);
    tokens->format = "llm.c";
    tokens->offset = LLMC_HEADER_BYTES;
    tokens->count = pf_load_little(input->head + 8, 4);
    tokens->dtype = kind->dtype;
    uint64_t needed = LLMC_HEADER_BYTES + tokens->count * pinfeed_dtype_size(kind->dtype);
    uint64_t size = pf_file_size(input->file);
    if (size == needed)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is %s: its header counts %" PRIu64 " %s tokens, so it should have %" PRIu64
                   " bytes, but it has %" PRIu64 "; copy or write it again",
                   input->path, size < needed ? "truncated" : "damaged", tokens->count,
                   pinfeed_dtype_name(kind->dtype), needed, size);
}

static pinfeed_status describe_npy(const pf_input *input, pf_token_file *tokens,
                                   pinfeed_error *error) {
    pf_npy_header header;
    PF_TRY(pf_npy_parse(input->head, input->head_size, &header, error));
    tokens->format = "npy";
    tokens->offset = header.array.offset;
    tokens->count = (uint64_t)header.array.shape[0];
    tokens->dtype = header.array.dtype;
    tokens->big_endian = header.array.big_endian;
    return pf_file_check_range(input->file, tokens->offset, header.data_bytes, error);
}

static pinfeed_status describe_bare(const pf_input *input, pf_token_file *tokens,
                                    pinfeed_error *error) {
    const char *dtype = pinfeed_settings_text(input->settings, "token_dtype");
    if (!dtype)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s has no header, and no Megatron index beside it, so give the type of its "
                       "tokens with `token_dtype`: nanoGPT writes uint16, and a vocabulary above "
                       "65,536 needs uint32",
                       input->path);
    tokens->format = "tokens";
    tokens->dtype = pinfeed_dtype_from_name(dtype);
    uint64_t size = pf_file_size(input->file);
    tokens->count = size / pinfeed_dtype_size(tokens->dtype);
    if (size % pinfeed_dtype_size(tokens->dtype) == 0)
        return PINFEED_OK;
    return PF_FAIL(error, PINFEED_ERROR_DATA,
                   "%s is truncated, or its tokens are not %s: its %" PRIu64
                   " bytes end within one; check `token_dtype`, or copy it again",
                   input->path, dtype, size);
}

/* The files of one opening. It holds a reference to each, and to its index. */
typedef struct corpus {
    pf_token_file *files;
    size_t count;
    const pf_input *inputs;
    bool *have_partners; /* for each input */
    pf_names named_indices;
    uint64_t entries_left;
} corpus;

static pinfeed_status describe_pair(corpus *self, const pf_input *input, pf_token_file *tokens,
                                    pinfeed_error *error) {
    bool is_index = !ends_with(input->path, ".bin");
    if (is_index && !ends_with(input->path, ".idx"))
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is Megatron's index; name it NAME.idx, beside its NAME.bin",
                       input->path);
    if (is_index) {
        tokens->documents.index = tokens->file;
        tokens->file = NULL;
    }
    pinfeed_io io = (pinfeed_io)pinfeed_settings_whole(input->settings, "io");
    if (pf_file_open(input->storage, partner_of(input->path).text, io,
                     is_index ? &tokens->file : &tokens->documents.index, error) != PINFEED_OK) {
        pf_error_prefix(error, "%s is one of Megatron's pair of files", input->path);
        return error->status;
    }
    PF_TRY(pf_megatron_open(tokens->documents.index, tokens->file, &self->entries_left,
                            &tokens->documents, error));
    tokens->format = "megatron";
    tokens->dtype = tokens->documents.dtype;
    tokens->count = pf_file_size(tokens->file) / pinfeed_dtype_size(tokens->dtype);
    return PINFEED_OK;
}

static bool is_index(const pf_input *input) {
    return pf_is_megatron(input->head, input->head_size) || ends_with(input->path, ".idx");
}

static bool may_have_index(const pf_input *input) {
    return input->file && !find_llmc_kind(input) && !pf_is_npy(input->head, input->head_size) &&
           ends_with(input->path, ".bin");
}

static pinfeed_status find_partner(void *user, size_t at, pinfeed_error *error) {
    corpus *self = user;
    if (!may_have_index(&self->inputs[at]))
        return PINFEED_OK;
    path_text partner = partner_of(self->inputs[at].path);
    pinfeed_path_info info;
    pinfeed_status status = pf_storage_stat(self->inputs[at].storage, partner.text, &info, error);
    self->have_partners[at] = status == PINFEED_OK;
    return status == PINFEED_OK || status == PINFEED_ERROR_DATA
               ? PINFEED_OK
               : pf_cannot_open(partner.text, error);
}

static pinfeed_status add_file(corpus *self, const pf_input *input, pinfeed_error *error) {
    if (!input->file)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s is a folder, and `seq_len` is for files of tokens; name them with a "
                       "pattern, as in '%s/train*.bin'",
                       input->path, input->path);
    if (input->member)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s holds tokens and has no members; leave out ':%s'", input->path,
                       input->member);
    const llmc_kind *kind = find_llmc_kind(input);
    bool is_npy = pf_is_npy(input->head, input->head_size), is_paired = is_index(input);
    if (may_have_index(input)) {
        /* A pattern may match both files of a pair, which still counts once. */
        path_text partner = partner_of(input->path);
        int64_t named;
        PF_TRY(pf_names_find(&self->named_indices, partner.text, &named, error));
        if (named >= 0)
            return PINFEED_OK;
        is_paired = self->have_partners[input - self->inputs];
    }
    pf_token_file *tokens = &self->files[self->count++];
    tokens->file = pf_file_retain(input->file);
    return kind        ? describe_llmc(input, kind, tokens, error)
           : is_npy    ? describe_npy(input, tokens, error)
           : is_paired ? describe_pair(self, input, tokens, error)
                       : describe_bare(input, tokens, error);
}

static pinfeed_status choose_windows(const corpus *self, const pf_input *first,
                                     pf_window_options *windows, pinfeed_error *error) {
    const pinfeed_settings *settings = first->settings;
    bool ends = pinfeed_settings_given(settings, "eod_token");
    bool begins = pinfeed_settings_given(settings, "bos_token");
    *windows = (pf_window_options){
        .name = first->field,
        .length = (uint32_t)pinfeed_settings_whole(settings, "seq_len"),
        .marks = ends                                               ? PF_MARKS_LAST_TOKEN
                 : begins                                           ? PF_MARKS_FIRST_TOKEN
                 : pinfeed_settings_whole(settings, "position_ids") ? PF_MARKS_INDEX
                                                                    : PF_MARKS_NONE,
        .marker = (int64_t)pinfeed_settings_whole(settings, ends ? "eod_token" : "bos_token")};
    if (ends && begins)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "give `eod_token` or `bos_token`, not both: either marks every document");
    if (!windows->length)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s holds %" PRIu64 " %s tokens; give the length of their windows, as in "
                       "`seq_len=1024`%s",
                       first->path, self->files->count, pinfeed_dtype_name(self->files->dtype),
                       self->files->documents.index ? ", or ask for `documents`" : "");
    for (size_t i = 0; windows->marks == PF_MARKS_INDEX && i < self->count; i++)
        if (!self->files[i].documents.index)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s has no index of its documents, so `position_ids` needs the token "
                           "that marks them; give `eod_token` or `bos_token`",
                           pf_file_path(self->files[i].file));
    return PINFEED_OK;
}

/* Moves the files that have a window to the front, in their order, and counts them. */
static pinfeed_status set_short_aside(corpus *self, uint32_t length, size_t *kept,
                                      pf_warnings *warnings, pinfeed_error *error) {
    *kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        pf_token_file own = self->files[i];
        if (pf_count_windows(&own, length)) {
            self->files[i] = self->files[*kept];
            self->files[(*kept)++] = own;
        }
    }
    if (*kept == self->count)
        return PINFEED_OK;
    const pf_token_file *example = &self->files[*kept];
    if (!*kept)
        return PF_FAIL(error, PINFEED_ERROR_DATA,
                       "%s has %" PRIu64 " tokens, and a window of %u needs one more for its last "
                       "target; use a smaller `seq_len`",
                       pf_file_path(example->file), example->count, length);
    return pf_warn(warnings, error,
                   "%zu of the files of tokens, such as %s, are too short for a window of %u and "
                   "are left out; merge them, or use a smaller `seq_len`",
                   self->count - *kept, pf_file_path(example->file), length);
}

/* Each run of files with one type is a source. */
static pinfeed_status create_source(const pf_token_file *files, size_t count,
                                    const pf_window_options *windows, pinfeed_source **out,
                                    pinfeed_error *error) {
    pinfeed_source **runs = calloc(count + 1, sizeof *runs);
    pinfeed_status status = runs ? PINFEED_OK : PF_NO_MEMORY(error);
    size_t run_count = 0;
    for (size_t first = 0, end = 0; first < count && status == PINFEED_OK; first = end) {
        while (end < count && files[end].dtype == files[first].dtype)
            end++;
        status = pf_windows_create(files + first, end - first, windows, &runs[run_count++], error);
    }
    if (status == PINFEED_OK)
        status = pf_source_concat(runs, NULL, run_count, out, error);
    pf_release_sources(runs, run_count);
    return status;
}

/* The command's settings have the loader's `bucket` too. */
static bool wants_documents(const pinfeed_settings *settings) {
    return pinfeed_settings_whole(settings, "documents") ||
           pinfeed_settings_whole(settings, "pack") || pinfeed_settings_whole(settings, "bucket");
}

static pinfeed_status open_documents(const corpus *self, const pf_input *first,
                                     pinfeed_source **out, pinfeed_error *error) {
    static const char *const for_windows[] = {"seq_len", "eod_token", "bos_token"};
    for (size_t i = 0; i < PF_COUNT(for_windows); i++)
        if (pinfeed_settings_given(first->settings, for_windows[i]))
            return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                           "`%s` is for windows, which are always full, and `pack`, `bucket` and "
                           "`documents` are for whole documents; choose one",
                           for_windows[i]);
    for (size_t i = 0; i < self->count; i++)
        if (!self->files[i].documents.index)
            return PF_FAIL(error, PINFEED_ERROR_DATA,
                           "%s has no index of its documents, as Megatron's files have; read it as "
                           "windows, with `seq_len`",
                           pf_file_path(self->files[i].file));
    pinfeed_source **parts = calloc(self->count + 1, sizeof *parts);
    const char **labels = calloc(self->count + 1, sizeof *labels);
    pinfeed_status status = parts && labels ? PINFEED_OK : PF_NO_MEMORY(error);
    for (size_t i = 0; i < self->count && status == PINFEED_OK; i++) {
        pf_progress_path(labels[i] = pf_file_path(self->files[i].documents.index));
        status = pf_documents_create(&self->files[i].documents, first->field ? first->field : "x",
                                     &parts[i], error);
    }
    if (status == PINFEED_OK)
        status = pf_source_concat(parts, labels, self->count, out, error);
    pf_release_sources(parts, self->count);
    free(labels);
    return status;
}

static pinfeed_status open_corpus(corpus *self, const pf_input *inputs, size_t count,
                                  pf_open_context *context, pinfeed_source **out,
                                  pinfeed_error *error) {
    for (size_t i = 0; i < count; i++)
        if (ends_with(inputs[i].path, ".idx"))
            PF_TRY(pf_names_add(&self->named_indices, inputs[i].path, SIZE_MAX, error));
    bool is_remote = pf_storage_hint_use(inputs->storage) == PF_HINTS_ALWAYS;
    PF_TRY(pf_overlap(count, is_remote ? PF_ROUND_TRIPS_AT_ONCE : 1, "checking", find_partner, self,
                      error));
    for (size_t i = 0; i < count; i++) {
        PF_TRY(pf_progress_step("checking", i, count, error));
        PF_TRY(add_file(self, &inputs[i], error));
    }
    if (wants_documents(inputs->settings))
        return open_documents(self, inputs, out, error);
    pf_window_options windows;
    PF_TRY(choose_windows(self, inputs, &windows, error));
    PF_TRY(set_short_aside(self, windows.length, &count, &context->warnings, error));
    return create_source(self->files, count, &windows, out, error);
}

static pinfeed_status open_tokens(const pf_input *inputs, size_t count, pf_open_context *context,
                                  pinfeed_source **out, pinfeed_error *error) {
    corpus self = {.files = calloc(count, sizeof *self.files),
                   .inputs = inputs,
                   .have_partners = calloc(count, sizeof(bool)),
                   .entries_left =
                       wants_documents(inputs->settings) ? UINT64_MAX : CHECKED_ENTRIES};
    pinfeed_status status = self.files && self.have_partners
                                ? open_corpus(&self, inputs, count, context, out, error)
                                : PF_NO_MEMORY(error);
    for (size_t i = 0; i < self.count; i++) {
        pf_file_release(self.files[i].file);
        pf_file_release(self.files[i].documents.index);
    }
    pf_names_free(&self.named_indices);
    free(self.have_partners);
    free(self.files);
    return status;
}

const pf_format pf_tokens_format = {.name = "tokens",
                                    .options = options,
                                    .option_count = PF_COUNT(options),
                                    .recognises = recognises,
                                    .open = open_tokens,
                                    .look_ahead = look_ahead,
                                    .opens_many = true,
                                    .may_look_gzipped = true};
