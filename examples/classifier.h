/* A small classifier for Fashion-MNIST that lives on an OpenCL device, for the examples to train.
 * Any failure ends the program with a message. */
#ifndef EXAMPLES_CLASSIFIER_H
#define EXAMPLES_CLASSIFIER_H

#include <pinfeed/opencl.h>

#define FASHION_FOLDER "/usr/share/datasets/fashion-mnist"

enum { PIXELS = 28 * 28, CLASSES = 10, WEIGHTS = CLASSES * (PIXELS + 1), MAX_ROWS = 1000 };

typedef struct classifier {
    cl_command_queue queue;
    cl_program program;
    cl_kernel predict, differentiate, descend;
    cl_mem weights;  /* WEIGHTS floats */
    cl_mem gradient; /* a sum over samples for each weight, then the number of samples */
    cl_mem slopes;
    cl_mem tally;
} classifier;

void check(pinfeed_status status, const pinfeed_error *error);
void check_cl(cl_int code, const char *call);
#define CL(call) check_cl(call, #call)

/* A loader for the part "train" or "t10k", with the fields "image", "label" and "index". It adds
 * those and the normalisation to `options`. */
pinfeed_loader *fashion_loader(const char *folder, const char *part,
                               const pinfeed_loader_options *options);
/* NULL at the end of an epoch. */
pinfeed_batch *next_batch(pinfeed_loader *loader);

classifier classifier_create(const pinfeed_device *device);
void classifier_destroy(classifier *model);

/* These two only enqueue work. The first also releases the batch. */
void classifier_differentiate(classifier *model, pinfeed_batch *batch);
void classifier_descend(classifier *model, float rate);

/* Counts the wrong and the right answers over one epoch of the loader. */
void classifier_test(classifier *model, pinfeed_loader *loader, cl_uint tally[2]);

#endif
