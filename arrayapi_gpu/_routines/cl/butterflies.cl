// Roots of unity, and short Fourier transforms in place, in the address space `LINE`. A `number`
// is a complex `pair`, or those of several lines side by side. The file that includes this one
// defines all three, `times` a pair, and `times_minus_i`.

#define HALF_ROOT_TWO 0.70710678118654752440$F

// A root of unity of a large order, from two short tables. The first holds each fine step
// less one, so that the result is nearly as accurate as an entry.
INLINE pair root(global const pair *table, int fine_bits, long power) {
    const long fine = 1L << fine_bits;
    const pair a = table[fine + (power >> fine_bits)], b = table[power & (fine - 1)];
    return a + (pair)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

INLINE void dft2(number *a, number *b) {
    const number difference = *a - *b;
    *a += *b;
    *b = difference;
}

INLINE void dft4(number *v) {
    dft2(v, v + 2);
    dft2(v + 1, v + 3);
    const number sum = v[1], odd = v[2], turned = times_minus_i(v[3]);
    v[2] = v[0] - sum;
    v[0] += sum;
    v[1] = odd + turned;
    v[3] = odd - turned;
}

INLINE void dft8(number *v) {
    number even[4] = {v[0], v[2], v[4], v[6]}, odd[4] = {v[1], v[3], v[5], v[7]};
    dft4(even);
    dft4(odd);
    odd[1] = (odd[1] + times_minus_i(odd[1])) * HALF_ROOT_TWO;
    odd[2] = times_minus_i(odd[2]);
    odd[3] = (times_minus_i(odd[3]) - odd[3]) * HALF_ROOT_TWO;
    #pragma unroll
    for (int k = 0; k < 4; k++) {
        v[k] = even[k] + odd[k];
        v[k + 4] = even[k] - odd[k];
    }
}

// Terms j and radix - j have conjugate factors, and so do results k and radix - k.
INLINE void dft_odd(number *v, const int radix, global const pair *roots, int step) {
    number sums[7], differences[7];
    const number first = v[0];
    #pragma unroll
    for (int j = 1; j <= radix / 2; j++) {
        sums[j] = v[j] + v[radix - j];
        differences[j] = times_minus_i(v[radix - j] - v[j]);
        v[0] += sums[j];
    }
    #pragma unroll
    for (int k = 1; k <= radix / 2; k++) {
        number cosines = first, sines = (number)(0);
        #pragma unroll
        for (int j = 1; j <= radix / 2; j++) {
            const pair w = roots[j * k % radix * step];
            cosines += sums[j] * w.x;
            sines += differences[j] * w.y;
        }
        v[k] = cosines + sines;
        v[radix - k] = cosines - sines;
    }
}

// Decimation in frequency: transform `radix` elements, and turn each by a further `turn` roots.
INLINE void butterfly(LINE number *first, const int radix, int gap, int turn, int size,
                      global const pair *roots) {
    number v[13];
    #pragma unroll
    for (int j = 0; j < radix; j++) v[j] = first[j * gap];
    if (radix == 2) dft2(v, v + 1);
    else if (radix == 4) dft4(v);
    else if (radix == 8) dft8(v);
    else dft_odd(v, radix, roots, size / radix);
    #pragma unroll
    for (int j = 0; j < radix; j++)
        first[j * gap] = j && turn ? times(v[j], roots[j * turn]) : v[j];
}
