// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and the streams that docs/functions.md
// defines on it. A block's counter is its number in two words, then the attempt, then 0.

//: longs u scalar
typedef ulong longs_$N;

//: longs u vector
typedef ulong16 longs_$N;

//: philox u scalar
HELPER uint4 philox_$N(uint4 x, uint2 key) {
#pragma unroll
    for (int round = 0; round < 10; round++) {
        const ulong p = (ulong)x.s0 * 0xD2511F53u, q = (ulong)x.s2 * 0xCD9E8D57u;
        const uint2 mixed = (uint2)((uint)(q >> 32), (uint)(p >> 32)) ^ x.odd ^ key;
        x = (uint4)(mixed.s0, (uint)q, mixed.s1, (uint)p);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return x;
}

//: philox u vector
// Four blocks side by side. Taken as pairs of words, one multiplication serves them all.
HELPER uint16 philox_$N(uint16 x, uint2 key) {
    const ulong2 pair = (ulong2)(0xD2511F53u, 0xCD9E8D57u);
    const ulong8 multipliers = (ulong8)(pair, pair, pair, pair);
#pragma unroll
    for (int round = 0; round < 10; round++) {
        const ulong8 products = (as_ulong8(x) & 0xFFFFFFFFUL) * multipliers;
        const ulong8 mixed = (as_ulong8(x) >> 32) ^ convert_ulong2(key).s01010101;
        x = as_uint16(products).s32107654ba98fedc ^ as_uint16(mixed);
        key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
    }
    return x;
}

//: random_word u scalar
HELPER $T random_word_$N(ulong position, ulong key, $T attempt) {
    const ulong block = position / (128 / $BITS);
    const uint4 counter = (uint4)((uint)block, (uint)(block >> 32), (uint)attempt, 0);
    const uint4 x = philox_u32(counter, (uint2)((uint)key, (uint)(key >> 32)));
#if $BITS == 32
    const uint2 pair = position & 2 ? x.hi : x.lo;
    return position & 1 ? pair.s1 : pair.s0;
#else
    return position & 1 ? upsample(x.s3, x.s2) : upsample(x.s1, x.s0);
#endif
}

//: four_blocks u vector
HELPER uint16 four_blocks_$N(ulong4 blocks, ulong key, uint attempt) {
    const ulong8 counters = (ulong8)(blocks, (ulong4)attempt).s04152637;
    return philox_u32(as_uint16(counters), as_uint2(key));
}

//: scattered_words u vector
// A block for every lane. It stays out of line, so that kernels compile sooner.
static __attribute__((noinline)) void scattered_words_$N(
    $S *words, const ulong *positions, ulong key, uint attempt
) {
    union { uint16 all[4]; $S at[16][128 / $BITS]; } blocks;
#pragma unroll
    for (int four = 0; four < 4; four++)
        blocks.all[four] = four_blocks_u32(vload4(four, positions) / (128 / $BITS), key, attempt);
#pragma unroll
    for (int lane = 0; lane < 16; lane++)
        words[lane] = blocks.at[lane][positions[lane] % (128 / $BITS)];
}

//: random_word u vector
// The key and the attempt are the same in every lane.
HELPER $T random_word_$N(ulong16 position, ulong16 keys, $T attempts) {
    const ulong key = keys.s0;
    const uint attempt = attempts.s0;
    const ulong first = position.s0 / (128 / $BITS);
    const ulong16 gaps = position ^ (first * (128 / $BITS) + TO(ulong16, LANE));
    const ulong8 folded = gaps.lo | gaps.hi;
    const ulong4 quartered = folded.lo | folded.hi;
    if (__builtin_expect((quartered.s0 | quartered.s1 | quartered.s2 | quartered.s3) != 0, 0)) {
        union { ulong16 all; ulong at[16]; } positions = {position};
        union { $T all; $S at[16]; } words;
        scattered_words_$N(words.at, positions.at, key, attempt);
        return words.all;
    }
    // The lanes are whole blocks in order, so no bit goes to waste.
    const uint16 low = four_blocks_u32(first + (ulong4)(0, 1, 2, 3), key, attempt);
#if $BITS == 32
    return low;
#else
    const uint16 high = four_blocks_u32(first + (ulong4)(4, 5, 6, 7), key, attempt);
    return ($T)(as_ulong8(low), as_ulong8(high));
#endif
}

//: random_up_to u
// Lemire's method: scale a word, and try again if it is one of the few that would bring bias.
HELPER $T random_up_to_$N(longs_$N position, longs_$N key, $T largest) {
    const $T count = largest + 1;
    $T word = 0;
    $M rejected = largest == largest;
    uint attempt = 0;
    do {
        word = rejected ? random_word_$N(position, key, ($T)attempt++) : word;
        // Division is dear, and rarely needed.
        if (!ANY(word * count < count)) break;
        rejected = word * count < remainder_$N(-count, count);
    } while (ANY(rejected));
    return count == ($T)0 ? word : high_product_$N(word, count);
}
