#include "codec/jpeg/unpack.h"

#include "base/util.h"

/* Around the planes and each row of blended chroma, for the kernels' whole steps. */
#define MARGIN ((size_t)2 * PF_JPEG_ROW_STEP)

typedef struct painting {
    const pf_jpeg_kernels *kernels;
    const pf_jpeg_packet *packet;
    const uint8_t *planes;
    uint32_t x, width; /* the region's, from a pixel that begins a chroma sample */
    int16_t *blended[2];
} painting;

/* `x` and `y` count the component's samples from the image's corner. */
static const uint8_t *sample_at(const painting *self, size_t component, uint32_t x, uint32_t y) {
    const pf_jpeg_packet *packet = self->packet;
    const pf_jpeg_plane *plane = &packet->planes[component];
    x -= packet->mcus.x * plane->block_side * (component ? 1 : packet->coding.luma_across);
    y -= packet->mcus.y * plane->block_side * (component ? 1 : packet->coding.luma_down);
    return self->planes + plane->offset + (size_t)y * plane->stride + x;
}

/* At the image's edges, a sample is its own neighbour. */
static const int16_t *blend_down(const painting *self, size_t component, uint32_t y) {
    const pf_jpeg_packet *packet = self->packet;
    uint32_t near = y >> packet->shift_y, reach = packet->reach & packet->shift_y;
    uint32_t far =
        y % 2 ? PF_MIN(near + reach, packet->chroma_height - 1) : near - (near ? reach : 0);
    uint32_t x = self->x / 2, count = (self->width + 1) / 2;
    int16_t *row = self->blended[component - 1] + 1;
    self->kernels->blend_down(row - 1, sample_at(self, component, x, near) - 1,
                              sample_at(self, component, x, far) - 1, count + 2);
    if (!x)
        row[-1] = row[0];
    if (x + count == packet->chroma_width)
        row[count] = row[count - 1];
    return row;
}

static void paint_row(const painting *self, uint32_t y, uint8_t *out) {
    const pf_jpeg_packet *packet = self->packet;
    const uint8_t *luma = sample_at(self, 0, self->x, y);
    if (packet->coding.components == 1) {
        self->kernels->from_grey(out, luma, self->width);
    } else if (!packet->shift_x) {
        self->kernels->from_full(out, luma, sample_at(self, 1, self->x, y),
                                 sample_at(self, 2, self->x, y), self->width);
    } else {
        pf_jpeg_half_rows chroma = {blend_down(self, 1, y),
                                    blend_down(self, 2, y),
                                    packet->reach,
                                    {(int16_t)pf_jpeg_blend_bias(packet->shift_y, 0),
                                     (int16_t)pf_jpeg_blend_bias(packet->shift_y, 1)}};
        self->kernels->from_half(out, luma, &chroma, self->width);
    }
}

pinfeed_status pf_jpeg_unpack(pf_jpeg_tables *tables, const pf_jpeg_kernels *kernels,
                              pf_codec_scratch *scratch, const pf_jpeg_packet *packet, pf_rect area,
                              pf_picture *picture, pinfeed_error *error) {
    pf_jpeg_box pixels = packet->pixels;
    uint32_t extra = pixels.x & packet->shift_x;
    painting self = {kernels, packet, .x = pixels.x - extra, .width = pixels.width + extra};
    uint8_t *planes = pf_arena_take(&scratch->arena, packet->plane_bytes + 2 * MARGIN);
    for (size_t i = 0; i < 2; i++)
        self.blended[i] = pf_arena_take(&scratch->arena, self.width + 2 * MARGIN);
    /* A row's last step runs on into the next row, which is painted after it. */
    size_t stride = pf_round_up(self.width * PF_RGB, 32);
    if (!planes || !self.blended[0] || !self.blended[1] ||
        !pf_bytes_reserve(&scratch->pixels, (size_t)area.height * stride + MARGIN * PF_RGB))
        return PF_NO_MEMORY(error);
    uint8_t *out = (uint8_t *)scratch->pixels.data + -(uintptr_t)scratch->pixels.data % 64;
    self.planes = planes + MARGIN;
    pf_jpeg_decode_runs(tables, kernels, packet, planes + MARGIN);
    for (uint32_t y = pixels.y; y < pixels.y + pixels.height; y++)
        paint_row(&self, y, out + (size_t)(y - area.y) * stride);
    *picture = (pf_picture){out + extra * PF_RGB, stride, area, PF_RGB_PIXELS};
    return PINFEED_OK;
}
