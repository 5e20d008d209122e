#include "describe.h"

const char *transfer_name(pinfeed_transfer transfer) {
    switch (transfer) {
    case PINFEED_TRANSFER_STAGED: return "staged";
    case PINFEED_TRANSFER_ZERO_COPY: return "zero-copy";
    default: return "auto";
    }
}

static void write_if_known(json *out, const char *key, int32_t number) {
    if (number < 0)
        json_null(out, key);
    else
        json_int(out, key, number);
}

void write_locality(json *out, const pinfeed_locality *locality) {
    json_string(out, "cpus", locality->cpus);
    json_uint(out, "cpu_count", locality->cpu_count);
    write_if_known(out, "package", locality->package);
    write_if_known(out, "memory_node", locality->memory_node);
    json_string(out, "note", locality->note[0] ? locality->note : NULL);
}

void write_array(json *out, const char *name, pinfeed_dtype dtype, const int64_t *shape,
                 size_t ndim) {
    json_string(out, "name", name);
    json_string(out, "dtype", pinfeed_dtype_name(dtype));
    json_begin_array(out, "shape");
    for (size_t axis = 0; axis < ndim; axis++)
        json_int(out, NULL, shape[axis]);
    json_end_array(out);
}

void write_option(json *out, const pinfeed_option *option) {
    json_string(out, "name", option->name);
    json_string(out, "type", pinfeed_option_type_name(option->type));
    json_string(out, "scope", pinfeed_option_scope_name(option->scope));
    json_string(out, "help", option->help);
    json_string(out, "default_value", option->default_value);
    json_string(out, "choices", option->choices);
    json_string(out, "placeholder", option->placeholder);
    json_string(out, "topic", option->topic);
    json_bool(out, "required", option->required);
}
