/* pinfeed cache */
#include "commands.h"
#include "failure.h"
#include "json.h"

static void write_cache(const pinfeed_cache_info *info, uint64_t cleared) {
    json out = {.file = stdout};
    json_begin_object(&out, NULL);
    json_string(&out, "folder", info->folder);
    json_uint(&out, "bytes", info->data_bytes + info->index_bytes);
    json_uint(&out, "data_bytes", info->data_bytes);
    json_uint(&out, "index_bytes", info->index_bytes);
    json_uint(&out, "limit_bytes", info->limit_bytes);
    json_uint(&out, "cleared_bytes", cleared);
    json_end_object(&out);
}

static void print_cache(const pinfeed_cache_info *info) {
    fputs("folder    ", stdout);
    text_print(stdout, info->folder);
    printf("\ndata      %s\nindexes   %s\nlimit     %s\n", size_text(info->data_bytes).text,
           size_text(info->index_bytes).text, size_text(info->limit_bytes).text);
}

int cache_command(const cli_options *options) {
    pinfeed_error error;
    pinfeed_cache_info info = {.struct_size = sizeof info};
    bool clears = pinfeed_settings_whole(options->settings, "clear");
    if (clears)
        TRY(checked(pinfeed_cache_clear(options->settings, &info, &error), &error));
    uint64_t cleared = info.data_bytes + info.index_bytes;
    TRY(checked(pinfeed_cache_get_info(options->settings, &info, &error), &error));
    if (options->json) {
        write_cache(&info, cleared);
        return 0;
    }
    print_cache(&info);
    if (clears)
        printf("cleared   %s\n", size_text(cleared).text);
    return 0;
}
