#include "job.h"

#include "base/random.h"
#include "support/mock_table.h"

bool job_add(job *self, char *word) {
    require(self->input_count < JOB_MOST_WORDS && self->option_count < JOB_MOST_WORDS);
    if (strncmp(word, "--", 2) != 0) {
        self->inputs[self->input_count++] = word;
        return true;
    }
    char *equals = strchr(word, '=');
    if (!equals)
        return false;
    *equals = '\0';
    self->names[self->option_count] = word + 2;
    self->values[self->option_count++] = equals + 1;
    return true;
}

pinfeed_status job_settings(const job *self, pinfeed_settings **out, pinfeed_error *problem) {
    pinfeed_status status = pinfeed_settings_create(out, problem);
    for (size_t i = 0; i < self->option_count && status == PINFEED_OK; i++)
        status = pinfeed_settings_set(*out, self->names[i], self->values[i], problem);
    return status;
}

static pinfeed_status read_table(void *user, const pinfeed_table_file *file, pinfeed_table *table,
                                 pinfeed_error *problem) {
    (void)user, (void)file, (void)problem;
    static mock_table mock = {3, .group_bytes = 3 << 20};
    *table = mock_describe(&mock, 2);
    return PINFEED_OK;
}

void use_mock_tables(void) {
    pinfeed_table_reader_register(read_table, NULL);
}

pinfeed_status hash_batch(const pinfeed_batch *batch, uint64_t *hash, pinfeed_error *problem) {
    static char bytes[1 << 20];
    const pinfeed_batch_info *info = pinfeed_batch_get_info(batch);
    *hash = pf_hash_bytes(*hash, info->indices, info->rows * sizeof *info->indices);
    *hash = pf_hash_bytes(*hash, info->padding, info->rows);
    pinfeed_status status = PINFEED_OK;
    for (size_t i = 0; status == PINFEED_OK && i < info->field_count; i++) {
        const pinfeed_tensor *tensor = pinfeed_batch_field(batch, i);
        *hash = pf_hash_text(*hash, tensor->name);
        status = pinfeed_batch_read(batch, tensor->name, bytes, sizeof bytes, problem);
        *hash = pf_hash_bytes(*hash, bytes, status == PINFEED_OK ? tensor->bytes : 0);
    }
    return status;
}
