/* Finding the parts of an mlp's tables, and checking them. */
#ifndef DARTER_MLP_LAYERS_H
#define DARTER_MLP_LAYERS_H

#include "mlp.h"

/* Keeps a compiler from unrolling the next loop, which would cost kilobytes of flash. */
#if defined(__GNUC__) && defined(__arm__)
#define ONCE_A_PASS _Pragma("GCC unroll 1")
#else
#define ONCE_A_PASS
#endif

static inline uint32_t quads(uint32_t count) { return (count + 3) / 4; }

static inline const darter_mlp_layer *first_layer(const darter_mlp_header *header)
{
    return (const void *)((const darter_mlp_coding *)(const void *)(header + 1) + header->codings);
}

static inline const darter_mlp_neuron *neurons_of(const darter_mlp_layer *layer)
{
    return (const void *)(layer + 1);
}

static inline const darter_mlp_curve *curve_of(const darter_mlp_layer *layer)
{
    return (const void *)(neurons_of(layer) + layer->outputs);
}

static inline uint32_t bytes_before_tiles(const darter_mlp_layer *layer)
{
    return (uint32_t)(sizeof *layer + layer->outputs * sizeof(darter_mlp_neuron) +
                      (layer->finish == DARTER_MLP_CLAMP ? 0 : sizeof(darter_mlp_curve)));
}

static inline const darter_mlp_tile *tiles_of(const darter_mlp_layer *layer)
{
    return (const void *)((const uint8_t *)layer + bytes_before_tiles(layer));
}

static inline uint32_t tile_count(const darter_mlp_layer *layer)
{
    return quads(layer->inputs) * quads(layer->outputs);
}

static inline const darter_mlp_layer *next_layer(const darter_mlp_layer *layer)
{
    return (const void *)(tiles_of(layer) + tile_count(layer));
}

bool darter_mlp_check(const void *tables, uint32_t bytes, darter_shape *shape);

#endif
