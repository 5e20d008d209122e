/* Trains the classifier on several ranks, which add up their gradients at each step.
 *
 * usage: mpirun -n 2 mpi_train [FOLDER [WEIGHTS]]
 *
 * The global batch is the same for any number of ranks that divides it, and so, up to rounding, is
 * the model. WEIGHTS is a file to save that in, as float32. */
#include "classifier.h"

#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum { GLOBAL_BATCH = 256, EPOCHS = 2 };

/* The sums and the sample count travel together, so that the average leaves padding rows out. */
static void add_up_gradients(classifier *model) {
    static float sums[WEIGHTS + 1];
    CL(clEnqueueReadBuffer(model->queue, model->gradient, CL_TRUE, 0, sizeof sums, sums, 0, NULL,
                           NULL));
    MPI_Allreduce(MPI_IN_PLACE, sums, WEIGHTS + 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    CL(clEnqueueWriteBuffer(model->queue, model->gradient, CL_TRUE, 0, sizeof sums, sums, 0, NULL,
                            NULL));
}

static bool save_weights(classifier *model, const char *path) {
    static float weights[WEIGHTS];
    CL(clEnqueueReadBuffer(model->queue, model->weights, CL_TRUE, 0, sizeof weights, weights, 0,
                           NULL, NULL));
    FILE *file = fopen(path, "wb");
    bool written = file && fwrite(weights, sizeof weights, 1, file) == 1;
    if (file && fclose(file) == 0 && written)
        return true;
    perror(path);
    return false;
}

static bool run(const pinfeed_ranks *ranks, const char *folder, const char *weights_path) {
    pinfeed_loader_options options =
        *PINFEED_LOADER_OPTIONS(.device = "opencl", .ranks = ranks,
                                .batch_size = GLOBAL_BATCH / ranks->world_size,
                                .last_batch = PINFEED_LAST_BATCH_PAD, .shuffle = true);
    pinfeed_loader *train = fashion_loader(folder, "train", &options);
    pinfeed_error error;
    check(pinfeed_loader_start(train, &error), &error); /* the local rank picks the device */

    options.device = NULL;
    options.opened_device = pinfeed_loader_get_info(train)->device;
    options.shuffle = false;
    pinfeed_loader *test = fashion_loader(folder, "t10k", &options);
    classifier model = classifier_create(options.opened_device);

    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        for (pinfeed_batch *batch; (batch = next_batch(train));) {
            classifier_differentiate(&model, batch);
            add_up_gradients(&model);
            classifier_descend(&model, 0.02f);
        }
        cl_uint tally[2];
        classifier_test(&model, test, tally);
        MPI_Allreduce(MPI_IN_PLACE, tally, 2, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD);
        if (ranks->rank == 0)
            printf("epoch %d: test accuracy %.1f%% on %u samples\n", epoch,
                   100.0 * tally[1] / (tally[0] + tally[1]), tally[0] + tally[1]);
    }

    bool saved = ranks->rank != 0 || !weights_path || save_weights(&model, weights_path);
    classifier_destroy(&model);
    pinfeed_loader_destroy(train);
    pinfeed_loader_destroy(test);
    return saved;
}

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    pinfeed_ranks ranks = {.struct_size = sizeof ranks};
    pinfeed_error error;
    check(pinfeed_ranks_from_launcher(&ranks, &error), &error);

    bool succeeded = GLOBAL_BATCH % ranks.world_size == 0;
    if (succeeded)
        succeeded = run(&ranks, argc > 1 ? argv[1] : FASHION_FOLDER, argc > 2 ? argv[2] : NULL);
    else if (ranks.rank == 0)
        fprintf(stderr, "the number of ranks must divide %d\n", GLOBAL_BATCH);
    MPI_Finalize();
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
