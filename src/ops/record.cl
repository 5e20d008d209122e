/* Where a launch finds a row's record, and the row's space to work in. A launch takes a group
 * of a batch's rows, which it counts from `first_row`. */

/* The start of deferred.h's pf_record, and device_ops.c's launch_settings. */
typedef struct record {
    uint pass_count;
    uint parameters, pixels;
    uint packet_parts;
} record;

typedef struct settings {
    ulong input_offset;
    ulong number;
    ulong result_offset, result_stride;
    ulong work_offset, work_stride;
    ulong image_room;
    ulong first_row;
} settings;

typedef struct row_extent {
    ulong offset;
    uint height, width;
} row_extent;

#define RECORD_BYTES 96

global const record *record_of(global const uchar *input, const settings *s, uint row) {
    input += s->input_offset;
    return (global const record *)(input +
                                   ((global const row_extent *)input)[s->first_row + row].offset);
}

global const listed_pass *passes_of(global const record *r) {
    return (global const listed_pass *)((global const uchar *)r + RECORD_BYTES);
}

/* A row's work space has two images, which its passes write in turn, and then a summary. A packet
 * is decoded through the first into the second. */
global uchar *work_part(global uchar *work, const settings *s, uint row, ulong part) {
    return work + s->work_offset + row * s->work_stride + part * s->image_room;
}
