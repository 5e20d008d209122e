/* Decoding a packet on a device: the two functions that pipeline/decode.cl describes.
 *
 * A work-item takes a run. The items of a group read one block each, however many symbols that
 * takes, and then transform their blocks in step. Every loop is bounded by the packet's sizes, and
 * every address by those and by the coded bytes' end, so the coded bytes may be anything. */

#define PART_SCRATCH PF_JPEG_COEFFICIENTS

constant uchar zigzag[PF_JPEG_COEFFICIENTS] = PF_JPEG_ZIGZAG;

/* The next bits are at the top of `bits`. Whole words are loaded, so that a GPU needs few loads. */
typedef struct reader {
    global const uint *words;
    uint next, last;
    ulong bits;
    uint count;
} reader;

void refill(reader *in) {
    if (in->count > 32)
        return;
    uint word = in->words[min(in->next++, in->last)];
    word = rotate(word & 0x00ff00ffu, 24u) | rotate(word & 0xff00ff00u, 8u);
    in->bits |= (ulong)word << (32 - in->count);
    in->count += 32;
}

/* Up to 31 of them, after a refill. */
uint take_bits(reader *in, uint count) {
    uint value = (uint)(in->bits >> 33) >> (31 - count);
    in->bits <<= count;
    in->count -= count;
    return value;
}

/* Counting the limits that the bits have passed takes no branch. Bits that are no code give 0,
 * which ends a block. */
uint read_meaning(reader *in, global const pf_jpeg_code *code) {
    refill(in);
    short16 passed = (ushort16)(in->bits >> 48) >= vload16(0, code->limits);
    short8 eight = passed.lo + passed.hi;
    short4 four = eight.lo + eight.hi;
    uint length = 1 - (four.x + four.y + four.z + four.w);
    if (length > PF_JPEG_LONGEST_CODE)
        return 0;
    return code->symbols[(take_bits(in, length) + code->offsets[length - 1]) & 0xff];
}

int read_value(reader *in, uint size) {
    int value = take_bits(in, size);
    return 2 * value < 1 << size ? value + 1 - (1 << size) : value;
}

/* `block` holds zeros, and each of its values is GROUP_SIZE from the last. */
void read_block(reader *in, global const pf_jpeg_code *codes, short *dc, local short *block) {
    *dc += read_value(in, read_meaning(in, &codes[0]) & 15);
    block[0] = *dc;
    for (uint number = 1; number < PF_JPEG_COEFFICIENTS; number++) {
        uint meaning = read_meaning(in, &codes[1]);
        if (!(meaning & 15) && meaning != 0xf0)
            break;
        number += meaning >> 4;
        int value = read_value(in, meaning & 15);
        if (number < PF_JPEG_COEFFICIENTS)
            block[zigzag[number] * GROUP_SIZE] = value;
    }
}

void transform_block(local short *block, global const ushort *quantisers, uint side,
                     global uchar *out, uint stride) {
    uint in[8];
    int line[8];
    for (uint x = 0; x < (side > 1 ? 8 : 1); x++) {
        for (uint y = 0; y < 8; y++)
            in[y] = (uint)block[pf_jpeg_place(y, x) * GROUP_SIZE] * quantisers[pf_jpeg_place(y, x)];
        pf_jpeg_idct_line(in, side, PF_JPEG_COLUMN_SHIFT, line);
        for (uint y = 0; y < 8; y++)
            if (y < side)
                block[pf_jpeg_place(y, x) * GROUP_SIZE] = line[y];
    }
    for (uint y = 0; y < side; y++) {
        for (uint x = 0; x < 8; x++)
            in[x] = block[pf_jpeg_place(y, x) * GROUP_SIZE];
        pf_jpeg_idct_line(in, side, PF_JPEG_ROW_SHIFT, line);
        for (uint x = 0; x < 8; x++)
            if (x < side)
                out[y * stride + x] = pf_jpeg_level(line[x] + 128);
    }
}

/* The MCU's place counts from the corner of the planes. */
void decode_mcu(global const pf_jpeg_packet *packet, reader *in, short dc[3], uint x, uint y,
                local short *block, global uchar *planes) {
    global const pf_jpeg_coding *coding = &packet->coding;
    uint across = coding->luma_across, luma_blocks = across * coding->luma_down;
    for (uint i = 0; i < luma_blocks + coding->components - 1; i++) {
        uint component = i < luma_blocks ? 0 : i - luma_blocks + 1;
        for (uint at = 0; at < PF_JPEG_COEFFICIENTS; at++)
            block[at * GROUP_SIZE] = 0;
        read_block(in, &coding->codes[component ? PF_JPEG_CHROMA_DC : PF_JPEG_LUMA_DC],
                   &dc[component], block);
        if (x >= packet->mcus.width || y >= packet->mcus.height)
            continue;
        global const pf_jpeg_plane *plane = &packet->planes[component];
        uint left = component ? x : x * across + i % across;
        uint top = component ? y : y * coding->luma_down + i / across;
        transform_block(block, coding->quantisers[component], plane->block_side,
                        planes + plane->offset + (top * plane->stride + left) * plane->block_side,
                        plane->stride);
    }
}

void unpack_part(global const void *bytes, uint part, local short *scratch, global uchar *work) {
    global const pf_jpeg_packet *packet = bytes;
    global const pf_jpeg_run *run = (global const pf_jpeg_run *)(packet + 1) + part;
    reader in = {bytes, run->offset / 4, packet->coded_end / 4, 0, 0};
    refill(&in);
    take_bits(&in, run->offset % 4 * 8 + run->skipped_bits);
    short dc[3] = {run->dc[0], run->dc[1], run->dc[2]};
    uint across = packet->coding.mcus_across, interval = packet->coding.restart_interval;
    for (uint mcu = run->first_mcu; mcu < run->first_mcu + run->mcu_count; mcu++) {
        if (interval && mcu % interval == 0) {
            take_bits(&in, in.count % 8);
            dc[0] = dc[1] = dc[2] = 0;
        }
        decode_mcu(packet, &in, dc, mcu % across - packet->mcus.x, mcu / across - packet->mcus.y,
                   scratch, work);
    }
}

/* `x` and `y` count the component's samples from the image's corner. */
int sample_at(global const pf_jpeg_packet *packet, global const uchar *planes, uint component,
              uint x, uint y) {
    global const pf_jpeg_plane *plane = &packet->planes[component];
    x -= packet->mcus.x * plane->block_side * (component ? 1 : packet->coding.luma_across);
    y -= packet->mcus.y * plane->block_side * (component ? 1 : packet->coding.luma_down);
    return planes[plane->offset + y * plane->stride + x];
}

uint neighbour(uint pixel, uint shift, uint reach, uint length) {
    uint own = pixel >> shift;
    reach &= shift;
    return pixel % 2 ? min(own + reach, length - 1) : own - min(own, reach);
}

/* Where a sample is its own neighbour, this gives the sample. */
int chroma_at(global const pf_jpeg_packet *packet, global const uchar *planes, uint component,
              uint x, uint y) {
    uint near_x = x >> packet->shift_x, near_y = y >> packet->shift_y;
    uint far_x = neighbour(x, packet->shift_x, packet->reach, packet->chroma_width);
    uint far_y = neighbour(y, packet->shift_y, packet->reach, packet->chroma_height);
    return (9 * sample_at(packet, planes, component, near_x, near_y) +
            3 * sample_at(packet, planes, component, near_x, far_y) +
            3 * sample_at(packet, planes, component, far_x, near_y) +
            sample_at(packet, planes, component, far_x, far_y) +
            pf_jpeg_blend_bias(packet->shift_y, x % 2)) >>
           4;
}

void unpack_pixel(global const void *bytes, global const uchar *work, uint x, uint y,
                  uchar rgb[3]) {
    global const pf_jpeg_packet *packet = bytes;
    x += packet->pixels.x;
    y += packet->pixels.y;
    bool is_grey = packet->coding.components == 1;
    pf_jpeg_colour(sample_at(packet, work, 0, x, y),
                   is_grey ? 128 : chroma_at(packet, work, 1, x, y),
                   is_grey ? 128 : chroma_at(packet, work, 2, x, y), rgb);
}
