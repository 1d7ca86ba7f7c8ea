// The vector types of GCC and Clang. A kernel's file defines LANES (4, 8 or 16) and TARGET before it includes this.
#pragma once

#include "kernels.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED_FOR(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef uint32_t Words __attribute__((vector_size(4 * LANES)));
typedef int32_t Ints __attribute__((vector_size(4 * LANES)));

#define FOUR_LANES(lane, i, x) lane(i, x), lane(i + 1, x), lane(i + 2, x), lane(i + 3, x)
#define EIGHT_LANES(lane, i, x) FOUR_LANES(lane, i, x), FOUR_LANES(lane, i + 4, x)
#if LANES == 16
#define EACH_LANE(lane, x) EIGHT_LANES(lane, 0, x), EIGHT_LANES(lane, 8, x)
#elif LANES == 8
#define EACH_LANE(lane, x) EIGHT_LANES(lane, 0, x)
#else
#define EACH_LANE(lane, x) FOUR_LANES(lane, 0, x)
#endif
#define SAME(i, x) (x)
#define PARTNER(i, distance) ((i) ^ (distance))

// Exchanges the lanes that are `distance` apart.
#ifdef __clang__
#define SWAP(vector, distance) __builtin_shufflevector(vector, vector, EACH_LANE(PARTNER, distance))
#else
#define SWAP(vector, distance) __builtin_shuffle(vector, (Words){EACH_LANE(PARTNER, distance)})
#endif

INLINE Floats all(float value) { return (Floats){EACH_LANE(SAME, value)}; }
INLINE Floats magnitude(Floats x) { return (Floats)((Words)x & 0x7fffffffu); }
INLINE void store(float *to, Floats x) { memcpy(to, &x, sizeof x); }

INLINE Floats load(const float *from) {
    Floats x;
    memcpy(&x, from, sizeof x);
    return x;
}

// The kernel's file supplies these two, which compilers make a poor job of.
INLINE Floats larger(Floats a, Floats b); // b if either is not a number
INLINE void store_bytes(int8_t *to, const Ints block[BLOCK / LANES]);

// Lanes 0 and 1 of every four are one half and lanes 2 and 3 the other. Each lane gets the sum of its half.
INLINE Floats half_sums(Floats x) {
#if LANES >= 16
    x += SWAP(x, 8);
#endif
#if LANES >= 8
    x += SWAP(x, 4);
#endif
    return x + SWAP(x, 1);
}

INLINE float sum_of(Floats x) {
    x = half_sums(x);
    return (x + SWAP(x, 2))[0];
}

INLINE float largest_of(Floats x) {
#if LANES >= 16
    x = larger(x, SWAP(x, 8));
#endif
#if LANES >= 8
    x = larger(x, SWAP(x, 4));
#endif
    x = larger(x, SWAP(x, 2));
    return larger(x, SWAP(x, 1))[0];
}

// Adding this to a small float rounds it, and leaves the integer in the low bits. Unlike a cast, it is defined for NaN.
#define ROUNDER 0x1.8p23f
INLINE Ints rounded(Floats x) { return (Ints)((Words)(x + ROUNDER) - (Words)all(ROUNDER)); }
