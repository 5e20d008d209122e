#include "container/zarr/layout.h"

#include "base/dtype.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

#define REWRITE "; write the array again with "
#define MOST_CHUNKS_PER_SHARD ((size_t)1 << 24)
enum { MOST_SHARD_DEPTH = 3 };

typedef struct parser {
    pf_zarr_layout *layout;
    const uint8_t *fill; /* the whole array's */
    int depth;           /* of whole shards */
    pinfeed_error *error;
    /* A chunk, as the codecs so far have left it. */
    pf_zarr_element element;
    uint64_t shape[PF_CHUNKED_MAX_RANK];
    bool is_bytes; /* and no longer an array */
} parser;

/* Version 3 gives a codec as a name with settings, or only as a name; version 2, as one object. */
typedef struct named {
    pf_json name, settings;
} named;

static named named_in(pf_json value) {
    if (pf_json_kind(value) != '{')
        return (named){.name = value};
    pf_json id = pf_json_get(value, "id");
    return id.at ? (named){id, value}
                 : (named){pf_json_get(value, "name"), pf_json_get(value, "configuration")};
}

static pinfeed_status malformed(const parser *p, const char *what, pf_json value) {
    return PF_FAIL(p->error, PINFEED_ERROR_DATA, "its metadata is damaged: %s is %s", what,
                   pf_json_text(value).text);
}

/* One size for each axis, and none of them zero. */
static pinfeed_status parse_extent(const parser *p, pf_json parent, const char *key,
                                   uint64_t *sizes) {
    pf_json list = pf_json_get(parent, key);
    size_t count;
    bool is_valid =
        pf_json_sizes(list, sizes, PF_CHUNKED_MAX_RANK, &count) && count == p->layout->rank;
    for (size_t axis = 0; is_valid && axis < count; axis++) {
        /* zarr-python gives an empty axis empty chunks. */
        sizes[axis] += !sizes[axis] && !p->layout->shape[axis];
        is_valid = sizes[axis];
    }
    return is_valid ? PINFEED_OK : malformed(p, key, list);
}

static pinfeed_status add_step(const parser *p, pf_byte_chain *chain, const char *name,
                               struct pf_byte_step **step) {
    const pf_byte_codec *codec = strcmp(name, pf_whole_shard_codec.name)
                                     ? pf_byte_codec_of_zarr(name)
                                     : &pf_whole_shard_codec;
    if (!codec)
        return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                       "it needs the codec %s, which pinfeed lacks" REWRITE
                       "zstd, Blosc, gzip, zlib, LZ4 or no compression",
                       name);
    if (!codec->decode)
        return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                       "this build lacks the %s codec; install %s and build again", codec->name,
                       codec->package);
    if (chain->count == PF_MOST_BYTE_STEPS)
        return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                       "it has more than %d codecs" REWRITE "fewer", PF_MOST_BYTE_STEPS);
    *step = &chain->steps[chain->count++];
    (*step)->codec = codec;
    return PINFEED_OK;
}

static pinfeed_status add_transposition(parser *p, const uint64_t *order) {
    pf_zarr_layout *layout = p->layout;
    pf_transposition moved = {.rank = layout->rank, .element_size = p->element.size};
    bool moves = false;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        moves |= order[axis] != axis;
        moved.order[axis] = (uint8_t)order[axis];
        moved.shape[axis] = p->shape[axis];
    }
    for (size_t axis = 0; axis < layout->rank; axis++)
        p->shape[axis] = moved.shape[order[axis]];
    if (!moves)
        return PINFEED_OK;
    struct pf_byte_step *step;
    PF_TRY(add_step(p, &layout->chain, "transpose", &step));
    layout->details[layout->chain.count - 1].transposition = moved;
    step->details = &layout->details[layout->chain.count - 1];
    return PINFEED_OK;
}

/* Version 2, and drafts of version 3, give a letter. */
static pinfeed_status parse_order(parser *p, pf_json value) {
    uint64_t order[PF_CHUNKED_MAX_RANK];
    size_t rank = p->layout->rank, count = rank;
    unsigned seen = 0;
    bool is_c = pf_json_is(value, "C");
    for (size_t axis = 0; axis < rank; axis++)
        order[axis] = is_c ? axis : rank - 1 - axis;
    if (is_c || pf_json_is(value, "F") || pf_json_sizes(value, order, rank, &count))
        for (size_t axis = 0; axis < count; axis++)
            seen |= order[axis] < rank ? 1u << order[axis] : 0;
    return seen == (1u << rank) - 1 ? add_transposition(p, order) : malformed(p, "order", value);
}

static bool is_convertible(const pf_zarr_element *element) {
    return pf_dtype_is_integer(element->dtype) || element->dtype == PINFEED_FLOAT32 ||
           element->dtype == PINFEED_FLOAT64;
}

static pinfeed_status cannot_convert(const parser *p, const char *name) {
    return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                   "pinfeed cannot undo its filter %s for these types" REWRITE "no such filter",
                   name);
}

/* numcodecs' filters that store other numbers than the array's. */
static pinfeed_status add_conversion(parser *p, const char *name, pf_json settings) {
    bool is_cast = !strcmp(name, "astype");
    pf_json own = pf_json_get(settings, is_cast ? "decode_dtype" : "dtype");
    pf_json other = pf_json_get(settings, is_cast ? "encode_dtype" : "astype");
    pf_zarr_element decoded = p->element;
    if (!pf_json_is_nothing(own))
        PF_TRY(pf_zarr_parse_element(own, &decoded, p->error));
    pf_zarr_element stored = decoded;
    if (!pf_json_is_nothing(other))
        PF_TRY(pf_zarr_parse_element(other, &stored, p->error));
    pf_conversion conversion = {.from = stored.dtype,
                                .to = decoded.dtype,
                                .from_big_endian = stored.big_endian,
                                .to_big_endian = decoded.big_endian,
                                .sums = !strcmp(name, "delta"),
                                .scales = !strcmp(name, "fixedscaleoffset")};
    if (!conversion.sums && !conversion.scales && stored.dtype == decoded.dtype &&
        stored.big_endian == decoded.big_endian)
        return PINFEED_OK;
    if (conversion.scales && !(pf_json_real(pf_json_get(settings, "scale"), &conversion.scale) &&
                               pf_json_real(pf_json_get(settings, "offset"), &conversion.offset) &&
                               isnormal(conversion.scale)))
        return malformed(p, name, settings);
    bool are_integers = pf_dtype_is_integer(stored.dtype) && pf_dtype_is_integer(decoded.dtype);
    if (!is_convertible(&decoded) || decoded.size != p->element.size ||
        stored.size > decoded.size ||
        !(is_convertible(&stored) || (stored.dtype == PINFEED_FLOAT16 && !conversion.scales)) ||
        (conversion.sums && !are_integers && stored.dtype != decoded.dtype))
        return cannot_convert(p, name);
    struct pf_byte_step *step;
    PF_TRY(add_step(p, &p->layout->chain, "astype", &step));
    p->layout->details[p->layout->chain.count - 1].conversion = conversion;
    step->details = &p->layout->details[p->layout->chain.count - 1];
    p->element = stored;
    return PINFEED_OK;
}

static pinfeed_status add_byte_codec(const parser *p, pf_byte_chain *chain, const char *name,
                                     pf_json settings) {
    struct pf_byte_step *step;
    PF_TRY(add_step(p, chain, name, &step));
    pf_json size = pf_json_get(settings, "elementsize"), end = pf_json_get(settings, "location");
    __int128_t width = 4;
    if (size.at && (!pf_json_integer(size, &width) || width > UINT32_MAX))
        return malformed(p, "elementsize", size);
    if (end.at && !pf_json_is(end, "start") && !pf_json_is(end, "end"))
        return malformed(p, "location", end);
    step->parameter = (uint32_t)PF_MAX(width, 1);
    step->checksum_leads =
        end.at ? pf_json_is(end, "start") : !strcmp(name, "crc32") || !strcmp(name, "adler32");
    pf_json seed = pf_json_get(settings, "initval");
    if ((seed.at && !pf_json_is(seed, "0")) || !pf_json_is_nothing(pf_json_get(settings, "prefix")))
        return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                       "its codec %s has an initval or a prefix" REWRITE "neither", name);
    return PINFEED_OK;
}

static bool is_one_of(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

static pf_json_excerpt short_name(named codec) {
    static const char prefix[] = "numcodecs.";
    pf_json_excerpt name = pf_json_text(codec.name);
    size_t size = strlen(name.text) + 1;
    if (PF_STARTS_WITH(name.text, size, prefix))
        memmove(name.text, name.text + sizeof prefix - 1, size - (sizeof prefix - 1));
    return name;
}

static pinfeed_status out_of_place(const parser *p, const char *name) {
    return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                   "pinfeed cannot read the codec %s at that place among its codecs" REWRITE
                   "zarr's default ones",
                   name);
}

static bool has_only_moved(const pf_byte_chain *chain) {
    for (size_t i = 0; i < chain->count; i++)
        if (chain->steps[i].codec != pf_byte_codec_of_zarr("transpose"))
            return false;
    return true;
}

/* Version 3's step from an array to bytes. */
static pinfeed_status serialise(parser *p, pf_json settings) {
    pf_json endian = pf_json_get(settings, "endian");
    if (!pf_json_is_nothing(endian) && !pf_json_is(endian, "little") && !pf_json_is(endian, "big"))
        return malformed(p, "endian", endian);
    p->is_bytes = true;
    if (!pf_json_is(endian, "big") || p->element.size == 1)
        return PINFEED_OK;
    /* The reader swaps last, which is right only if no step before this one reads numbers. */
    if (!has_only_moved(&p->layout->chain))
        return out_of_place(p, "bytes, big-endian,");
    p->layout->element.big_endian = true;
    return PINFEED_OK;
}

static pinfeed_status add_whole_shard(parser *p, pf_json settings);

static pinfeed_status add_codec(parser *p, named codec, bool is_version_3) {
    static const char *const conversions[] = {"astype", "delta", "fixedscaleoffset", "quantize",
                                              NULL};
    pf_json_excerpt excerpt = short_name(codec);
    const char *name = excerpt.text;
    bool is_varying = p->element.kind == PF_ZARR_VARYING && !p->is_bytes;
    bool is_array = !p->is_bytes && !is_varying;
    if (!strcmp(name, "vlen-utf8") || !strcmp(name, "vlen-bytes")) {
        p->is_bytes = true;
        return is_varying ? PINFEED_OK : out_of_place(p, name);
    }
    if (!strcmp(name, "bytes") || !strcmp(name, "endian"))
        return is_array && is_version_3 ? serialise(p, codec.settings) : out_of_place(p, name);
    if (!strcmp(name, "transpose"))
        return p->is_bytes ? out_of_place(p, name)
                           : parse_order(p, pf_json_get(codec.settings, "order"));
    if (is_one_of(name, conversions))
        return is_array ? add_conversion(p, name, codec.settings) : out_of_place(p, name);
    if (!strcmp(name, "bitround")) /* it has only cleared some bits */
        return PINFEED_OK;
    if (!strcmp(name, pf_whole_shard_codec.name))
        return is_array && is_version_3 ? add_whole_shard(p, codec.settings)
                                        : out_of_place(p, name);
    pf_byte_chain *chain = &p->layout->chain;
    if (p->layout->inner)
        chain = &p->layout->details[chain->count - 1].shard.outer_chain;
    PF_TRY(add_byte_codec(p, chain, name, codec.settings));
    if (is_varying || (is_array && is_version_3))
        return out_of_place(p, name);
    p->is_bytes = true;
    return PINFEED_OK;
}

static pinfeed_status add_codecs(parser *p, pf_json list, bool is_version_3) {
    if (pf_json_kind(list) != '[' && (is_version_3 || !pf_json_is_nothing(list)))
        return malformed(p, is_version_3 ? "codecs" : "filters", list);
    for (pf_json item = {0}; pf_json_step(list, NULL, &item);)
        PF_TRY(add_codec(p, named_in(item), is_version_3));
    bool needs_more = !p->is_bytes && (is_version_3 || p->element.kind == PF_ZARR_VARYING);
    return needs_more ? malformed(p, "the list of codecs", list) : PINFEED_OK;
}

static pinfeed_status parse_separator(const parser *p, pf_json value, char usual) {
    bool is_slash = pf_json_is(value, "/") || pf_json_is(value, "\\/");
    if (!is_slash && !pf_json_is(value, ".") && !pf_json_is_nothing(value))
        return malformed(p, "the separator", value);
    p->layout->separator = usual;
    if (!pf_json_is_nothing(value))
        p->layout->separator = is_slash ? '/' : '.';
    return PINFEED_OK;
}

static pinfeed_status parse_version_2(parser *p, pf_json metadata) {
    PF_TRY(parse_extent(p, metadata, "chunks", p->layout->chunk_shape));
    memcpy(p->shape, p->layout->chunk_shape, sizeof p->shape);
    PF_TRY(parse_separator(p, pf_json_get(metadata, "dimension_separator"), '.'));
    PF_TRY(parse_order(p, pf_json_get(metadata, "order")));
    PF_TRY(add_codecs(p, pf_json_get(metadata, "filters"), false));
    pf_json compressor = pf_json_get(metadata, "compressor");
    return pf_json_is_nothing(compressor) ? PINFEED_OK : add_codec(p, named_in(compressor), false);
}

static pinfeed_status parse_index(const parser *p, pf_json settings) {
    pf_shard_format *shard = &p->layout->shard;
    pf_json end = pf_json_get(settings, "index_location");
    shard->index_leads = pf_json_is(end, "start");
    if (end.at && !shard->index_leads && !pf_json_is(end, "end"))
        return malformed(p, "index_location", end);
    pf_json list = pf_json_get(settings, "index_codecs"), item = {0};
    if (!pf_json_step(list, NULL, &item))
        return malformed(p, "index_codecs", list);
    named first = named_in(item);
    if (!pf_json_is(first.name, "bytes") && !pf_json_is(first.name, "endian"))
        return out_of_place(p, short_name(first).text);
    shard->index_is_big_endian = pf_json_is(pf_json_get(first.settings, "endian"), "big");
    for (pf_byte_chain *chain = &shard->index_chain; pf_json_step(list, NULL, &item);) {
        pf_json_excerpt name = short_name(named_in(item));
        PF_TRY(add_byte_codec(p, chain, name.text, named_in(item).settings));
        if (!chain->steps[chain->count - 1].codec->is_checksum)
            return out_of_place(p, name.text);
    }
    return PINFEED_OK;
}

/* Replaces the shard's shape, in the layout, by that of its chunks, and adds their codecs. */
static pinfeed_status parse_shards(parser *p, pf_json settings) {
    pf_zarr_layout *layout = p->layout;
    uint64_t inner[PF_CHUNKED_MAX_RANK];
    size_t *count = &layout->shard.chunk_count;
    PF_TRY(parse_extent(p, settings, "chunk_shape", inner));
    for (size_t axis = 0; axis < layout->rank; axis++) {
        if (layout->chunk_shape[axis] % inner[axis] && layout->shape[axis])
            return malformed(p, "the shape of chunks that should divide a shard",
                             pf_json_get(settings, "chunk_shape"));
        layout->shard.lengths[axis] = pf_divide_up(layout->chunk_shape[axis], inner[axis]);
        layout->chunk_shape[axis] = inner[axis];
        if (!pf_multiply(*count, layout->shard.lengths[axis], count) ||
            *count > MOST_CHUNKS_PER_SHARD)
            return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                           "its shards have more chunks than the limit of %zu" REWRITE
                           "smaller shards",
                           MOST_CHUNKS_PER_SHARD);
    }
    layout->is_sharded = true;
    PF_TRY(parse_index(p, settings));
    memcpy(p->shape, layout->chunk_shape, sizeof p->shape);
    return add_codecs(p, pf_json_get(settings, "codecs"), true);
}

static pinfeed_status add_whole_shard(parser *p, pf_json settings) {
    pf_zarr_layout *layout = p->layout;
    if (!p->element.dtype || !has_only_moved(&layout->chain) || p->depth == MOST_SHARD_DEPTH)
        return out_of_place(p, pf_whole_shard_codec.name);
    struct pf_byte_step *step;
    PF_TRY(add_step(p, &layout->chain, pf_whole_shard_codec.name, &step));
    pf_zarr_layout *inner = layout->inner = calloc(1, sizeof *inner);
    if (!inner)
        return PF_NO_MEMORY(p->error);
    inner->rank = layout->rank;
    inner->shard.chunk_count = 1;
    memcpy(inner->shape, p->shape, sizeof p->shape);
    memcpy(inner->chunk_shape, p->shape, sizeof p->shape);
    parser within = *p;
    within.layout = inner;
    within.depth++;
    PF_TRY(parse_shards(&within, settings));
    layout->element.big_endian = inner->element.big_endian;
    layout->details[layout->chain.count - 1].shard =
        (pf_whole_shard){.format = inner->shard,
                         .rank = inner->rank,
                         .element_size = p->element.size,
                         .chunk_shape = inner->chunk_shape,
                         .chain = &inner->chain,
                         .fill = p->fill};
    step->details = &layout->details[layout->chain.count - 1];
    p->is_bytes = true;
    return PINFEED_OK;
}

static pinfeed_status lacks(const parser *p, const char *what, pf_json name) {
    return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                   "it needs the %s %s, which pinfeed lacks" REWRITE "zarr's defaults", what,
                   pf_json_text(name).text);
}

/* The specification demands this, since an extension may change what the chunks mean. */
static pinfeed_status refuse_extensions(const parser *p, pf_json metadata) {
    static const char *const known[] = {
        "zarr_format",          "node_type", "shape",      "data_type",       "chunk_grid",
        "fill_value",           "codecs",    "attributes", "dimension_names", "chunk_key_encoding",
        "storage_transformers", NULL};
    pf_json key, value = {0};
    if (pf_json_step(pf_json_get(metadata, "storage_transformers"), NULL, &value))
        return lacks(p, "storage transformer", named_in(value).name);
    while (pf_json_step(metadata, &key, &value))
        if (!is_one_of(pf_json_text(key).text, known) && !pf_json_is_nothing(value) &&
            !pf_json_is(pf_json_get(value, "must_understand"), "false"))
            return lacks(p, "extension", key);
    return PINFEED_OK;
}

static pinfeed_status parse_version_3(parser *p, pf_json metadata) {
    pf_zarr_layout *layout = p->layout;
    PF_TRY(refuse_extensions(p, metadata));
    named grid = named_in(pf_json_get(metadata, "chunk_grid"));
    if (!pf_json_is(grid.name, "regular"))
        return lacks(p, "chunk grid", grid.name);
    PF_TRY(parse_extent(p, grid.settings, "chunk_shape", layout->chunk_shape));
    named keys = named_in(pf_json_get(metadata, "chunk_key_encoding"));
    if (!(layout->has_prefix = pf_json_is(keys.name, "default")) && !pf_json_is(keys.name, "v2"))
        return lacks(p, "chunk key encoding", keys.name);
    PF_TRY(parse_separator(p, pf_json_get(keys.settings, "separator"),
                           layout->has_prefix ? '/' : '.'));
    pf_json codecs = pf_json_get(metadata, "codecs"), item = {0};
    named first = named_in(pf_json_step(codecs, NULL, &item) ? item : (pf_json){0});
    if (pf_json_is(first.name, pf_whole_shard_codec.name) && !pf_json_step(codecs, NULL, &item))
        return parse_shards(p, first.settings);
    memcpy(p->shape, layout->chunk_shape, sizeof p->shape);
    return add_codecs(p, codecs, true);
}

static pinfeed_status parse_shape(const parser *p, pf_json list) {
    pf_zarr_layout *layout = p->layout;
    if (!pf_json_sizes(list, layout->shape, PF_CHUNKED_MAX_RANK, &layout->rank))
        return layout->rank < PF_CHUNKED_MAX_RANK
                   ? malformed(p, "shape", list)
                   : PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED,
                             "it has more axes than the limit of %d", PF_CHUNKED_MAX_RANK);
    if (!layout->rank)
        return PF_FAIL(p->error, PINFEED_ERROR_UNSUPPORTED, "it is one value, with no rows");
    size_t bytes = layout->element.size;
    layout->shard.chunk_count = 1;
    for (size_t axis = 0; axis < layout->rank; axis++) {
        layout->shard.lengths[axis] = 1;
        if (!pf_multiply(bytes, PF_MAX(layout->shape[axis], 1), &bytes) || bytes > INT64_MAX)
            return malformed(p, "shape", list);
    }
    return PINFEED_OK;
}

pinfeed_status pf_zarr_parse_layout(pf_json metadata, pf_zarr_layout *layout,
                                    pinfeed_error *error) {
    parser p = {.layout = layout, .fill = layout->fill, .error = error};
    pf_json version = pf_json_get(metadata, "zarr_format");
    bool is_version_3 = pf_json_is(version, "3");
    if (!is_version_3 && !pf_json_is(version, "2"))
        return PF_FAIL(error, PINFEED_ERROR_UNSUPPORTED,
                       "its zarr_format is %s, and pinfeed reads only 2 and 3",
                       pf_json_text(version).text);
    PF_TRY(pf_zarr_parse_element(pf_json_get(metadata, is_version_3 ? "data_type" : "dtype"),
                                 &layout->element, error));
    p.element = layout->element;
    PF_TRY(parse_shape(&p, pf_json_get(metadata, "shape")));
    PF_TRY(is_version_3 ? parse_version_3(&p, metadata) : parse_version_2(&p, metadata));
    return layout->element.dtype ? pf_zarr_parse_fill(pf_json_get(metadata, "fill_value"),
                                                      &layout->element, layout->fill, error)
                                 : PINFEED_OK;
}

void pf_zarr_layout_end(pf_zarr_layout *layout) {
    if (layout->inner)
        pf_zarr_layout_end(layout->inner);
    free(layout->inner);
}
