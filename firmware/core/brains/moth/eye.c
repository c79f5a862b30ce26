#include "eye.h"

#include "../../fixed.h"

enum {
    RETINA = DARTER_MOTH_RETINA,
    SITES = DARTER_MOTH_SITES,
    DIRECTIONS = DARTER_MOTH_DIRECTIONS,
    LEAST_VARIANCE = 1 << 14, /* 0.25 px² in Q16, so that a lone pixel has a size */
    MOST_SLANT = 3 << 15,     /* 1.5 in Q16; a stroke that leans further is not an upright one */
};

static int32_t border_mean(const uint8_t *image, int32_t width, int32_t height)
{
    int32_t sum = 0;
    for (int32_t x = 0; x < width; x++) {
        sum += image[x] + image[(height - 1) * width + x];
    }
    for (int32_t y = 0; y < height; y++) {
        sum += image[y * width] + image[y * width + width - 1];
    }
    return sum / (2 * (width + height));
}

/* The mean of (a - mean_a)·(b - mean_b) in Q16, from the ink's raw sums and Q16 means. It is taken
 * about the nearest whole pixel first, where darter_ratio's 15 bits are enough. */
static int32_t covariance(int32_t ink, int32_t sum_a, int32_t sum_b, int32_t sum_ab,
                          int32_t mean_a, int32_t mean_b)
{
    int32_t a = (mean_a + 32768) >> 16, b = (mean_b + 32768) >> 16;
    int64_t about = sum_ab - (int64_t)a * sum_b - (int64_t)b * sum_a + (int64_t)a * b * ink;
    return darter_ratio((int32_t)about, ink) -
           darter_mul(mean_a - a * 65536, mean_b - b * 65536, 16);
}

static int32_t deviation(int32_t variance)
{
    return darter_sqrt((uint32_t)darter_max(variance, LEAST_VARIANCE));
}

void darter_moth_fixate(const darter_moth_tables *tables, const uint8_t *image,
                        darter_moth_gaze *gaze)
{
    int32_t width = tables->width, height = tables->height;
    int32_t background = border_mean(image, width, height), strongest = 0;
    for (int32_t i = 0; i < width * height; i++) {
        strongest = darter_max(strongest, darter_abs(image[i] - background));
    }
    /* Faint noise all over the image would otherwise outweigh the figure. */
    int32_t faint = strongest / 4;
    int32_t ink = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
    for (int32_t y = 0; y < height; y++) {
        int32_t row = 0, row_x = 0;
        for (int32_t x = 0; x < width; x++) {
            int32_t weight = darter_max(darter_abs(image[y * width + x] - background) - faint, 0);
            row += weight;
            row_x += weight * x;
            sum_xx += weight * x * x;
        }
        ink += row;
        sum_x += row_x;
        sum_y += row * y;
        sum_xy += row_x * y;
        sum_yy += row * y * y;
    }
    ink = darter_max(ink, 1);
    int32_t x = darter_ratio(sum_x, ink), y = darter_ratio(sum_y, ink);
    int32_t xx = covariance(ink, sum_x, sum_x, sum_xx, x, x);
    int32_t xy = covariance(ink, sum_x, sum_y, sum_xy, x, y);
    int32_t yy = covariance(ink, sum_y, sum_y, sum_yy, y, y);
    int32_t slant = darter_limit(darter_ratio(xy, darter_max(yy, LEAST_VARIANCE)), MOST_SLANT);
    int32_t across = deviation(xx - darter_mul(slant, 2 * xy - darter_mul(slant, yy, 16), 16));
    int32_t down = darter_max(deviation(yy), across / 2);
    /* Three parts its own width to one part its height, so that a thin stroke stays thinner. */
    int32_t between = darter_sqrt((uint32_t)(across * down));
    *gaze = (darter_moth_gaze){
        .background = background,
        .x = x >> 8,
        .y = y >> 8,
        .width = darter_sqrt((uint32_t)(across * between)),
        .height = down,
        .lean = darter_mul(slant, down, 16),
    };
}

static int32_t ink_at(const darter_moth_tables *tables, const uint8_t *image, int32_t background,
                      int32_t x, int32_t y)
{
    bool inside = (uint32_t)x < tables->width && (uint32_t)y < tables->height;
    return inside ? darter_abs(image[y * tables->width + x] - background) : 0;
}

/* Bilinear sampling. Positions are Q16 pixels, and within ±2^30 whatever the view holds. */
static void sample(const darter_moth_tables *tables, const uint8_t *image,
                   const darter_moth_gaze *gaze, const darter_moth_view *view, darter_moth_eye *eye)
{
    int32_t xu = (gaze->width * view->xu + gaze->lean * view->yu) >> 4;
    int32_t xv = (gaze->width * view->xv + gaze->lean * view->yv) >> 4;
    int32_t yu = (gaze->height * view->yu) >> 4, yv = (gaze->height * view->yv) >> 4;
    int32_t left = gaze->x * 256 + ((gaze->width * view->x + gaze->lean * view->y) >> 4) -
                   (xu + xv) / 2 * (RETINA - 1);
    int32_t top = gaze->y * 256 + ((gaze->height * view->y) >> 4) - (yu + yv) / 2 * (RETINA - 1);
    int32_t background = gaze->background;
    for (int32_t v = 0; v < RETINA; v++) {
        for (int32_t u = 0; u < RETINA; u++) {
            int32_t at_x = left + xv * v + xu * u, at_y = top + yv * v + yu * u;
            int32_t x = at_x >> 16, y = at_y >> 16;
            int32_t right = (at_x >> 8) & 255, below = (at_y >> 8) & 255;
            int32_t upper = ink_at(tables, image, background, x, y) * (256 - right) +
                            ink_at(tables, image, background, x + 1, y) * right;
            int32_t lower = ink_at(tables, image, background, x, y + 1) * (256 - right) +
                            ink_at(tables, image, background, x + 1, y + 1) * right;
            eye->retina[v + 1][u + 1] = (uint8_t)((upper * (256 - below) + lower * below) >> 16);
        }
    }
}

/* Pools one row of the retina across. Each Sobel gradient is split exactly between the axis and the
 * diagonal either side of it, which needs no angle. Directions count from +x toward +y. */
static void pool_row(const darter_moth_tables *tables, darter_moth_eye *eye, int32_t v)
{
    const uint8_t *above = eye->retina[v], *level = eye->retina[v + 1], *below = eye->retina[v + 2];
    darter_fill(eye->row, 0, sizeof eye->row);
    for (int32_t u = 0; u < RETINA; u++) {
        int32_t falling = below[u + 2] - above[u], rising = above[u + 2] - below[u];
        int32_t dx = falling + rising + 2 * (level[u + 2] - level[u]);
        int32_t dy = falling - rising + 2 * (below[u + 1] - above[u + 1]);
        if (!dx && !dy) {
            continue;
        }
        int32_t wide = darter_abs(dx), tall = darter_abs(dy);
        int32_t axis = wide > tall ? (dx > 0 ? 0 : 4) : (dy > 0 ? 2 : 6);
        int32_t diagonal = dy > 0 ? (dx > 0 ? 1 : 3) : (dx > 0 ? 7 : 5);
        uint32_t straight = (uint32_t)darter_abs(wide - tall);
        uint32_t oblique = (uint32_t)darter_min(wide, tall) * 181u >> 7; /* √2 */
        for (int32_t site = 0; site < SITES; site++) {
            eye->row[site][axis] += straight * tables->pooling[u][site];
            eye->row[site][diagonal] += oblique * tables->pooling[u][site];
        }
    }
}

void darter_moth_see(const darter_moth_tables *tables, const uint8_t *image,
                     const darter_moth_gaze *gaze, const darter_moth_view *view,
                     darter_moth_eye *eye, int32_t *responses)
{
    sample(tables, image, gaze, view, eye);
    darter_fill(eye->pooled, 0, sizeof eye->pooled);
    for (int32_t v = 0; v < RETINA; v++) {
        pool_row(tables, eye, v);
        for (int32_t down = 0; down < SITES; down++) {
            uint32_t weight = tables->pooling[v][down];
            for (int32_t site = 0; weight && site < SITES; site++) {
                uint32_t *pooled = &eye->pooled[down][site * DIRECTIONS];
                for (int32_t direction = 0; direction < DIRECTIONS; direction++) {
                    pooled[direction] += (eye->row[site][direction] * weight) >> 8;
                }
            }
        }
    }
    /* A root keeps strong edges from drowning weak ones. The directions of a site then inhibit each
     * other, leaving which way its edges run more than how much ink it holds. */
    for (int32_t site = 0; site < SITES * SITES; site++, responses += DIRECTIONS) {
        const uint32_t *pooled = &eye->pooled[site / SITES][site % SITES * DIRECTIONS];
        int32_t sum = 0;
        for (int32_t direction = 0; direction < DIRECTIONS; direction++) {
            responses[direction] = darter_sqrt(pooled[direction]);
            sum += responses[direction];
        }
        for (int32_t direction = 0; direction < DIRECTIONS; direction++) {
            responses[direction] -= sum * 3 / (4 * DIRECTIONS);
        }
    }
}
