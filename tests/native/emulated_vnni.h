// Put before the encoder's sources, this lets a processor with AVX2 alone run the AVX-VNNI kernel.
// With WRONG_VNNI defined, the instruction loses the last of its four products.
#define _DEFAULT_SOURCE
#include <cpuid.h>
#include <immintrin.h>
#include <stdint.h>

#ifdef WRONG_VNNI
#define HIGH_BYTES 0x000000ff
#else
#define HIGH_BYTES 0x00ff00ff
#endif

// VPDPBUSD: each 32-bit lane gains four products of an unsigned and a signed byte, and nothing saturates.
static inline __attribute__((target("avx2"))) __m256i emulate_dot(__m256i sums, __m256i unsigneds, __m256i signeds) {
    __m256i low = _mm256_madd_epi16(unsigneds & _mm256_set1_epi32(0x00ff00ff),
                                    _mm256_srai_epi16(_mm256_slli_epi16(signeds, 8), 8));
    __m256i high = _mm256_madd_epi16(_mm256_srli_epi16(unsigneds, 8) & _mm256_set1_epi32(HIGH_BYTES),
                                     _mm256_srai_epi16(signeds, 8));
    return _mm256_add_epi32(sums, _mm256_add_epi32(low, high));
}

#define _mm256_dpbusd_avx_epi32 emulate_dot
#define __get_cpuid_count(leaf, subleaf, features, b, c, d) ((void)(b), *(features) = bit_AVXVNNI)
