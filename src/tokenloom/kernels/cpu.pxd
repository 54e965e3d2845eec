# Scalar intrinsics. Vector ones are in vectors.pxd, whose users are built once for each width.

from libc.stdint cimport uint16_t, uint32_t, uint64_t

cdef extern from *:
    """
    #include <stdint.h>
    #include <stdlib.h>
    #include <string.h>
    #ifdef _MSC_VER
    #include <intrin.h>
    #pragma fp_contract(off)
    static inline int tl_ctz(uint64_t x) { unsigned long i; _BitScanForward64(&i, x); return i; }
    static inline int tl_top(uint64_t x) { unsigned long i; _BitScanReverse64(&i, x); return i; }
    static inline int tl_popcount(uint64_t x) {
        x -= x >> 1 & 0x5555555555555555;
        x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
        return (int)(((x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56);
    }
    #ifdef _M_ARM64
    #define tl_prefetch(p) __prefetch(p)
    #else
    #define tl_prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
    #endif
    #define tl_rarely(x) (x)
    #else
    #define tl_ctz(x) __builtin_ctzll(x)
    #define tl_top(x) (63 - __builtin_clzll(x))
    #define tl_popcount(x) __builtin_popcountll(x)
    #define tl_prefetch(p) __builtin_prefetch(p)
    #define tl_rarely(x) __builtin_expect(!!(x), 0)
    #endif

    #if defined(__x86_64__) && !defined(_MSC_VER)
    #define tl_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    #define tl_has_avx512() (__builtin_cpu_supports("avx512vbmi2") \\
        && __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vl"))
    #else
    #define tl_has_avx2() 0
    #define tl_has_avx512() 0
    #endif

    static inline uint16_t tl_load16(const void *p) { uint16_t x; memcpy(&x, p, 2); return x; }
    static inline uint32_t tl_load32(const void *p) { uint32_t x; memcpy(&x, p, 4); return x; }
    static inline uint64_t tl_load64(const void *p) { uint64_t x; memcpy(&x, p, 8); return x; }
    static inline void tl_store32(void *p, uint32_t x) { memcpy(p, &x, 4); }
    static inline void tl_store64(void *p, uint64_t x) { memcpy(p, &x, 8); }

    #ifdef __linux__
    #include <sys/mman.h>
    #define tl_want_huge_pages(p, n) madvise((void *)((uintptr_t)(p) & -4096), (n) + ((uintptr_t)(p) & 4095), MADV_HUGEPAGE)
    #define tl_allocate_aligned aligned_alloc
    #else
    #define tl_want_huge_pages(p, n) ((void)0)
    #define tl_allocate_aligned(alignment, n) malloc(n)
    #endif
    """
    # The lowest and the highest set bit. `bits` must not be 0.
    int lowest_bit "tl_ctz"(uint64_t bits) noexcept nogil
    int highest_bit "tl_top"(uint64_t bits) noexcept nogil
    int popcount "tl_popcount"(uint64_t bits) noexcept nogil
    void prefetch "tl_prefetch"(const void* address) noexcept nogil
    bint rarely "tl_rarely"(bint condition) noexcept nogil
    bint has_avx2 "tl_has_avx2"() noexcept nogil
    bint has_avx512 "tl_has_avx512"() noexcept nogil
    # Unaligned, little-endian.
    uint16_t load16 "tl_load16"(const void* address) noexcept nogil
    uint32_t load32 "tl_load32"(const void* address) noexcept nogil
    uint64_t load64 "tl_load64"(const void* address) noexcept nogil
    void store32 "tl_store32"(void* address, uint32_t value) noexcept nogil
    void store64 "tl_store64"(void* address, uint64_t value) noexcept nogil
    void want_huge_pages "tl_want_huge_pages"(void* address, size_t size) noexcept nogil
    # Aligned only where huge pages can be asked for. `realloc` and `free` take the result.
    void* allocate_aligned "tl_allocate_aligned"(size_t alignment, size_t size) noexcept nogil
