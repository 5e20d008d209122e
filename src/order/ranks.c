/* A process's rank, from the environment that its launcher set. */
#include "base/error.h"
#include "base/sized.h"
#include "base/util.h"

#include <pinfeed/loader.h>

#include <stdlib.h>
#include <string.h>

typedef struct launcher {
    const char *rank;
    const char *world_size;
    const char *local_rank;
    const char *local_size;
} launcher;

/* Innermost first: torchrun and mpirun are often started by Slurm. */
static const launcher launchers[] = {
    {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    /* HPE's PALS gives the world size only through PMI, so job scripts often set it themselves. */
    {"PALS_RANKID", "PMI_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"PALS_RANKID", "WORLD_SIZE", "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID", "SLURM_NTASKS_PER_NODE"},
};

/* An unset variable leaves the number as it is. */
static pinfeed_status read_variable(const char *name, uint32_t *number, pinfeed_error *error) {
    const char *text = getenv(name);
    if (!text)
        return PINFEED_OK;
    char *end;
    long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < 0 || value > INT32_MAX)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s is \"%s\", not a whole number; correct it, or give the rank yourself",
                       name, text);
    *number = (uint32_t)value;
    return PINFEED_OK;
}

/* This node's entry in a list such as "2(x3),1"; 0 if there is none. */
static uint32_t slurm_tasks_on_node(void) {
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    uint32_t node = 0;
    if (!list)
        list = getenv("SLURM_TASKS_PER_NODE");
    if (read_variable("SLURM_NODEID", &node, NULL) != PINFEED_OK)
        return 0;
    while (list) {
        char *end;
        unsigned long tasks = strtoul(list, &end, 10);
        unsigned long nodes = strncmp(end, "(x", 2) == 0 ? strtoul(end + 2, &end, 10) : 1;
        if (node < nodes)
            return tasks > INT32_MAX ? 0 : (uint32_t)tasks;
        node -= (uint32_t)nodes;
        list = strchr(end, ',');
        list = list ? list + 1 : NULL;
    }
    return 0;
}

/* A batch script or an interactive shell has a task count too, though it runs only once. Slurm
 * gives those no step number, or one of the last 16, which it may print as negative. */
static bool is_outside_slurm_step(void) {
    const char *step = getenv("SLURM_STEP_ID");
    if (step || (step = getenv("SLURM_STEPID")))
        return (uint32_t)strtoll(step, NULL, 10) > UINT32_MAX - 16;
    const char *environment = getenv("ENVIRONMENT");
    return environment && strcmp(environment, "BATCH") == 0;
}

static bool is_slurm(const launcher *names) {
    return strcmp(names->rank, "SLURM_PROCID") == 0;
}

static pinfeed_status read_launcher(const launcher *names, pinfeed_ranks *ranks,
                                    pinfeed_error *error) {
    PF_TRY(read_variable(names->rank, &ranks->rank, error));
    PF_TRY(read_variable(names->world_size, &ranks->world_size, error));
    if (ranks->rank >= ranks->world_size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT, "%s is %u, but it must be below %s, %u",
                       names->rank, ranks->rank, names->world_size, ranks->world_size);
    /* srun sets PMI's rank variables without MPICH's local ones. */
    const char *local_rank = getenv(names->local_rank) ? names->local_rank : "SLURM_LOCALID";
    PF_TRY(read_variable(local_rank, &ranks->local_rank, error));
    ranks->local_size = strcmp(local_rank, "SLURM_LOCALID") == 0 ? slurm_tasks_on_node() : 0;
    if (!ranks->local_size)
        PF_TRY(read_variable(names->local_size, &ranks->local_size, error));
    ranks->local_size = PF_MAX(PF_MIN(ranks->local_size, ranks->world_size), ranks->local_rank + 1);
    return PINFEED_OK;
}

/* Lightning's own launcher numbers the nodes and each one's processes, but does not say how many a
 * node has. Without that, only the first node's ranks are known. */
static pinfeed_status read_lightning(pinfeed_ranks *ranks, pinfeed_error *error) {
    static const launcher names = {"LOCAL_RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"};
    uint32_t node = 0;
    PF_TRY(read_variable("NODE_RANK", &node, error));
    if (node && !getenv(names.local_size))
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "NODE_RANK is %u, but neither RANK nor LOCAL_WORLD_SIZE is set; set one, or "
                       "give the rank yourself",
                       node);
    PF_TRY(read_launcher(&names, ranks, error));
    uint64_t rank = (uint64_t)node * ranks->local_size + ranks->local_rank;
    if (rank >= ranks->world_size)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "NODE_RANK is %u, too large for nodes of %u ranks and a WORLD_SIZE of %u",
                       node, ranks->local_size, ranks->world_size);
    ranks->rank = (uint32_t)rank;
    return PINFEED_OK;
}

/* A job that is larger than the one found would give several of its processes the same rank.
 * Slurm's task count says nothing, since a whole allocation has it. */
static pinfeed_status find_larger_job(pinfeed_ranks *ranks, pinfeed_error *error) {
    for (const launcher *names = launchers; !is_slurm(names) && !getenv(names->rank); names++) {
        uint32_t size = 0;
        PF_TRY(read_variable(names->world_size, &size, error));
        if (size <= ranks->world_size)
            continue;
        if (names == launchers && getenv("LOCAL_RANK") && getenv("NODE_RANK"))
            return read_lightning(ranks, error);
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s is %u, but no launcher gives this process a rank in such a job; set %s, "
                       "or give the rank yourself",
                       names->world_size, size, names->rank);
    }
    return PINFEED_OK;
}

pinfeed_status pinfeed_ranks_from_launcher(pinfeed_ranks *ranks, pinfeed_error *error) {
    pinfeed_ranks found = {.world_size = 1, .local_size = 1};
    const launcher *incomplete = NULL;
    for (size_t i = 0; i < PF_COUNT(launchers); i++) {
        const launcher *names = &launchers[i];
        if (!getenv(names->rank) || (is_slurm(names) && is_outside_slurm_step()))
            continue;
        incomplete = getenv(names->world_size) ? NULL : names;
        if (!incomplete) {
            PF_TRY(read_launcher(names, &found, error));
            break;
        }
    }
    if (incomplete)
        return PF_FAIL(error, PINFEED_ERROR_ARGUMENT,
                       "%s is set but %s is not; set both, or give the rank yourself",
                       incomplete->rank, incomplete->world_size);
    PF_TRY(find_larger_job(&found, error));
    return pf_sized_export(ranks, &found, sizeof found, "pinfeed_ranks", error);
}
