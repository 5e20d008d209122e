#include "loader_options.h"

/* The library calls this inside start() and next(), which run without the GIL. */
static void collect_notice(void *notices, pinfeed_notice kind, const char *message) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (!PyErr_Occurred()) {
        PyObject *notice = Py_BuildValue("iy", (int)kind, message);
        if (!notice || PyList_Append(notices, notice) < 0)
            PyErr_Clear();
        Py_XDECREF(notice);
    }
    PyGILState_Release(state);
}

/* Arrays arrive as bytes, which cannot move, or as None. */
static bool read_transform(PyObject *tuple, pinfeed_transform *transform) {
    const char *dtype, *mean, *std;
    Py_ssize_t name_bytes, mean_bytes, std_bytes;
    int layout, swap_rb, log1p;
    *transform = (pinfeed_transform){.struct_size = sizeof *transform};
    if (!PyArg_ParseTuple(tuple, "z#zz#z#iIffpp", &transform->field, &name_bytes, &dtype, &mean,
                          &mean_bytes, &std, &std_bytes, &layout, &transform->pad_divisor,
                          &transform->pad_value, &transform->normalize_total, &swap_rb, &log1p))
        return false;
    transform->dtype = pinfeed_dtype_from_name(dtype);
    transform->mean = (const void *)mean;
    transform->mean_count = (size_t)mean_bytes / sizeof(float);
    transform->std = (const void *)std;
    transform->std_count = (size_t)std_bytes / sizeof(float);
    transform->layout = (pinfeed_layout)layout;
    transform->swap_rb = swap_rb;
    transform->log1p = log1p;
    return true;
}

static bool read_sampler(PyObject *tuple, pinfeed_sampler *sampler) {
    const char *indices, *weights;
    Py_ssize_t index_bytes, weight_bytes;
    unsigned long long split_seed, draws, block_size;
    int split;
    if (!PyArg_ParseTuple(tuple, "idKz#z#zKK", &split, &sampler->validation_fraction, &split_seed,
                          &indices, &index_bytes, &weights, &weight_bytes, &sampler->balance,
                          &draws, &block_size))
        return false;
    sampler->split = (pinfeed_split)split;
    sampler->split_seed = split_seed;
    sampler->indices = (const void *)indices;
    sampler->index_count = (size_t)index_bytes / sizeof(int64_t);
    sampler->weights = (const void *)weights;
    sampler->weight_count = (size_t)weight_bytes / sizeof(double);
    sampler->draws = draws;
    sampler->block_size = block_size;
    return true;
}

static bool read_device(PyObject *device, pinfeed_loader_options *options) {
    if (!Py_IS_TYPE(device, &pf_device_type))
        return PyArg_Parse(device, "z", &options->device);
    options->opened_device = ((pf_py_device *)device)->handle;
    return !pf_refuse_inherited((pf_object *)device);
}

static pinfeed_loader *create(pinfeed_source *source, pinfeed_loader_options *options,
                              PyObject *transform_tuples) {
    size_t count = transform_tuples ? (size_t)PyTuple_GET_SIZE(transform_tuples) : 0;
    pinfeed_transform *transforms = PyMem_Calloc(count, sizeof *transforms);
    if (!transforms) {
        PyErr_NoMemory();
        return NULL;
    }
    bool valid = true;
    for (size_t i = 0; valid && i < count; i++)
        valid = read_transform(PyTuple_GET_ITEM(transform_tuples, (Py_ssize_t)i), &transforms[i]);
    pinfeed_loader *loader = NULL;
    if (valid) {
        options->transforms = count ? transforms : NULL;
        options->transform_count = count;
        pinfeed_error error;
        pinfeed_status status;
        PF_WITHOUT_GIL(status = pinfeed_loader_create(source, options, &loader, &error));
        if (status != PINFEED_OK)
            pf_raise(&error);
    }
    PyMem_Free(transforms);
    return loader;
}

pinfeed_loader *pf_create_loader(pinfeed_source *source, PyObject *notices, PyObject *names) {
    static char *keywords[] = {
        "batch_size", "seed",       "last_batch",   "shuffle",           "index_field",
        "trace",      "sampler",    "ranks",        "transforms",        "device",
        "transfer",   "pin_memory", "non_blocking", "device_transforms", "device_timeout_ms",
        "workers",    "prefetch",   "bind",         "topology",          "memory_budget",
        NULL};
    pinfeed_loader_options options = {
        .struct_size = sizeof options, .on_notice = collect_notice, .notice_user = notices};
    pinfeed_sampler sampler = {.struct_size = sizeof sampler};
    pinfeed_ranks ranks = {.struct_size = sizeof ranks};
    PyObject *sampler_tuple = Py_None, *rank_tuple = Py_None, *transforms = NULL, *device = Py_None;
    unsigned long long seed = 0, budget = 0;
    int last_batch = 0, shuffle = 0, index_field = 0, trace = 0, transfer = 0, pin_memory = 0;
    int non_blocking = 0, device_transforms = 0, bind = 0;
    Py_ssize_t topology_bytes;

    PyObject *no_arguments = PyTuple_New(0);
    bool parsed =
        no_arguments &&
        PyArg_ParseTupleAndKeywords(
            no_arguments, names, "|IKipppOOO!OiiiiIiIiz#K", keywords, &options.batch_size, &seed,
            &last_batch, &shuffle, &index_field, &trace, &sampler_tuple, &rank_tuple, &PyTuple_Type,
            &transforms, &device, &transfer, &pin_memory, &non_blocking, &device_transforms,
            &options.device_timeout_ms, &options.workers, &options.prefetch, &bind,
            &options.topology, &topology_bytes, &budget);
    Py_XDECREF(no_arguments);
    if (!parsed || !read_device(device, &options))
        return NULL;
    if (sampler_tuple != Py_None) {
        if (!read_sampler(sampler_tuple, &sampler))
            return NULL;
        options.sampler = &sampler;
    }
    if (rank_tuple != Py_None) {
        if (!PyArg_ParseTuple(rank_tuple, "IIII", &ranks.rank, &ranks.world_size, &ranks.local_rank,
                              &ranks.local_size))
            return NULL;
        options.ranks = &ranks;
    }
    options.seed = seed;
    options.last_batch = (pinfeed_last_batch)last_batch;
    options.shuffle = shuffle;
    options.index_field = index_field;
    options.trace = trace;
    options.transfer = (pinfeed_transfer)transfer;
    options.pin_memory = (pinfeed_switch)pin_memory;
    options.non_blocking = (pinfeed_switch)non_blocking;
    options.device_transforms = (pinfeed_switch)device_transforms;
    options.bind = (pinfeed_switch)bind;
    options.memory_budget = budget;
    return create(source, &options, transforms);
}
