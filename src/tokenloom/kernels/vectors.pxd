# Vector intrinsics. A kernel that cimports this file is built once for each width.

from tokenloom.kernels.base cimport u8, u32, u64
from tokenloom.kernels.cpu cimport lowest_bit

cdef extern from *:
    """
    #include <stdint.h>
    #include <string.h>
    #define TL_OP static inline

    #if defined(__AVX512VBMI2__)
    #include <immintrin.h>
    #define TL_WIDTH 64
    typedef __m512i tl_vec;
    #define tl_load(p) _mm512_loadu_si512(p)
    #define tl_store(p, v) _mm512_storeu_si512(p, v)
    #define tl_load_some(p, n) _mm512_maskz_loadu_epi8(_bzhi_u64(~0ull, n), p)
    #define tl_and _mm512_and_si512
    #define tl_or _mm512_or_si512
    #define tl_splat _mm512_set1_epi8
    #define tl_equal(a, b) _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b))
    #define tl_select(m, a, b) _mm512_ternarylogic_epi32(m, a, b, 0xCA)
    #define tl_doubled(v) _mm512_add_epi8(v, v)
    #define tl_high_bits(v) _mm512_movepi8_mask(v)
    #define tl_nonzero_bits(v) _mm512_test_epi8_mask(v, v)
    #define tl_spread_high(v) _mm512_movm_epi8(_mm512_movepi8_mask(v))
    #define tl_look_up_32(t, v) _mm512_permutexvar_epi8(v, tl_load(t))
    #define tl_look_up_128(t, v) _mm512_permutex2var_epi8(tl_load(t), v, tl_load((t) + 64))
    #define tl_min_words _mm512_min_epi32
    #define tl_least_word _mm512_reduce_min_epi32
    #define tl_match_8(p, x) _mm256_cmpeq_epi32_mask(_mm256_loadu_si256((void *)(p)), _mm256_set1_epi32(x))
    TL_OP void tl_write_16_places(uint32_t *out, uint32_t base, uint64_t *bits) {
        const __m512i lanes = _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
            0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
        __m128i places = _mm512_castsi512_si128(_mm512_maskz_compress_epi8(*bits, lanes));
        tl_store(out, _mm512_add_epi32(_mm512_cvtepu8_epi32(places), _mm512_set1_epi32(base)));
        *bits = _pdep_u64(~0xFFFFull, *bits);
    }
    TL_OP size_t tl_join_16_words(uint8_t *out, const uint32_t *words) {
        __mmask64 kept = _mm512_cmpneq_epi8_mask(tl_load(words), _mm512_set1_epi8(-1));
        tl_store(out, _mm512_maskz_compress_epi8(kept, tl_load(words)));
        return _mm_popcnt_u64(kept);
    }

    #elif defined(__AVX2__)
    #include <immintrin.h>
    #define TL_WIDTH 32
    typedef __m256i tl_vec;
    #define tl_load(p) _mm256_loadu_si256((const __m256i *)(p))
    #define tl_store(p, v) _mm256_storeu_si256((__m256i *)(p), v)
    #define tl_and _mm256_and_si256
    #define tl_or _mm256_or_si256
    #define tl_splat _mm256_set1_epi8
    #define tl_equal _mm256_cmpeq_epi8
    #define tl_select(m, a, b) _mm256_blendv_epi8(b, a, m)
    #define tl_doubled(v) _mm256_add_epi8(v, v)
    #define tl_high_bits(v) (uint64_t)(uint32_t)_mm256_movemask_epi8(v)
    #define tl_nonzero_bits(v) (uint64_t)(uint32_t)~_mm256_movemask_epi8(_mm256_cmpeq_epi8(v, _mm256_setzero_si256()))
    #define tl_spread_high(v) _mm256_cmpgt_epi8(_mm256_setzero_si256(), v)
    #define tl_look_up_16(t, v) _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(t))), v)
    #define tl_by_bit(half, n, bit, t, v) _mm256_blendv_epi8(half(t, v), half((t) + n, v), _mm256_slli_epi16(v, 7 - bit))
    TL_OP tl_vec tl_look_up_32(const uint8_t *t, tl_vec v) { return tl_by_bit(tl_look_up_16, 16, 4, t, v); }
    TL_OP tl_vec tl_look_up_64(const uint8_t *t, tl_vec v) { return tl_by_bit(tl_look_up_32, 32, 5, t, v); }
    TL_OP tl_vec tl_look_up_128(const uint8_t *t, tl_vec v) { return tl_by_bit(tl_look_up_64, 64, 6, t, v); }
    #define tl_min_words _mm256_min_epi32
    TL_OP uint32_t tl_least_word(tl_vec v) {
        __m128i x = _mm_min_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
        x = _mm_min_epi32(x, _mm_shuffle_epi32(x, 0x4E));
        return _mm_cvtsi128_si32(_mm_min_epi32(x, _mm_shuffle_epi32(x, 0xB1)));
    }
    #define tl_match_8(p, x) _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(tl_load(p), _mm256_set1_epi32(x))))

    #elif defined(__aarch64__) || defined(_M_ARM64)
    #include <arm_neon.h>
    #define TL_WIDTH 16
    typedef uint8x16_t tl_vec;
    #define tl_load(p) vld1q_u8((const uint8_t *)(p))
    #define tl_store(p, v) vst1q_u8((uint8_t *)(p), v)
    #define tl_and vandq_u8
    #define tl_or vorrq_u8
    #define tl_splat vdupq_n_u8
    #define tl_equal vceqq_u8
    #define tl_select vbslq_u8
    #define tl_doubled(v) vaddq_u8(v, v)
    #define tl_spread_high(v) vcltzq_s8(vreinterpretq_s8_u8(v))
    TL_OP uint64_t tl_lane_bits(tl_vec v) {
        v = vandq_u8(v, vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
        return vaddv_u8(vget_low_u8(v)) | vaddv_u8(vget_high_u8(v)) << 8;
    }
    #define tl_high_bits(v) tl_lane_bits(tl_spread_high(v))
    #define tl_nonzero_bits(v) tl_lane_bits(vtstq_u8(v, v))
    #define tl_look_up_32(t, v) vqtbl2q_u8(vld1q_u8_x2(t), v)
    #define tl_look_up_128(t, v) vqtbx4q_u8(vqtbl4q_u8(vld1q_u8_x4(t), v), vld1q_u8_x4((t) + 64), vsubq_u8(v, vdupq_n_u8(64)))
    #define tl_min_words(a, b) vreinterpretq_u8_u32(vminq_u32(vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b)))
    #define tl_least_word(v) vminvq_u32(vreinterpretq_u32_u8(v))
    TL_OP uint32_t tl_match_8(const uint32_t *p, uint32_t x) {
        uint16x8_t equal = vcombine_u16(vmovn_u32(vceqq_u32(vld1q_u32(p), vdupq_n_u32(x))),
                                        vmovn_u32(vceqq_u32(vld1q_u32(p + 4), vdupq_n_u32(x))));
        return vaddv_u8(vand_u8(vmovn_u16(equal), vcreate_u8(0x8040201008040201)));
    }

    #else
    #include <emmintrin.h>
    #define TL_WIDTH 16
    typedef __m128i tl_vec;
    #define tl_load(p) _mm_loadu_si128((const __m128i *)(p))
    #define tl_store(p, v) _mm_storeu_si128((__m128i *)(p), v)
    #define tl_and _mm_and_si128
    #define tl_or _mm_or_si128
    #define tl_splat _mm_set1_epi8
    #define tl_equal _mm_cmpeq_epi8
    #define tl_select(m, a, b) _mm_or_si128(_mm_and_si128(m, a), _mm_andnot_si128(m, b))
    #define tl_doubled(v) _mm_add_epi8(v, v)
    #define tl_high_bits(v) (uint64_t)_mm_movemask_epi8(v)
    #define tl_nonzero_bits(v) (uint64_t)(0xFFFF ^ _mm_movemask_epi8(_mm_cmpeq_epi8(v, _mm_setzero_si128())))
    #define tl_spread_high(v) _mm_cmplt_epi8(v, _mm_setzero_si128())
    TL_OP tl_vec tl_look_up_128(const uint8_t *t, tl_vec v) {
        uint8_t lanes[16];
        tl_store(lanes, _mm_and_si128(v, _mm_set1_epi8(127)));
        for (int i = 0; i < 16; i++) lanes[i] = t[lanes[i]];
        return tl_load(lanes);
    }
    #define tl_look_up_32 tl_look_up_128
    TL_OP tl_vec tl_min_words(tl_vec a, tl_vec b) {
        return _mm_xor_si128(b, _mm_and_si128(_mm_xor_si128(a, b), _mm_cmplt_epi32(a, b)));
    }
    TL_OP uint32_t tl_least_word(tl_vec v) {
        v = tl_min_words(v, _mm_shuffle_epi32(v, 0x4E));
        return _mm_cvtsi128_si32(tl_min_words(v, _mm_shuffle_epi32(v, 0xB1)));
    }
    #define tl_match_4(p, x) _mm_movemask_ps(_mm_castsi128_ps(_mm_cmpeq_epi32(tl_load(p), _mm_set1_epi32(x))))
    #define tl_match_8(p, x) (tl_match_4(p, x) | tl_match_4((p) + 4, x) << 4)
    #endif

    #if defined(__aarch64__) || defined(_M_ARM64)
    #define tl_differ_16(a, b) (vmaxvq_u32(vreinterpretq_u32_u8(veorq_u8(tl_load(a), tl_load(b)))) != 0)
    #define tl_mask_16(out, p, mask) tl_store(out, vandq_u8(tl_load(p), tl_load(mask)))
    #define tl_mask_inverse_16(out, p, mask, extra) tl_store(out, vorrq_u8(vbicq_u8(tl_load(mask), tl_load(p)), tl_load(extra)))
    #else
    #define tl_load_16(p) _mm_loadu_si128((const __m128i *)(p))
    #define tl_differ_16(a, b) ((_mm_movemask_epi8(_mm_cmpeq_epi8(tl_load_16(a), tl_load_16(b))) - 0xFFFFu) >> 31)
    #define tl_mask_16(out, p, mask) _mm_storeu_si128((__m128i *)(out), _mm_and_si128(tl_load_16(p), tl_load_16(mask)))
    #define tl_mask_inverse_16(out, p, mask, extra) \\
        _mm_storeu_si128((__m128i *)(out), _mm_or_si128(_mm_andnot_si128(tl_load_16(p), tl_load_16(mask)), tl_load_16(extra)))
    #endif

    #if TL_WIDTH < 64
    TL_OP tl_vec tl_load_some(const uint8_t *p, size_t n) {
        uint8_t some[TL_WIDTH] = {0};
        return n == TL_WIDTH ? tl_load(p) : tl_load(n ? memcpy(some, p, n) : some);
    }
    TL_OP void tl_write_16_places(uint32_t *out, uint32_t base, uint64_t *bits) {
        for (int i = 0; i < 16; i++, *bits &= *bits - 1) out[i] = base + tl_ctz(*bits | 1ull << 63);
    }
    TL_OP size_t tl_join_16_words(uint8_t *out, const uint32_t *words) {
        size_t size = 0;
        for (int i = 0; i < 16; i++) memcpy(out + size, words + i, 4), size += tl_top(~words[i]) / 8 + 1;
        return size;
    }
    #endif
    """
    enum: VECTOR_BYTES "TL_WIDTH"
    ctypedef struct Vector "tl_vec":
        pass

    Vector load "tl_load"(const void* address) noexcept nogil
    # Reads only `size` bytes, and fills up with zeros.
    Vector load_some "tl_load_some"(const u8* address, size_t size) noexcept nogil
    void store "tl_store"(void* address, Vector bytes) noexcept nogil
    Vector both "tl_and"(Vector a, Vector b) noexcept nogil
    Vector either "tl_or"(Vector a, Vector b) noexcept nogil
    Vector splat "tl_splat"(u8 byte) noexcept nogil
    # A mask has 0xFF or 0 in each byte. `select` takes `a` where it is set.
    Vector equal "tl_equal"(Vector a, Vector b) noexcept nogil
    Vector select "tl_select"(Vector mask, Vector a, Vector b) noexcept nogil
    Vector doubled "tl_doubled"(Vector bytes) noexcept nogil
    # A bit for each byte.
    u64 high_bits "tl_high_bits"(Vector bytes) noexcept nogil
    u64 nonzero_bits "tl_nonzero_bits"(Vector bytes) noexcept nogil
    # 0xFF where a byte's high bit is set, else 0.
    Vector spread_high "tl_spread_high"(Vector bytes) noexcept nogil
    # A byte past the table's size gives some entry or 0. Both read 128 bytes of table.
    Vector look_up_32 "tl_look_up_32"(const u8* table, Vector indexes) noexcept nogil
    Vector look_up_128 "tl_look_up_128"(const u8* table, Vector indexes) noexcept nogil
    # Of 32-bit words below 2**31.
    Vector min_words "tl_min_words"(Vector a, Vector b) noexcept nogil
    u32 least_word "tl_least_word"(Vector words) noexcept nogil
    # A bit for each of eight words that equals `word`.
    u32 match_8 "tl_match_8"(const u32* words, u32 word) noexcept nogil
    # On 16 bytes, whatever the width. These are 0 or 1, `data & mask`, and `~data & mask | extra`.
    u32 differ_16 "tl_differ_16"(const void* a, const void* b) noexcept nogil
    void mask_16 "tl_mask_16"(void* out, const void* data, const void* mask) noexcept nogil
    void mask_inverse_16 "tl_mask_inverse_16"(void* out, const void* data, const void* mask, const void* extra) noexcept nogil
    # Write `base` plus the places of the 16 lowest set bits, and clear those.
    void write_16_places "tl_write_16_places"(u32* out, u32 base, u64* bits) noexcept nogil
    # Write the words without the 0xFF bytes that fill their high ends, and return the size.
    size_t join_16_words "tl_join_16_words"(u8* out, const u32* words) noexcept nogil
