int4 grayscale(const pass *p, int x, int y) {
    return (int4)grey_of(p, pixel_at(p, x, y));
}
