/* Trains a classifier on Fashion-MNIST, on an OpenCL device, from pinfeed's batches.
 *
 * usage: train_fashion [FOLDER]
 *
 * FOLDER holds the four gzipped IDX files, as Debian's dataset-fashion-mnist installs them.
 * PINFEED_DEVICE picks the device. The status is 1 if the test accuracy ends below 80%. */
#include "classifier.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EPOCHS = 3 };

static pinfeed_device *open_device(void) {
    const char *wanted = getenv("PINFEED_DEVICE");
    pinfeed_device *device;
    pinfeed_error error;
    if (!wanted || strncmp(wanted, "opencl", strlen("opencl")) != 0)
        wanted = "opencl";
    check(pinfeed_device_open(wanted, &device, &error), &error);
    return device;
}

int main(int argc, char **argv) {
    const char *folder = argc > 1 ? argv[1] : FASHION_FOLDER;
    pinfeed_device *device = open_device();
    pinfeed_loader *train = fashion_loader(
        folder, "train",
        PINFEED_LOADER_OPTIONS(.opened_device = device, .batch_size = 200, .shuffle = true));
    pinfeed_loader *test = fashion_loader(
        folder, "t10k", PINFEED_LOADER_OPTIONS(.opened_device = device, .batch_size = 200));
    classifier model = classifier_create(device);
    printf("Training on %s\n", pinfeed_device_get_info(device)->name);

    double accuracy = 0;
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        for (pinfeed_batch *batch; (batch = next_batch(train));) {
            classifier_differentiate(&model, batch);
            classifier_descend(&model, 0.06f / (float)epoch);
        }
        cl_uint tally[2];
        classifier_test(&model, test, tally);
        accuracy = 100.0 * tally[1] / (tally[0] + tally[1]);
        printf("epoch %d: test accuracy %.1f%%\n", epoch, accuracy);
        fflush(stdout);
    }

    classifier_destroy(&model);
    pinfeed_loader_destroy(train);
    pinfeed_loader_destroy(test);
    pinfeed_device_release(device);
    return accuracy >= 80 ? EXIT_SUCCESS : EXIT_FAILURE;
}
