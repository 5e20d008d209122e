/* Softmax regression. Each class has a weight for each pixel, and then a bias. */
#define PIXELS 784
#define CLASSES 10
#define WEIGHTS (CLASSES * (PIXELS + 1))

/* For each row: counts it in `tally`, and gives the loss's slope for each class. A padding row,
 * whose index is -1, adds nothing to either. */
kernel void predict(global const float *images, global const uchar *labels,
                    global const long *indices, global const float *weights, global float *slopes,
                    global uint *tally) {
    size_t row = get_global_id(0);
    float scores[CLASSES];
    int best = 0;
    for (int kind = 0; kind < CLASSES; kind++) {
        global const float *own = weights + kind * (PIXELS + 1);
        float4 sum = 0;
        for (int i = 0; i < PIXELS / 4; i++)
            sum += vload4(i, images + row * PIXELS) * vload4(i, own);
        scores[kind] = sum.x + sum.y + sum.z + sum.w + own[PIXELS];
        best = scores[kind] > scores[best] ? kind : best;
    }

    float total = 0;
    for (int kind = 0; kind < CLASSES; kind++)
        total += exp(scores[kind] - scores[best]);
    bool real = indices[row] >= 0;
    for (int kind = 0; kind < CLASSES; kind++)
        slopes[row * CLASSES + kind] =
            real ? exp(scores[kind] - scores[best]) / total - (kind == labels[row]) : 0;
    if (real)
        atomic_inc(&tally[best == labels[row]]);
}

/* Sums each weight's slope over the rows. The entry after the weights counts the real rows. */
kernel void differentiate(global const float *images, global const long *indices,
                          global const float *slopes, uint rows, global float *gradient) {
    size_t weight = get_global_id(0);
    size_t kind = weight / (PIXELS + 1), pixel = weight % (PIXELS + 1);
    float sum = 0;
    for (size_t row = 0; row < rows; row++)
        if (weight == WEIGHTS)
            sum += indices[row] >= 0;
        else
            sum +=
                slopes[row * CLASSES + kind] * (pixel < PIXELS ? images[row * PIXELS + pixel] : 1);
    gradient[weight] = sum;
}

kernel void descend(global const float *gradient, float rate, global float *weights) {
    size_t weight = get_global_id(0);
    weights[weight] -= rate * gradient[weight] / gradient[WEIGHTS];
}
