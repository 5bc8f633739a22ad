/* Masks as rows of bits. */
#include <string.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include "internal.h"

/* A bit for each of up to 64 pixels that is not zero, from the lowest. */
GD_INLINE uint64_t gd_covered_bits(const uint8_t *pixels, size_t count)
{
    uint64_t bits = 0;
    size_t x = 0;
#if defined(__SSE2__)
    for (; x + 16 <= count; x += 16) {
        __m128i empty = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(pixels + x)), _mm_setzero_si128());
        bits |= (uint64_t)(_mm_movemask_epi8(empty) ^ 0xffff) << x;
    }
#elif defined(_MSC_VER) || __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    for (uint64_t eight, low = UINT64_C(0x7f7f7f7f7f7f7f7f); x + 8 <= count; x += 8) {
        memcpy(&eight, pixels + x, sizeof eight);
        /* Sets the top bit of each byte that has any; the product brings those together. */
        uint64_t tops = (((eight & low) + low) | eight) & ~low;
        bits |= tops * UINT64_C(0x0002040810204081) >> 56 << x;
    }
#endif
    for (; x < count; x++)
        bits |= (uint64_t)(pixels[x] != 0) << x;
    return bits;
}

GD_INLINE size_t gd_lowest_bit(uint64_t bits)
{
#if defined(__GNUC__)
    return (size_t)__builtin_ctzll(bits);
#else
    size_t place = 0;
    while (!(bits >> place & 1))
        place++;
    return place;
#endif
}
