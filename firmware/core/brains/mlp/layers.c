#include "layers.h"

static bool within(int32_t low, int32_t high, int32_t floor, int32_t ceiling)
{
    return floor <= low && low <= high && high <= ceiling;
}

static bool curve_within(const darter_mlp_layer *layer, int32_t floor)
{
    const int16_t *points = curve_of(layer)->points;
    ONCE_A_PASS
    for (unsigned i = 0; i < DARTER_MLP_CURVE_POINTS; i++) {
        if (!within(points[i], points[i], floor, DARTER_MLP_LIMIT)) {
            return false;
        }
    }
    return true;
}

static bool finishes_safely(const darter_mlp_layer *layer, bool last)
{
    switch (layer->finish) {
    case DARTER_MLP_CLAMP:
        return last || within(layer->low, layer->high, -DARTER_MLP_LIMIT, DARTER_MLP_LIMIT);
    case DARTER_MLP_CURVE:
        return within(layer->low, layer->high, INT16_MIN, INT16_MAX) &&
               curve_within(layer, -DARTER_MLP_LIMIT);
    case DARTER_MLP_SOFTMAX:
        return last && curve_within(layer, 0);
    default:
        return false;
    }
}

/* Takes the layer's size off *bytes, if that many are left. */
static bool take_layer(const darter_mlp_layer *layer, uint32_t *bytes)
{
    if (*bytes < sizeof *layer || !tile_count(layer) || *bytes < bytes_before_tiles(layer)) {
        return false;
    }
    *bytes -= bytes_before_tiles(layer);
    if (*bytes / sizeof(darter_mlp_tile) < tile_count(layer)) {
        return false;
    }
    *bytes -= tile_count(layer) * (uint32_t)sizeof(darter_mlp_tile);
    return true;
}

static bool check_ends(const darter_mlp_header *header, uint32_t outputs, darter_shape *shape)
{
    uint32_t features = first_layer(header)->inputs;
    shape->width = header->width;
    shape->height = header->height;
    shape->interval_us = header->interval_us;
    shape->input_bytes = features * header->feature_bytes;
    shape->steers = header->rate_limit > 0;
    shape->output_bytes = shape->steers ? (uint32_t)sizeof(darter_command) : 4 * outputs;
    bool frames = header->width || header->height || shape->steers;
    return within(header->feature_bytes, header->feature_bytes, 1, frames ? 1 : 2) &&
           (header->codings == 1 || header->codings == features) && header->interval_us &&
           (!frames || (uint32_t)header->width * header->height == features) &&
           (!shape->steers || outputs == 2 || outputs == 3);
}

bool darter_mlp_check(const void *tables, uint32_t bytes, darter_shape *shape)
{
    const darter_mlp_header *header = tables;
    if (bytes < sizeof *header || !header->layers ||
        bytes - sizeof *header < header->codings * sizeof(darter_mlp_coding)) {
        return false;
    }
    bytes -= (uint32_t)(sizeof *header + header->codings * sizeof(darter_mlp_coding));
    const darter_mlp_layer *layer = first_layer(header);
    uint32_t outputs = 0;
    ONCE_A_PASS
    for (unsigned left = header->layers; left--; layer = next_layer(layer)) {
        if (!take_layer(layer, &bytes) || (outputs && layer->inputs != outputs) ||
            quads(layer->inputs) > header->input_quads ||
            quads(layer->outputs) > header->output_quads || !finishes_safely(layer, !left)) {
            return false;
        }
        outputs = layer->outputs;
    }
    shape->state_bytes = 8u * header->input_quads + 16u * header->output_quads;
    return !bytes && check_ends(header, outputs, shape);
}
