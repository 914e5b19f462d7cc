// Sines and cosines for CPUs, inline for the reason in exponential.cl.

//: sin,cos,tan f scalar
HELPER $T ${NAME}_$N($T a) { return $NAME(a); }

//: shifted_sine f vector
// Returns sin(a + quarters * pi / 2), for an a that is not negative and not huge.
HELPER $T shifted_sine_$N($T a, int quarters) {
    const $T rounder = 1.5f / $EPS;
    const $T shifted = fma(a, ($T)0.6366197723675814$F, rounder), n = shifted - rounder;
#if $BITS == 32
    const $T near = fma(n, ($T)4.371139e-08f, fma(n, ($T)-1.5707964f, a));
    const $T r = fma(n, ($T)1.7151245e-15f, near), z = r * r;
    const $T s = fma(z, fma(z, ($T)-0.00019507635f, ($T)0.008332105f), ($T)-0.16666654f);
    const $T c = fma(z, fma(z, ($T)2.4429626e-05f, ($T)-0.0013887295f), ($T)0.041666646f);
#else
    const $T near = fma(n, ($T)-6.123233995736766e-17$F, fma(n, ($T)-1.5707963267948966$F, a));
    const $T r = fma(n, ($T)1.4973849048591698e-33$F, near), z = r * r;
    $T s = fma(z, ($T)1.5895893667201246e-10$F, ($T)-2.5050741501556875e-08$F);
    s = fma(z, s, ($T)2.755731357744052e-06$F);
    s = fma(z, s, ($T)-0.00019841269829446538$F);
    s = fma(z, s, ($T)0.008333333333321908$F);
    s = fma(z, s, ($T)-0.1666666666666663$F);
    $T c = fma(z, ($T)-1.1358726213269583e-11$F, ($T)2.087570502215081e-09$F);
    c = fma(z, c, ($T)-2.755731421487109e-07$F);
    c = fma(z, c, ($T)2.480158728899684e-05$F);
    c = fma(z, c, ($T)-0.0013888888888873338$F);
    c = fma(z, c, ($T)0.041666666666666595$F);
#endif
    // The last two bits of the quadrant pick the polynomial and the sign.
    const $U quadrant = as_$U(shifted) + ($U)quarters;
    const $T sine = fma(z * r, s, r), cosine = fma(z, fma(z, c, ($T)-0.5f), ($T)1);
    const $T picked = as_$I(quadrant << ($BITS - 1)) ? cosine : sine;
    return as_$T(as_$U(picked) ^ quadrant >> 1 << ($BITS - 1));
}

//: sin f vector
HELPER $T sin_$N($T a) {
    const $T result = as_$T(as_$U(shifted_sine_$N(fabs(a), 0)) ^ (as_$U(a) & as_$U(($T)-0.0f)));
    const $M far = fabs(a) > ($T)($BITS == 32 ? 0x1p17f : 0x1p40f);
    if (RARELY(ANY(far))) return far ? BY_SIZE(sin, $T, a) : result;
    return result;
}

//: cos f vector
HELPER $T cos_$N($T a) {
    const $T result = shifted_sine_$N(fabs(a), 1);
    const $M far = fabs(a) > ($T)($BITS == 32 ? 0x1p17f : 0x1p40f);
    if (RARELY(ANY(far))) return far ? BY_SIZE(cos, $T, a) : result;
    return result;
}

//: tan f vector
HELPER $T tan_$N($T a) { return ANY(IS_HUGE(a)) ? BY_SIZE(tan, $T, a) : tan(a); }
