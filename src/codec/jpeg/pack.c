#include "codec/jpeg/pack.h"

#include "base/util.h"
#include "codec/jpeg/index.h"

/* The MCUs that hold a span of pixels, and `margin` more on each side. */
static void cover(uint32_t start, uint32_t length, uint32_t margin, uint32_t total,
                  uint32_t mcu_side, uint32_t *first, uint32_t *count) {
    *first = (start - PF_MIN(start, margin)) / mcu_side;
    *count = (PF_MIN(start + length + margin, total) - 1) / mcu_side + 1 - *first;
}

/* libjpeg's choices: a reduced 4:2:0 gets its chroma from a larger IDCT, in place of upsampling,
 * and neither blocks of one sample nor very narrow images are blended. */
static void lay_out(pf_jpeg_packet *packet, pf_extent stored, const pf_decode_job *job) {
    const pf_jpeg_coding *coding = &packet->coding;
    uint32_t side = 8 / job->reduction, doubles = side < 8 && coding->luma_down == 2;
    uint32_t width = (uint32_t)pf_divide_up(stored.width, job->reduction);
    uint32_t height = (uint32_t)pf_divide_up(stored.height, job->reduction);
    packet->shift_x = coding->luma_across - 1 - doubles;
    packet->shift_y = coding->luma_down - 1 - doubles;
    packet->chroma_width = (width + packet->shift_x) >> packet->shift_x;
    packet->chroma_height = (height + packet->shift_y) >> packet->shift_y;
    packet->reach = packet->shift_x && side > 1 && packet->chroma_width > 2;

    pf_jpeg_box *pixels = &packet->pixels, *mcus = &packet->mcus;
    *pixels = (pf_jpeg_box){(uint32_t)job->wanted.x, (uint32_t)job->wanted.y,
                            (uint32_t)job->wanted.width, (uint32_t)job->wanted.height};
    cover(pixels->x, pixels->width, packet->reach, width, side * coding->luma_across, &mcus->x,
          &mcus->width);
    cover(pixels->y, pixels->height, packet->reach & packet->shift_y, height,
          side * coding->luma_down, &mcus->y, &mcus->height);
    for (size_t i = 0; i < coding->components; i++) {
        pf_jpeg_plane *plane = &packet->planes[i];
        plane->block_side = i ? side << doubles : side;
        plane->offset = packet->plane_bytes;
        plane->stride = mcus->width * plane->block_side * (i ? 1 : coding->luma_across);
        packet->plane_bytes +=
            plane->stride * mcus->height * plane->block_side * (i ? 1 : coding->luma_down);
    }
}

/* A run stops at its last wanted MCU. `runs` may be NULL, to count them. */
static uint32_t list_runs(const pf_jpeg_packet *packet, uint32_t spacing, pf_jpeg_run *runs) {
    pf_jpeg_box mcus = packet->mcus;
    uint32_t count = 0, covered = 0;
    for (uint32_t y = mcus.y; y < mcus.y + mcus.height; y++) {
        uint32_t begin = y * packet->coding.mcus_across + mcus.x, end = begin + mcus.width;
        for (uint32_t first = begin / spacing * spacing; first < end; first += spacing) {
            count += first >= covered;
            covered = first + spacing;
            if (runs)
                runs[count - 1] = (pf_jpeg_run){
                    .first_mcu = first, .mcu_count = (uint16_t)PF_MIN(spacing, end - first)};
        }
    }
    return count;
}

static bool fits_file(const pf_encoded *index, const pf_jpeg_coding *coding, size_t file_size) {
    const pf_jpeg_index *own = (const pf_jpeg_index *)index->bytes;
    if (index->size < sizeof *own || !own->spacing ||
        index->size != pf_jpeg_index_bytes(pf_jpeg_mcu_count(coding), own->spacing))
        return false;
    size_t last = (index->size - sizeof *own) / sizeof *own->checkpoints - 1;
    bool rises = true;
    for (size_t i = 0; i < last; i++)
        rises &= own->checkpoints[i].bit <= own->checkpoints[i + 1].bit;
    return rises && own->checkpoints[last].bit / 8 < file_size;
}

/* Neighbouring runs may both get the byte between them. */
static uint8_t *copy_run(const pf_encoded *file, const pf_jpeg_checkpoint *from, uint8_t *out) {
    const uint8_t *at = file->bytes + from[0].bit / 8;
    const uint8_t *end = file->bytes + pf_divide_up(from[1].bit, 8);
    for (out = pf_jpeg_unstuff(out, &at, end); at < end; out = pf_jpeg_unstuff(out, &at, end))
        at += 2; /* a restart marker */
    return out;
}

pinfeed_status pf_jpeg_pack(pf_codec_scratch *scratch, const pf_decode_job *job, pf_packet *out,
                            pinfeed_error *error) {
    pf_jpeg_baseline baseline;
    *out = (pf_packet){0};
    if (!pf_jpeg_read_baseline(&job->file, &baseline) ||
        !pf_same_extent(baseline.size, job->header.stored) ||
        !fits_file(&job->index, &baseline.coding, job->file.size))
        return PINFEED_OK;
    const pf_jpeg_index *index = (const pf_jpeg_index *)job->index.bytes;
    pf_jpeg_packet head = {.coding = baseline.coding};
    lay_out(&head, baseline.size, job);
    head.run_count = list_runs(&head, index->spacing, NULL);

    size_t listed_bytes = sizeof head + head.run_count * sizeof(pf_jpeg_run);
    uint8_t *bytes = pf_arena_take(&scratch->arena, listed_bytes + job->file.size + head.run_count +
                                                        PF_JPEG_SLACK_BYTES);
    if (!bytes)
        return PF_NO_MEMORY(error);
    pf_jpeg_run *runs = (pf_jpeg_run *)(bytes + sizeof head);
    uint8_t *end = bytes + listed_bytes;
    list_runs(&head, index->spacing, runs);
    for (pf_jpeg_run *run = runs; run < runs + head.run_count; run++) {
        const pf_jpeg_checkpoint *from = &index->checkpoints[run->first_mcu / index->spacing];
        run->offset = (uint32_t)(end - bytes);
        run->skipped_bits = from->bit % 8;
        for (size_t i = 0; i < 3; i++)
            run->dc[i] = from->dc[i];
        end = copy_run(&job->file, from, end);
    }
    head.coded_end = (uint32_t)(end - bytes);
    memset(end, 0, PF_JPEG_SLACK_BYTES);
    *out = (pf_packet){.bytes = memcpy(bytes, &head, sizeof head),
                       .size = head.coded_end + PF_JPEG_SLACK_BYTES,
                       .work_bytes = head.plane_bytes,
                       .parts = head.run_count};
    return PINFEED_OK;
}
