// Floating-point operations that OpenCL lacks or defines differently from NumPy.

//: maximum f
HELPER $T maximum_$N($T a, $T b) { return a != a ? a : a > b ? a : b; }

//: minimum f
HELPER $T minimum_$N($T a, $T b) { return a != a ? a : a < b ? a : b; }

//: sign f
HELPER $T sign_$N($T a) { return a > ($T)0 ? ($T)1 : a < ($T)0 ? ($T)-1 : fabs(a); }

//: fmod f
// Exact long division, many bits a step, and one step for all but huge quotients.
// PoCL's own fmod does not return for some doubles.
HELPER $T fmod_$N($T a, $T b) {
    const $I exponent = as_$I(($T)INFINITY);
    const $T divisor = fabs(b), normal = divisor < ($T)$TINY ? divisor * (1 / $EPS) : divisor;
    const $T mantissa = as_$T((as_$I(normal) & ~exponent) | as_$I(($T)1));
    $T rest = IS_FINITE(a) && divisor > ($T)0 ? fabs(a) : ($T)NAN;
    while (ANY(rest >= divisor)) {
        // The divisor times a power of two, such that the quotient fits in a float's digits.
        const $T scaled = mantissa * (as_$T(as_$I(rest) & exponent) * (16 * $EPS));
        const $T step = scaled > divisor ? scaled : divisor;
        const $T left = fma(-rint(rest / step), step, rest);
        rest = rest >= divisor ? (left < ($T)0 ? left + step : left) : rest;
    }
    return copysign(rest, a);
}

//: remainder f
HELPER $T remainder_$N($T a, $T b) {
    const $T rest = fmod_$N(a, b);
    return rest == ($T)0 ? copysign(($T)0, b) : (rest < ($T)0) != (b < ($T)0) ? rest + b : rest;
}

//: floor_divide f
// Built on the exact remainder, since a / b may round up to an integer: 1 // 0.1 is 9.
HELPER $T floor_divide_$N($T a, $T b) {
    const $T rest = fmod_$N(a, b), plain = a / b, truncated = (a - rest) / b;
    const $T near = rest != ($T)0 && (rest < ($T)0) != (b < ($T)0) ? truncated - ($T)1 : truncated;
    const $T below = floor(near), whole = near - below > ($T)0.5f ? below + ($T)1 : below;
    const $T finite = near == ($T)0 ? copysign(($T)0, plain) : whole;
    return b == ($T)0 || IS_INF(a) || IS_INF(b) ? plain : finite;
}

//: log1p f
// PoCL's loses the sign of the smallest subnormal.
HELPER $T log1p_$N($T a) { return fabs(a) < ($T)$TINY ? a : log1p(a); }

//: logaddexp f
HELPER $T logaddexp_$N($T a, $T b) {
    // Equal infinities must not be subtracted.
    const $T gap = a == b ? ($T)0 : fabs(a - b);
    return maximum_$N(a, b) + log1p(exp_$N(-gap));
}

//: pow f scalar
HELPER $T pow_$N($T a, $T b) { return pow(a, b); }

//: cube f
// The square's rounding error is carried along, so that this is as accurate as pow.
HELPER $T cube_$N($T a) {
    const $T square = a * a, plain = square * a;
    return IS_FINITE(plain) ? copysign(fma(square, a, fma(a, a, -square) * a), a) : plain;
}

//: fourth_power f
HELPER $T fourth_power_$N($T a) {
    const $T square = a * a, plain = square * square;
    return IS_FINITE(plain) ? fabs(fma(square, square, 2 * square * fma(a, a, -square))) : plain;
}

//: whole_power f
// For a small whole exponent that all lanes share. `low` carries the rounding errors of `high`.
HELPER $T whole_power_$N($T a, $T b) {
    const int n = (int)UNIFORM(b), size = n < 0 ? -n : n;
    $T high = a, low = 0;
    #pragma nounroll
    for (int bit = 1 << (31 - clz(size)) >> 1; bit; bit >>= 1) {
        const $T square = high * high;
        low = fma(high + high, low, fma(high, high, -square));
        high = square;
        if (size & bit) {
            high = square * a;
            low = fma(low, a, fma(square, a, -high));
        }
    }
    $T result = high + low;
    if (n < 0) {
        const $T inverse = 1 / high;
        result = fma(inverse, fma(-inverse, low, fma(-inverse, high, ($T)1)), inverse);
    }
    // Near the ends of the range the errors cannot be held.
    const $M extreme = !(fabs(high) > ($T)($TINY / $EPS) && fabs(high) < ($T)($MAX * $EPS));
    if (!RARELY(ANY(extreme))) return result;
    if (!ANY(extreme && a != ($T)0)) return extreme ? (n < 0 ? 1 / high : high) : result;
    return extreme ? pow_$N(a, b) : result;
}

//: pow f vector
// Runtimes take negative bases one lane at a time, so the sign is put on afterwards.
HELPER $T pow_$N($T a, $T b) {
    const $T size = unsigned_pow_$N(fabs(a), b), halved = b * 0.5f;
    const $M whole = trunc(b) == b, odd = whole && trunc(halved) != halved;
    return a < ($T)0 && IS_FINITE(a) && !whole ? ($T)NAN : odd ? copysign(size, a) : size;
}

//: unsigned_pow f vector
HELPER $T unsigned_pow_$N($T a, $T b) {
#if defined(POCL_DEVICE_ADDRESS_BITS) && $BITS == 64
    // PoCL applies one lane's special case to another, so those lanes are done one by one.
    const $M ordinary = fabs(a) >= ($T)$TINY && IS_FINITE(a) && IS_FINITE(b);
    union { $T all; $S at[16]; } bases = {a}, exponents = {b}, powers;
    powers.all = pow(ordinary ? a : ($T)1, ordinary ? b : ($T)1);
    const union { $M all; long at[16]; } again = {
        !(ordinary && fabs(powers.all) >= ($T)$TINY && IS_FINITE(powers.all))};
    if (ANY(again.all)) {
        #pragma clang loop vectorize(disable) unroll(disable)
        for (int lane = 0; lane < 16; lane++)
            if (again.at[lane]) powers.at[lane] = pow(bases.at[lane], exponents.at[lane]);
    }
    return powers.all;
#else
    return pow(a, b);
#endif
}
