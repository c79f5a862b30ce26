#include "tables.h"

#include "crc.h"

#define DECLARE(name) extern const darter_brain darter_brain_##name;
#define LIST(name) &darter_brain_##name,
DARTER_BRAINS(DECLARE)
static const darter_brain *const brains[] = {DARTER_BRAINS(LIST) NULL};

static const darter_brain *brain_named_in(const darter_tables_header *header)
{
    for (const darter_brain *const *brain = brains; *brain; brain++) {
        const char *name = (*brain)->name;
        for (size_t i = 0; i < sizeof header->brain && name[i] == header->brain[i]; i++) {
            if (!name[i]) {
                return *brain;
            }
        }
    }
    return NULL;
}

darter_tables_status darter_tables_load(darter_model *model, const void *block, size_t bytes)
{
    const darter_tables_header *header = block;
    if (bytes < sizeof *header || header->magic != DARTER_TABLES_MAGIC) {
        return DARTER_TABLES_FOREIGN;
    }
    if (header->bytes != bytes) {
        return DARTER_TABLES_WRONG_LENGTH;
    }
    size_t unchecked = offsetof(darter_tables_header, bytes);
    if (darter_crc32(0, (const uint8_t *)block + unchecked, bytes - unchecked) != header->crc) {
        return DARTER_TABLES_DAMAGED;
    }
    if (header->format != DARTER_TABLES_FORMAT) {
        return DARTER_TABLES_UNKNOWN_VERSION;
    }
    darter_model loaded = {
        .brain = brain_named_in(header), .tables = header + 1, .hash = header->crc};
    if (!loaded.brain) {
        return DARTER_TABLES_UNKNOWN_BRAIN;
    }
    if (header->brain_version != loaded.brain->version) {
        return DARTER_TABLES_UNKNOWN_VERSION;
    }
    if (!loaded.brain->check(loaded.tables, (uint32_t)(bytes - sizeof *header), &loaded.shape)) {
        return DARTER_TABLES_OUT_OF_RANGE;
    }
    *model = loaded;
    return DARTER_TABLES_OK;
}
