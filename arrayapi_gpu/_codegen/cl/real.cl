// Floating-point operations that OpenCL lacks or defines differently from NumPy.

//: maximum f
HELPER $T maximum_$N($T a, $T b) { return a != a ? a : a > b ? a : b; }

//: minimum f
HELPER $T minimum_$N($T a, $T b) { return a != a ? a : a < b ? a : b; }

//: sign f
HELPER $T sign_$N($T a) { return a > ($T)0 ? ($T)1 : a < ($T)0 ? ($T)-1 : fabs(a); }

//: remainder f
HELPER $T remainder_$N($T a, $T b) {
    const $T rest = fmod(a, b);
    return rest == ($T)0 ? copysign(($T)0, b) : (rest < ($T)0) != (b < ($T)0) ? rest + b : rest;
}

//: floor_divide f
// Built on the exact remainder, since a / b may round up to an integer: 1 // 0.1 is 9.
HELPER $T floor_divide_$N($T a, $T b) {
    const $T rest = fmod(a, b), plain = a / b, truncated = (a - rest) / b;
    const $T near = rest != ($T)0 && (rest < ($T)0) != (b < ($T)0) ? truncated - ($T)1 : truncated;
    const $T below = floor(near), whole = near - below > ($T)0.5f ? below + ($T)1 : below;
    const $T finite = near == ($T)0 ? copysign(($T)0, plain) : whole;
    return b == ($T)0 || IS_INF(a) || IS_INF(b) ? plain : finite;
}

//: logaddexp f
HELPER $T logaddexp_$N($T a, $T b) {
    // Equal infinities must not be subtracted.
    const $T gap = a == b ? ($T)0 : fabs(a - b);
    return maximum_$N(a, b) + log1p(exp(-gap));
}

//: sin,cos,tan f scalar
HELPER $T ${NAME}_$N($T a) { return $NAME(a); }

//: sin,cos,tan f vector
// One large lane sends all of PoCL's lanes down another path, which changes their last bits.
HELPER $T ${NAME}_$N($T a) {
    const $M large = fabs(a) >= ($T)($BITS == 32 ? 8388608.0f : 1e30f);
    if (!ANY(large)) return $NAME(a);
    return large ? $NAME(a) : $NAME(large ? ($T)0 : a);
}
