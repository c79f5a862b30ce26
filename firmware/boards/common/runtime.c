/* The memory functions that compilers call even in freestanding code. Those that come with zig
 * work a byte at a time on small cores, and a bare GCC has none. */
#include <stddef.h>
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;

#ifdef __ARM_FEATURE_UNALIGNED
typedef uint32_t __attribute__((may_alias, aligned(1))) loose_word;
#define WORDS_REACH(address) 1
#else
typedef word loose_word;
#define WORDS_REACH(address) ((address) % 4 == 0)
#endif

/* Keeps the compiler from unrolling a loop further, or from turning it back into a call. */
#define AS_WRITTEN(pointer) __asm__("" : "+r"(pointer))

void *memcpy(void *to, const void *from, size_t bytes)
{
    uint8_t *next = to;
    const uint8_t *source = from;
    if (WORDS_REACH((uintptr_t)to | (uintptr_t)from)) {
        for (; bytes >= 16; bytes -= 16, next += 16, source += 16) {
            for (int i = 0; i < 16; i += 8) {
                *(loose_word *)(next + i) = *(const loose_word *)(source + i);
                *(loose_word *)(next + i + 4) = *(const loose_word *)(source + i + 4);
            }
            AS_WRITTEN(next);
        }
        for (; bytes >= 4; bytes -= 4, next += 4, source += 4) {
            *(loose_word *)next = *(const loose_word *)source;
            AS_WRITTEN(next);
        }
    }
    while (bytes--) {
        *next++ = *source++;
        AS_WRITTEN(next);
    }
    return to;
}

void *memmove(void *to, const void *from, size_t bytes)
{
    if ((uintptr_t)to - (uintptr_t)from >= bytes) {
        return memcpy(to, from, bytes); /* which copies upwards */
    }
    for (uint8_t *next = (uint8_t *)to + bytes; bytes--;) {
        *--next = ((const uint8_t *)from)[bytes];
        AS_WRITTEN(next);
    }
    return to;
}

void *memset(void *to, int value, size_t bytes)
{
    uint8_t *next = to;
    for (; bytes && (uintptr_t)next % 4; bytes--) {
        *next++ = (uint8_t)value;
        AS_WRITTEN(next);
    }
    word pattern = (uint8_t)value * 0x01010101u;
    for (; bytes >= 16; bytes -= 16, next += 16) {
        word *words = (word *)next;
        words[0] = words[1] = words[2] = words[3] = pattern;
        AS_WRITTEN(next);
    }
    for (; bytes >= 4; bytes -= 4, next += 4) {
        *(word *)next = pattern;
        AS_WRITTEN(next);
    }
    while (bytes--) {
        *next++ = (uint8_t)value;
        AS_WRITTEN(next);
    }
    return to;
}

#ifdef __clang__
/* Clang calls them by their names in Arm's run-time ABI. */
#define WITH_ALIGNED(name, ...)                                      \
    void name##4(__VA_ARGS__) __attribute__((alias(#name))); \
    void name##8(__VA_ARGS__) __attribute__((alias(#name))); \
    void name(__VA_ARGS__)

WITH_ALIGNED(__aeabi_memcpy, void *to, const void *from, size_t bytes) { memcpy(to, from, bytes); }
WITH_ALIGNED(__aeabi_memmove, void *to, const void *from, size_t bytes) { memmove(to, from, bytes); }
WITH_ALIGNED(__aeabi_memset, void *to, size_t bytes, int value) { memset(to, value, bytes); }
WITH_ALIGNED(__aeabi_memclr, void *to, size_t bytes) { memset(to, 0, bytes); }
#endif
