/* The first byte chooses the options. The rest is one file, or Megatron's index. */
#include "harness.h"

#include "formats/tokens/documents.h"
#include "formats/tokens/windows.h"
#include "source/pack.h"

#include <stdlib.h>

extern const pf_format pf_tokens_format;

static void fuzz_index(const uint8_t *data, size_t size, uint8_t choice) {
    static const uint8_t zeros[120];
    pf_file *index, *tokens;
    if (pf_file_borrow("a.idx", data, size, &index, NULL) != PINFEED_OK ||
        pf_file_borrow("a.bin", zeros, sizeof zeros, &tokens, NULL) != PINFEED_OK)
        abort();
    /* A large index is checked only as it is read. */
    uint64_t entries_left = choice & 8 ? UINT32_MAX : 0;
    pf_token_file file = {.file = tokens, .format = "megatron"};
    pf_window_options options = {.length = 1 + choice % 8, .marks = PF_MARKS_INDEX};
    pinfeed_source *source;
    pinfeed_error error;
    if (pf_megatron_open(index, tokens, &entries_left, &file.documents, &error) == PINFEED_OK) {
        file.dtype = file.documents.dtype;
        file.count = sizeof zeros / pinfeed_dtype_size(file.dtype);
        if (pf_windows_create(&file, 1, &options, &source, &error) != PINFEED_OK)
            abort();
        fuzz_source(source);
        if (pf_documents_create(&file.documents, "x", &source, &error) == PINFEED_OK) {
            pinfeed_source *packed;
            if (pf_source_pack(source, NULL, options.length, &packed, &error) == PINFEED_OK)
                fuzz_source(packed);
            fuzz_source(source);
        }
    }
    pf_file_release(index);
    pf_file_release(tokens);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const lengths[] = {"1", "3", "64", "2147483647"};
    static const char *const dtypes[] = {"uint8", "uint16", "int32", "int64"};
    if (size < 2)
        return 0;
    uint8_t choice = *data++;
    fuzz_index(data, --size, choice);
    pinfeed_settings *settings;
    if (pinfeed_settings_create(&settings, NULL) != PINFEED_OK)
        abort();
    pinfeed_settings_set(settings, "seq_len", lengths[choice % 4], NULL);
    pinfeed_settings_set(settings, "token_dtype", dtypes[choice / 4 % 4], NULL);
    if (choice & 16)
        pinfeed_settings_set(settings, choice & 32 ? "eod_token" : "bos_token", "0", NULL);
    fuzz_format(&pf_tokens_format, NULL, settings, data, size);
    pinfeed_settings_destroy(settings);
    return 0;
}
