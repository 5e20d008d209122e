#include "setup.h"

#include "failure.h"
#include "option_values.h"
#include "sampler_files.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_GENE_FILE_BYTES = 64 << 20 };

static int read_gene_file(const char *path, char **text) {
    *text = malloc(MAX_GENE_FILE_BYTES + 1); /* only the pages that are read get touched */
    if (!*text)
        return fail_memory();
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(*text, 1, MAX_GENE_FILE_BYTES, file) : 0;
    int code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (code)
        return fail_run("--genes: cannot read %s: %s", path, strerror(code));
    if (size == MAX_GENE_FILE_BYTES || memchr(*text, '\0', size))
        return fail_run("--genes: %s is not a text file with one gene on each line", path);
    (*text)[size] = '\0';
    return 0;
}

/* `genes` points into `*text`. The caller frees both, also after a failure. */
static int split_genes(const char *value, char **text, text_list *genes) {
    bool from_file = value[0] == '@';
    if (from_file)
        TRY(read_gene_file(value + 1, text));
    else if (!(*text = strdup(value)))
        return fail_memory();
    char *rest = *text + (strncmp(*text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    for (char *gene; (gene = strsep(&rest, from_file ? "\r\n" : ","));)
        if (*gene)
            TRY(text_list_append(genes, gene));
    if (genes->count > 0)
        return 0;
    complain("--genes %s names no gene", value);
    return from_file ? EXIT_FAILURE : EXIT_USAGE;
}

static int open_inputs(const cli_options *options, const text_list *genes, pinfeed_source **out) {
    pinfeed_image_options images = options->images.base;
    images.struct_size = sizeof images;
    images.resize = options->images.resize.side;
    images.resize_height = options->images.resize.height;
    images.resize_width = options->images.resize.width;
    images.max_height = options->images.max_size.height;
    images.max_width = options->images.max_size.width;
    if (options->images.crop_scale.count)
        memcpy(images.crop_scale, options->images.crop_scale.items, sizeof images.crop_scale);
    if (options->images.crop_ratio.count)
        memcpy(images.crop_ratio, options->images.crop_ratio.items, sizeof images.crop_ratio);

    pinfeed_cell_options cells = options->cells.base;
    cells.struct_size = sizeof cells;
    cells.obs = options->cells.obs.items;
    cells.obs_count = options->cells.obs.count;
    cells.obsm = options->cells.obsm.items;
    cells.obsm_count = options->cells.obsm.count;
    cells.extra_layers = options->cells.extra_layers.items;
    cells.extra_layer_count = options->cells.extra_layers.count;
    cells.genes = genes->items;
    cells.gene_count = genes->count;

    pinfeed_source_options source = options->source;
    source.struct_size = sizeof source;
    source.images = OPTION_GIVEN(options, images) ? &images : NULL;
    source.cells = OPTION_GIVEN(options, cells) ? &cells : NULL;
    pinfeed_error error;
    return checked(pinfeed_source_open_many(options->inputs.items, options->inputs.count, &source,
                                            out, &error),
                   &error);
}

int setup_source(const cli_options *options, pinfeed_source **out) {
    char *gene_text = NULL;
    text_list genes = {0};
    *out = NULL;
    int status = options->cells.genes ? split_genes(options->cells.genes, &gene_text, &genes) : 0;
    if (status == 0)
        status = open_inputs(options, &genes, out);
    free(genes.items);
    free(gene_text);
    return status;
}

static int resolve_ranks(const cli_options *options, pinfeed_ranks *ranks) {
    const pinfeed_ranks *given = &options->ranks;
    *ranks = *given;
    ranks->struct_size = sizeof *ranks;
    if (given->rank != RANK_FROM_LAUNCHER)
        return 0;
    pinfeed_error error;
    TRY(checked(pinfeed_ranks_from_launcher(ranks, &error), &error));
    if (given->world_size && given->world_size != ranks->world_size)
        return fail_usage("--rank auto found a world size of %u, which conflicts with "
                          "--world-size %u; leave that out, or give the rank as a number",
                          ranks->world_size, given->world_size);
    if (OPTION_GIVEN(options, ranks.local_rank))
        ranks->local_rank = given->local_rank;
    if (given->local_size || ranks->local_rank >= ranks->local_size)
        ranks->local_size = given->local_size;
    return 0;
}

/* The loader warns only if it is given no ranks at all. */
static void warn_if_rank_is_missing(const cli_options *options, pipeline *out) {
    pinfeed_ranks launched = {.struct_size = sizeof launched};
    if (!OPTION_GIVEN(options, ranks) || OPTION_GIVEN(options, ranks.rank) ||
        pinfeed_ranks_from_launcher(&launched, NULL) != PINFEED_OK || launched.world_size == 1)
        return;
    notices_receive(&out->notices, PINFEED_NOTICE_WARNING,
                    "a launcher started several ranks, but without --rank each is rank 0 and gets "
                    "the same batches; add --rank auto");
}

static int create_loader(const cli_options *options, const pinfeed_ranks *ranks,
                         const pinfeed_sampler *sampler, pipeline *out) {
    pinfeed_transform transform = options->transform.base;
    transform.struct_size = sizeof transform;
    transform.mean = options->transform.mean.items;
    transform.mean_count = options->transform.mean.count;
    transform.std = options->transform.std.items;
    transform.std_count = options->transform.std.count;

    pinfeed_loader_options loader = options->loader;
    loader.struct_size = sizeof loader;
    loader.seed = out->seed;
    loader.pack_fields = !options->no_pack_fields;
    loader.trace = options->trace != NULL;
    loader.sampler = OPTION_GIVEN(options, sampler) ? sampler : NULL;
    loader.ranks = OPTION_GIVEN(options, ranks) ? ranks : NULL;
    loader.transforms = OPTION_GIVEN(options, transform) ? &transform : NULL;
    loader.device_timeout_ms = (uint32_t)ceil(options->device_timeout * 1000);
    loader.memory_budget = options->source.memory_budget;
    if (OPTION_GIVEN(options, workers))
        loader.workers = options->workers ? (int32_t)options->workers : PINFEED_WORKERS_NONE;
    loader.on_notice = notices_receive;
    loader.notice_user = &out->notices;
    pinfeed_error error;
    return checked(pinfeed_loader_create(out->source, &loader, &out->loader, &error), &error);
}

static int create_with_sampler(const cli_options *options, const pinfeed_ranks *ranks,
                               pipeline *out) {
    int64_t samples = pinfeed_source_length(out->source);
    pinfeed_sampler sampler = options->sampler.base;
    sampler.struct_size = sizeof sampler;
    int64_t *indices = NULL;
    double *weights = NULL;
    int status = 0;
    if (options->sampler.subset)
        status = read_subset(options->sampler.subset, samples, &indices, &sampler.index_count);
    if (status == 0 && options->sampler.weights)
        status = read_weights(options->sampler.weights, samples, &weights, &sampler.weight_count);
    sampler.indices = indices;
    sampler.weights = weights;
    if (status == 0)
        status = create_loader(options, ranks, &sampler, out);
    free(indices);
    free(weights);
    return status;
}

int pipeline_open(const cli_options *options, pipeline *out) {
    *out = (pipeline){.seed = options->loader.seed};
    pinfeed_ranks ranks;
    TRY(resolve_ranks(options, &ranks));
    warn_if_rank_is_missing(options, out);
    pinfeed_error error;
    pinfeed_state state = {.struct_size = sizeof state};
    if (options->load_state) {
        if (pinfeed_state_load(options->load_state, &state, &error) != PINFEED_OK)
            return fail_run("%s", error.message);
        if (!OPTION_GIVEN(options, loader.seed))
            out->seed = state.seed;
    }
    TRY(setup_source(options, &out->source));
    TRY(create_with_sampler(options, &ranks, out));
    if (options->load_state && pinfeed_loader_set_state(out->loader, &state, &error) != PINFEED_OK)
        return fail_run("%s: %s", options->load_state, error.message);
    if (pinfeed_loader_get_info(out->loader)->epoch_samples == 0)
        return fail_run("there are no samples to load; check the input with `pinfeed inspect`");
    return 0;
}

void pipeline_close(pipeline *opened) {
    pinfeed_loader_destroy(opened->loader);
    pinfeed_source_release(opened->source);
    notices_free(&opened->notices);
}

const char *pipeline_explain_empty(const pipeline *opened) {
    static char text[256];
    const pinfeed_loader_info *info = pinfeed_loader_get_info(opened->loader);
    snprintf(text, sizeof text,
             "an epoch has no batches: its %" PRId64 " samples are fewer than the %" PRIu64
             " of one step, and --last-batch drop omits them; use keep, pad or a smaller "
             "--batch-size",
             info->epoch_samples, (uint64_t)info->batch_size * info->world_size);
    return text;
}
