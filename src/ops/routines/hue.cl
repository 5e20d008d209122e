#define HUE_BITS 12

int4 hue(const pass *p, int x, int y) {
    int shift = *(global const int *)p->parameters;
    int4 pixel = pixel_at(p, x, y);
    int red = pixel.x, green = pixel.y, blue = pixel.z;
    int most = max(red, max(green, blue)), range = most - min(red, min(green, blue));
    int angle = most == red     ? green - blue + 6 * range
                : most == green ? blue - red + 2 * range
                                : red - green + 4 * range;
    int sixth = range << HUE_BITS, turn = 6 * sixth;
    angle = angle * (1 << HUE_BITS) + shift * range;
    angle -= angle >= turn ? turn : 0;
    angle -= angle >= turn ? turn : 0;
    int4 place = angle + (int4)(5, 3, 1, 0) * sixth;
    place = select(place, place - turn, place >= turn);
    int4 drop = clamp(min(place, 4 * sixth - place), (int4)0, (int4)sixth);
    return most - ((drop + (1 << (HUE_BITS - 1))) >> HUE_BITS);
}
