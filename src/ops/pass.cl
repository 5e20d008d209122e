/* What the kernels of ops are written against. NAME.cl defines
 *
 *     int4 NAME(const pass *p, int x, int y)
 *
 * which gives one pixel of the pass's output, a channel in each lane, within the output's range. */

/* pass.h's pf_pass_image and pf_pass. */
typedef struct form {
    int width, height;
    ushort channels;
    ushort value_bytes;
} form;

typedef struct listed_pass {
    ushort kernel_number;
    uchar phase;
    uchar summarises;
    uint parameters;
    form input, output;
} listed_pass;

#define LEVELS 256
#define MEAN_BITS 14

/* Of the input of a pass that summarises. */
typedef struct summary {
    uint below[4][LEVELS]; /* for each channel, how many values are less than each level */
    uint lowest[4], highest[4];
    int mean_grey; /* with MEAN_BITS of fraction */
} summary;

typedef struct pass {
    global const uchar *pixels;
    global const void *parameters;
    global const summary *summary;
    form input, output;
    int phase;
} pass;

/* (x, y) is inside the input. Lanes past its channels are zero. */
int4 pixel_at(const pass *p, int x, int y) {
    int channels = p->input.channels;
    uint at = ((uint)y * p->input.width + x) * channels;
    if (p->input.value_bytes == 2) {
        global const ushort *in = (global const ushort *)p->pixels + at;
        return (int4)(in[0], channels > 1 ? in[1] : 0, channels > 2 ? in[2] : 0,
                      channels > 3 ? in[3] : 0);
    }
    global const uchar *in = p->pixels + at;
    return (int4)(in[0], channels > 1 ? in[1] : 0, channels > 2 ? in[2] : 0,
                  channels > 3 ? in[3] : 0);
}

bool is_inside(const pass *p, long x, long y) {
    return x >= 0 && y >= 0 && x < p->input.width && y < p->input.height;
}

/* Oclgrind misreads clamp()'s bounds if they are scalars. */
int4 saturated(int4 pixel) {
    return clamp(pixel, (int4)0, (int4)255);
}

int grey_of(const pass *p, int4 pixel) {
    return p->input.channels == 1 ? pixel.x
                                  : (pixel.x * 19595 + pixel.y * 38470 + pixel.z * 7471) >> 16;
}
