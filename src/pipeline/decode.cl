/* The two entry points that decode a batch's packets, before its first pass. */

/* The codec defines these. `scratch` has PART_SCRATCH values, each GROUP_SIZE from the last. */
void unpack_part(global const void *packet, uint part, local short *scratch, global uchar *work);
void unpack_pixel(global const void *packet, global const uchar *work, uint x, uint y,
                  uchar rgb[3]);

/* A work-item for each part. */
kernel void pinfeed_unpack_parts(global const uchar *input, global uchar *work, uint rows,
                                 settings given) {
    local short scratch[PART_SCRATCH * GROUP_SIZE];
    settings s = given;
    for (uint row = get_group_id(1); row < rows; row += get_num_groups(1)) {
        global const record *r = record_of(input, &s, row);
        for (uint part = get_global_id(0); part < r->packet_parts; part += get_global_size(0))
            unpack_part((global const uchar *)r + r->pixels, part, scratch + get_local_id(0),
                        work_part(work, &s, row, 0));
    }
}

/* A work-item for each pixel. */
kernel void pinfeed_unpack_pixels(global const uchar *input, global uchar *work, uint rows,
                                  settings given) {
    settings s = given;
    for (uint row = get_group_id(1); row < rows; row += get_num_groups(1)) {
        global const record *r = record_of(input, &s, row);
        uint width = passes_of(r)->input.width;
        uint pixels = r->packet_parts ? width * passes_of(r)->input.height : 0;
        global uchar *out = work_part(work, &s, row, 1);
        for (uint i = get_global_id(0); i < pixels; i += get_global_size(0)) {
            uchar rgb[3];
            unpack_pixel((global const uchar *)r + r->pixels, work_part(work, &s, row, 0),
                         i % width, i / width, rgb);
            for (uint channel = 0; channel < 3; channel++)
                out[3 * i + channel] = rgb[channel];
        }
    }
}
