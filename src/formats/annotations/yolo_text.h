/* One of YOLO's label files. A line is a class's number and then coordinates, from 0 to 1. */
#ifndef PF_FORMATS_ANNOTATIONS_YOLO_TEXT_H
#define PF_FORMATS_ANNOTATIONS_YOLO_TEXT_H

#include "base/bytes.h"
#include "base/error.h"

/* What a line of more than six numbers is. The text cannot tell. */
typedef enum pf_yolo_lines {
    PF_YOLO_BOXES,    /* a mistake */
    PF_YOLO_POLYGONS, /* corners, which give the box around them */
    PF_YOLO_KEYPOINTS /* a box, and points that are passed over */
} pf_yolo_lines;

/* Appends a pf_object of that image for each line. An error names the line, and not the file. */
pinfeed_status pf_yolo_parse(const char *at, const char *end, pf_yolo_lines lines, int64_t image,
                             pf_bytes *objects, pinfeed_error *error);

#endif
