int tone_of(const pass *p, int channel, uint level) {
    if (channel >= p->input.channels)
        return 0;
    uint low = p->summary->lowest[channel], high = p->summary->highest[channel];
    bool equalises = *(global const int *)p->parameters;
    if (!equalises)
        return high > low ? (level - low) * 255 / max(high - low, 1u) : level;
    global const uint *below = p->summary->below[channel];
    uint step = below[high] / 255;
    return step ? min((below[level] + step / 2) / max(step, 1u), 255u) : level;
}

int4 tones(const pass *p, int x, int y) {
    int4 pixel = pixel_at(p, x, y);
    return (int4)(tone_of(p, 0, pixel.x), tone_of(p, 1, pixel.y), tone_of(p, 2, pixel.z),
                  tone_of(p, 3, pixel.w));
}
