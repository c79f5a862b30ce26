/* A feed-forward network with 8-bit weights and 15-bit activations. Its tables are, in order:
 *
 *   darter_mlp_header
 *   darter_mlp_coding[codings]
 *   for each layer:
 *     darter_mlp_layer
 *     darter_mlp_neuron[outputs]
 *     darter_mlp_curve, unless the layer's finish is DARTER_MLP_CLAMP
 *     darter_mlp_tile[ceil(outputs / 4)][ceil(inputs / 4)]
 *
 * The input is a byte or a little-endian int16_t for each feature. The output is an int32_t for
 * each neuron of the last layer, or a darter_command if the network steers. */
#ifndef DARTER_MLP_H
#define DARTER_MLP_H

#include "brain.h"

#define DARTER_MLP_VERSION 1
#define DARTER_MLP_MAX_WIDTH 65535
#define DARTER_MLP_LIMIT 16384        /* no value that enters a layer is larger in magnitude */
#define DARTER_MLP_MULTIPLIER_BITS 20 /* fractional bits of every multiplier */
#define DARTER_MLP_WEIGHT_ZERO 128    /* unsigned bytes load faster on Cortex-M0+ and x86 */
#define DARTER_MLP_CURVE_POINTS 257
#define DARTER_MLP_PROBABILITY_BITS 15

typedef struct {
    uint16_t layers;
    uint16_t feature_bytes; /* 1, or 2 for values that saturate at DARTER_MLP_LIMIT */
    uint16_t width, height; /* of the frame, if the features are its pixels */
    uint32_t interval_us;
    uint16_t input_quads, output_quads; /* the most that any layer has, in fours: for scratch */
    uint16_t codings;        /* 1 for all the features, or one each */
    int16_t output_bits;     /* an output stands for output / 2^output_bits */
    int32_t rate_multiplier; /* from an output to DARTER_RATE_ONE */
    /* If above zero the network steers, this fast at most. Its outputs are then the yaw rate, the
     * pitch rate and perhaps a third, which is above zero while it is tracking. */
    int32_t rate_limit;
} darter_mlp_header;

/* For whoever prepares the input: feature = zero + step * input. Both are the bits of a float. */
typedef struct {
    uint32_t zero, step;
} darter_mlp_coding;

typedef enum {
    DARTER_MLP_CLAMP,   /* nothing follows the clamp, which is itself ReLU, a step or a sign */
    DARTER_MLP_CURVE,   /* sigmoid or tanh */
    DARTER_MLP_SOFTMAX, /* the curve is an exponential, whose top is moved to the largest value */
} darter_mlp_finish;

typedef struct {
    uint16_t inputs, outputs;
    uint32_t finish;
    int32_t low, high;
} darter_mlp_layer;

/* value = clamp((sum + bias) * multiplier, low, high), rounded down, in 32 bits that wrap. The
 * importer leaves no input that could wrap them. */
typedef struct {
    uint32_t bias;
    int32_t multiplier;
} darter_mlp_neuron;

/* A function from -32768 to 32768, at every 256th value. */
typedef struct {
    int16_t points[DARTER_MLP_CURVE_POINTS];
    int16_t padding;
} darter_mlp_curve;

/* The weights from four inputs to four neurons, plus DARTER_MLP_WEIGHT_ZERO. Each row has them in
 * the order 0, 2, 1, 3, so that one instruction unpacks the weights of two adjacent inputs. */
typedef struct {
    uint8_t rows[4][4];
} darter_mlp_tile;

#endif
