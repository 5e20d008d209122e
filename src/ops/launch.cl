/* The two entry points. One launch runs the same-numbered pass of every row of a group. A
 * work-group stays within a row, so all its items take the same branch. */

pass open_pass(global const record *r, global uchar *work, const settings *s, uint row) {
    global const listed_pass *listed = passes_of(r) + s->number;
    pass p;
    p.pixels = s->number || r->packet_parts ? work_part(work, s, row, (s->number + 1) % 2)
                                            : (global const uchar *)r + r->pixels;
    p.parameters = (global const uchar *)r + r->parameters + listed->parameters;
    p.summary = (global const summary *)work_part(work, s, row, 2);
    p.input = listed->input;
    p.output = listed->output;
    p.phase = listed->phase;
    return p;
}

#define NUMBER(name) KERNEL_##name,
enum { KERNEL_copy, PF_EACH_KERNEL(NUMBER) };

int4 compute(uint kernel_number, const pass *p, int x, int y) {
#define CASE(name)                                                                                 \
    case KERNEL_##name: return name(p, x, y);
    switch (kernel_number) {
        PF_EACH_KERNEL(CASE)
    default: return pixel_at(p, x, y);
    }
}

void store(global uchar *out, const form *image, uint index, int4 pixel) {
    int values[4] = {pixel.x, pixel.y, pixel.z, pixel.w};
    for (int channel = 0; channel < 4; channel++)
        if (channel < image->channels && image->value_bytes == 2)
            ((global ushort *)out)[index * image->channels + channel] = values[channel];
        else if (channel < image->channels)
            out[index * image->channels + channel] = values[channel];
}

/* A work-item for each pixel. A row's last pass writes the input of the field's plan. */
kernel void pinfeed_pass(global const uchar *input, global uchar *work, uint rows, settings given) {
    settings s = given;
    for (uint row = get_group_id(1); row < rows; row += get_num_groups(1)) {
        global const record *r = record_of(input, &s, row);
        if (s.number >= r->pass_count)
            continue;
        pass p = open_pass(r, work, &s, row);
        uint kernel_number = passes_of(r)[s.number].kernel_number;
        bool is_last = s.number + 1 == r->pass_count;
        ulong result = s.result_offset + (s.first_row + row) * s.result_stride;
        if (is_last && s.result_offset && get_global_id(0) == 0) {
            row_extent extent = {result, p.output.height, p.output.width};
            ((global row_extent *)work)[s.first_row + row] = extent;
        }
        global uchar *out = is_last ? work + result : work_part(work, &s, row, s.number % 2);
        uint width = p.output.width, pixels = width * p.output.height;
        for (uint i = get_global_id(0); i < pixels; i += get_global_size(0))
            store(out, &p.output, i, compute(kernel_number, &p, i % width, i / width));
    }
}

/* The fifth histogram is of the grey. */
void count_levels(const pass *p, local uint *counts) {
    uint width = p->input.width, pixels = width * p->input.height;
    for (uint i = get_local_id(0); i < pixels; i += GROUP_SIZE) {
        int4 pixel = pixel_at(p, i % width, i / width);
        int values[4] = {pixel.x, pixel.y, pixel.z, pixel.w};
        for (int channel = 0; channel < 4; channel++)
            if (channel < p->input.channels)
                atomic_inc(&counts[channel * LEVELS + values[channel]]);
        atomic_inc(&counts[4 * LEVELS + grey_of(p, pixel)]);
    }
}

void sum_levels(local const uint *counts, uint histogram, global summary *made) {
    uint below = 0, lowest = 0, highest = 0;
    ulong total = 0;
    for (uint level = 0; level < LEVELS; level++) {
        uint count = counts[histogram * LEVELS + level];
        if (histogram < 4)
            made->below[histogram][level] = below;
        lowest = below ? lowest : level;
        highest = count ? level : highest;
        below += count;
        total += (ulong)count * level;
    }
    if (histogram < 4) {
        made->lowest[histogram] = lowest;
        made->highest[histogram] = highest;
    } else {
        made->mean_grey = (total << MEAN_BITS) / max(below, 1u);
    }
}

/* A work-group for each row. No barrier is under a condition, which some compilers mishandle. */
kernel void pinfeed_summarise(global const uchar *input, global uchar *work, uint rows,
                              settings given) {
    local uint counts[5 * LEVELS];
    settings s = given;
    for (uint row = get_group_id(1); row < rows; row += get_num_groups(1)) {
        global const record *r = record_of(input, &s, row);
        bool wanted = s.number < r->pass_count && passes_of(r)[s.number].summarises;
        for (uint i = get_local_id(0); i < 5 * LEVELS; i += GROUP_SIZE)
            counts[i] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (wanted) {
            pass p = open_pass(r, work, &s, row);
            count_levels(&p, counts);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_local_id(0); wanted && i < 5; i += GROUP_SIZE)
            sum_levels(counts, i, (global summary *)work_part(work, &s, row, 2));
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
