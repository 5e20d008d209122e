#include "classifier.h"

#include "classifier_source.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A driver may still be compiling, and some crash if exit() takes their state away meanwhile. */
static _Noreturn void give_up(void) {
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

void check(pinfeed_status status, const pinfeed_error *error) {
    if (status < 0) {
        fprintf(stderr, "%s\n", error->message);
        give_up();
    }
}

void check_cl(cl_int code, const char *call) {
    if (code != CL_SUCCESS) {
        fprintf(stderr, "%s failed with OpenCL error %d\n", call, code);
        give_up();
    }
}

static bool fits_the_model(const pinfeed_loader *loader) {
    const pinfeed_tensor *images = pinfeed_loader_field(loader, 0);
    const pinfeed_tensor *labels = pinfeed_loader_field(loader, 1);
    size_t rows = images->shape[0];
    return rows <= MAX_ROWS && images->bytes == rows * PIXELS * sizeof(float) &&
           labels->bytes == rows;
}

pinfeed_loader *fashion_loader(const char *folder, const char *part,
                               const pinfeed_loader_options *options) {
    char images[4096], labels[4096];
    snprintf(images, sizeof images, "image=%s/%s-images-idx3-ubyte.gz", folder, part);
    snprintf(labels, sizeof labels, "label=%s/%s-labels-idx1-ubyte.gz", folder, part);
    pinfeed_source *source;
    pinfeed_error error;
    check(pinfeed_source_open_many((const char *[]){images, labels}, 2, NULL, &source, &error),
          &error);

    const float mean = 73, deviation = 90;
    pinfeed_loader_options complete = *options;
    complete.index_field = true;
    complete.transforms =
        PINFEED_TRANSFORM(.mean = &mean, .mean_count = 1, .std = &deviation, .std_count = 1);
    pinfeed_loader *loader;
    check(pinfeed_loader_create(source, &complete, &loader, &error), &error);
    pinfeed_source_release(source);
    if (!fits_the_model(loader)) {
        fprintf(stderr, "%s must hold images of 28 x 28 pixels, and labels of one byte\n", folder);
        give_up();
    }
    return loader;
}

pinfeed_batch *next_batch(pinfeed_loader *loader) {
    pinfeed_batch *batch;
    pinfeed_error error;
    pinfeed_status status = pinfeed_loader_next(loader, &batch, &error);
    check(status, &error);
    return status == PINFEED_OK ? batch : NULL;
}

static cl_kernel create_kernel(cl_program program, const char *name) {
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    check_cl(code, "clCreateKernel");
    return kernel;
}

static cl_mem create_zeros(cl_context context, size_t count) {
    static float zeros[MAX_ROWS * CLASSES + WEIGHTS];
    cl_int code;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                   count * sizeof *zeros, zeros, &code);
    check_cl(code, "clCreateBuffer");
    return buffer;
}

classifier classifier_create(const pinfeed_device *device) {
    cl_context context = pinfeed_opencl_context(device);
    cl_device_id id = pinfeed_opencl_device_id(device);
    const char *source = (const char *)classifier_source;
    classifier model;
    cl_int code;
    model.queue = clCreateCommandQueue(context, id, 0, &code);
    check_cl(code, "clCreateCommandQueue");
    model.program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check_cl(code, "clCreateProgramWithSource");
    CL(clBuildProgram(model.program, 1, &id, "", NULL, NULL));
    model.predict = create_kernel(model.program, "predict");
    model.differentiate = create_kernel(model.program, "differentiate");
    model.descend = create_kernel(model.program, "descend");
    model.weights = create_zeros(context, WEIGHTS);
    model.gradient = create_zeros(context, WEIGHTS + 1);
    model.slopes = create_zeros(context, (size_t)MAX_ROWS * CLASSES);
    model.tally = create_zeros(context, 2);
    return model;
}

void classifier_destroy(classifier *model) {
    CL(clFinish(model->queue));
    clReleaseMemObject(model->weights);
    clReleaseMemObject(model->gradient);
    clReleaseMemObject(model->slopes);
    clReleaseMemObject(model->tally);
    clReleaseKernel(model->predict);
    clReleaseKernel(model->differentiate);
    clReleaseKernel(model->descend);
    clReleaseProgram(model->program);
    clReleaseCommandQueue(model->queue);
}

static void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer) {
    CL(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

static void predict(classifier *model, const pinfeed_batch *batch, cl_event *done) {
    size_t rows = pinfeed_batch_get_info(batch)->rows;
    cl_event ready = pinfeed_opencl_event(batch);
    set_buffer(model->predict, 0, pinfeed_opencl_mem(batch, "image"));
    set_buffer(model->predict, 1, pinfeed_opencl_mem(batch, "label"));
    set_buffer(model->predict, 2, pinfeed_opencl_mem(batch, "index"));
    set_buffer(model->predict, 3, model->weights);
    set_buffer(model->predict, 4, model->slopes);
    set_buffer(model->predict, 5, model->tally);
    CL(clEnqueueNDRangeKernel(model->queue, model->predict, 1, NULL, &rows, NULL, 1, &ready, done));
}

/* The host does not wait: the loader reuses the buffers once the device has reached `done`. */
static void release_after(pinfeed_batch *batch, cl_event done) {
    pinfeed_error error;
    check(pinfeed_batch_release_after(batch, done, &error), &error);
    clReleaseEvent(done);
}

void classifier_differentiate(classifier *model, pinfeed_batch *batch) {
    cl_uint rows = pinfeed_batch_get_info(batch)->rows;
    size_t entries = WEIGHTS + 1;
    cl_event done;
    predict(model, batch, NULL);
    set_buffer(model->differentiate, 0, pinfeed_opencl_mem(batch, "image"));
    set_buffer(model->differentiate, 1, pinfeed_opencl_mem(batch, "index"));
    set_buffer(model->differentiate, 2, model->slopes);
    CL(clSetKernelArg(model->differentiate, 3, sizeof rows, &rows));
    set_buffer(model->differentiate, 4, model->gradient);
    CL(clEnqueueNDRangeKernel(model->queue, model->differentiate, 1, NULL, &entries, NULL, 0, NULL,
                              &done));
    release_after(batch, done);
}

void classifier_descend(classifier *model, float rate) {
    size_t weights = WEIGHTS;
    set_buffer(model->descend, 0, model->gradient);
    CL(clSetKernelArg(model->descend, 1, sizeof rate, &rate));
    set_buffer(model->descend, 2, model->weights);
    CL(clEnqueueNDRangeKernel(model->queue, model->descend, 1, NULL, &weights, NULL, 0, NULL,
                              NULL));
}

void classifier_test(classifier *model, pinfeed_loader *loader, cl_uint tally[2]) {
    size_t bytes = 2 * sizeof *tally;
    tally[0] = tally[1] = 0;
    CL(clEnqueueWriteBuffer(model->queue, model->tally, CL_TRUE, 0, bytes, tally, 0, NULL, NULL));
    for (pinfeed_batch *batch; (batch = next_batch(loader));) {
        cl_event done;
        predict(model, batch, &done);
        release_after(batch, done);
    }
    CL(clEnqueueReadBuffer(model->queue, model->tally, CL_TRUE, 0, bytes, tally, 0, NULL, NULL));
}
