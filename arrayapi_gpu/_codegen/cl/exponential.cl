// Exponentials and logarithms for CPUs. The runtimes' own are calls, around which every live vector
// is spilled. The polynomials are minimax fits.

//: exp,expm1,log,tanh f scalar
HELPER $T ${NAME}_$N($T a) { return $NAME(a); }

//: reduced_expm1 f vector
// Splits a into n * log(2) + r. Returns expm1(r), and leaves n + bias in the low bits of `power`.
HELPER $T reduced_expm1_$N($T a, int bias, $U *power) {
    const $T rounder = 1.5f / $EPS + bias;
    const $T shifted = fma(a, ($T)1.4426950408889634$F, rounder), n = shifted - rounder;
    *power = as_$U(shifted);
#if $BITS == 32
    const $T r = fma(n, ($T)1.9046543e-09f, fma(n, ($T)-0.6931472f, a));
    $T q = fma(r, ($T)0.00138646f, ($T)0.008366551f);
    q = fma(r, q, ($T)0.041667502f);
    q = fma(r, q, ($T)0.16666543f);
    q = fma(r, q, ($T)0.49999997f);
#else
    const $T r = fma(n, ($T)-2.3190468138462996e-17$F, fma(n, ($T)-0.6931471805599453$F, a));
    $T q = fma(r, ($T)2.089154050862707e-09$F, ($T)2.5109183580325654e-08$F);
    q = fma(r, q, ($T)2.755734613787177e-07$F);
    q = fma(r, q, ($T)2.7557243782993773e-06$F);
    q = fma(r, q, ($T)2.4801587245552308e-05$F);
    q = fma(r, q, ($T)0.00019841269886564442$F);
    q = fma(r, q, ($T)0.0013888888888919804$F);
    q = fma(r, q, ($T)0.008333333333321445$F);
    q = fma(r, q, ($T)0.041666666666666616$F);
    q = fma(r, q, ($T)0.16666666666666677$F);
    q = fma(r, q, ($T)0.5f);
#endif
    return fma(r * r, q, r);
}

//: exp f vector
HELPER $T exp_$N($T a) {
    const int digits = $BITS == 32 ? 23 : 52, bias = $BITS == 32 ? 127 : 1023;
    $U power;
    const $T p = reduced_expm1_$N(a, bias, &power), scale = as_$T(power << digits);
    if (!RARELY(ANY(fabs(a) > ($T)($BITS == 32 ? 87 : 708)))) return fma(p, scale, scale);
    // Here 2**n itself may be out of range. Processors take up to a hundred cycles to underflow, so a
    // subnormal result is made as a count of the smallest ones.
    const $M low = a < ($T)($BITS == 32 ? -87.5f : -708.5f), high = a > ($T)1;
    const $T moved = as_$T((power + (low ? ($U)(bias + digits - 1) : as_$U(high))) << digits);
    const $T value = fma(p, moved, moved), whole = 1 / $EPS;
    const $T result = low ? as_$T(as_$U(value + whole) - as_$U(whole)) : high ? 2 * value : value;
    const $M vanishes = a < ($T)($BITS == 32 ? -104 : -746);
    return vanishes ? ($T)0 : a > ($T)($BITS == 32 ? 89 : 710) ? ($T)INFINITY : result;
}

//: tanh f vector
HELPER $T tanh_$N($T a) {
    const $T twice = 2 * fabs(a);
    $U power;
    const $T p = reduced_expm1_$N(twice > ($T)40 ? ($T)40 : twice, $BITS == 32 ? 127 : 1023, &power);
    const $T scale = as_$T(power << ($BITS == 32 ? 23 : 52)), excess = fma(p, scale, scale - 1);
    return copysign(excess / (excess + 2), a);
}

//: expm1 f vector
HELPER $T expm1_$N($T a) {
    const int digits = $BITS == 32 ? 23 : 52, bias = $BITS == 32 ? 127 : 1023;
    const $T highest = $BITS == 32 ? 89 : 710;
    $U power;
    const $T p = reduced_expm1_$N(a < ($T)-40 ? ($T)-40 : a > highest ? highest : a, bias - 1, &power);
    // Half of 2**n is always in range. Near 0, halving p might round it.
    const $T half_scale = as_$T(power << digits);
    return fabs(a) < ($T)$EPS * $EPS ? a : 2 * fma(p, half_scale, half_scale - 0.5f);
}

//: log f vector
HELPER $T log_$N($T a) {
    // a is (1 + f) * 2**n, with 1 + f between sqrt(1/2) and sqrt(2).
    const int digits = $BITS == 32 ? 23 : 52, bias = $BITS == 32 ? 127 : 1023;
    const $U one = as_$U(($T)1), power = (as_$U(a) + (one - as_$U(($T)0.70710678f))) >> digits;
    const $T f = as_$T(as_$U(a) + one - (power << digits)) - 1;
    const $T n = as_$T(power | as_$U(($T)(1 / $EPS))) - (1 / $EPS + bias);
    // log(1 + f) is 2 * atanh(s), written so that the rounding of s touches only small terms.
    const $T s = f / (2 + f), z = s * s, half_square = 0.5f * f * f;
#if $BITS == 32
    const $T q = fma(z, fma(z, ($T)0.29870942f, ($T)0.3997758f), ($T)0.66666776f);
    const $T high = 0.6931472f, low = -1.9046543e-09f;
#else
    $T q = fma(z, ($T)0.14796963448529815$F, ($T)0.1531394795870036$F);
    q = fma(z, q, ($T)0.18183568422036261$F);
    q = fma(z, q, ($T)0.22222198491648007$F);
    q = fma(z, q, ($T)0.28571428743226046$F);
    q = fma(z, q, ($T)0.3999999999941057$F);
    q = fma(z, q, ($T)0.6666666666666735$F);
    const $T high = 0.6931471805599453$F, low = 2.3190468138462996e-17$F;
#endif
    const $T small = fma(s, fma(z, q, half_square), fma(n, low, -half_square));
    const $T result = fma(n, high, f + small);
    const $M odd = !(a >= ($T)$TINY && a < ($T)INFINITY);
    if (RARELY(ANY(odd))) return odd ? log(a) : result;
    return result;
}
