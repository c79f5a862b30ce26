/* A table block: this header, then one brain's tables. Little-endian throughout. */
#ifndef DARTER_TABLES_H
#define DARTER_TABLES_H

#include "brain.h"

#define DARTER_TABLES_MAGIC 0x52545244 /* "DRTR" */
#define DARTER_TABLES_FORMAT 1

typedef struct {
    uint32_t magic;
    uint32_t crc;   /* of every byte after this field; it also serves as the block's hash */
    uint32_t bytes; /* of the whole block */
    uint16_t format;
    uint16_t brain_version;
    char brain[16]; /* zero-padded */
} darter_tables_header;

typedef enum {
    DARTER_TABLES_OK,
    DARTER_TABLES_FOREIGN,
    DARTER_TABLES_WRONG_LENGTH,
    DARTER_TABLES_DAMAGED,
    DARTER_TABLES_UNKNOWN_VERSION,
    DARTER_TABLES_UNKNOWN_BRAIN,
    DARTER_TABLES_OUT_OF_RANGE,
} darter_tables_status;

/* A brain with checked tables. It points into the block, which must outlive it. */
typedef struct {
    const darter_brain *brain;
    const void *tables;
    uint32_t hash;
    darter_shape shape;
} darter_model;

/* Checks a 4-byte aligned block against the brains of this build, which the compiler's
 * -D'DARTER_BRAINS(X)=X(dragonfly)' lists. Leaves the model untouched unless it succeeds. */
darter_tables_status darter_tables_load(darter_model *model, const void *block, size_t bytes);

#endif
