// Elementary functions on vectors. Each lane's result depends on that lane alone.
//
// The common ones reduce the argument and sum a Taylor series in double precision, which is right to a few units in
// the last place. A lane outside the range that this covers, and any other function, goes to the C library.
#pragma once

#include "simd.hpp"

namespace {
namespace exa {

// Adding this and taking it away again rounds to a whole number, which the sum holds in its lowest bits.
constexpr double kRounder = 0x1.8p52;
// The first part has so few digits that its product with an exponent is exact.
constexpr double kLog2High = 0x1.62e42feep-1, kLog2Low = 0x1.a39ef35793c76p-33;

constexpr double factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

// The sum of weight(k) * x^(k - kFirst) for k from kFirst to kLast.
template <int kFirst, int kLast, class V, class Weight>
EXA_INLINE V series(V x, Weight weight) {
  constexpr double kWeight = weight(kFirst);
  if constexpr (kFirst == kLast)
    return V{} + kWeight;
  else
    return fma(series<kFirst + 1, kLast>(x, weight), x, V{} + kWeight);
}

template <class V>
EXA_INLINE V magnitude(V x) {
  return V(MaskFor<V>(x) & ~MaskFor<V>(-V{}));
}

// e^x as scale * (1 + rest), where scale is a power of two.
template <class V>
EXA_INLINE void split_exp(V x, V& scale, V& rest) {
  const V shifted = x * 1.4426950408889634 + kRounder, whole = shifted - kRounder;
  const V r = x - whole * kLog2High - whole * kLog2Low;
  scale = V((MaskFor<V>(shifted) + 1023) << 52);
  rest = fma(series<2, 13>(r, [](int k) { return 1 / factorial(k); }), r * r, r);
}

struct Exp {
  static constexpr double kLeast = -708, kMost = 708;
  template <class V>
  static EXA_INLINE V of(V x) {
    V scale, rest;
    split_exp(x, scale, rest);
    return scale * (1 + rest);
  }
};

struct ExpMinusOne : Exp {
  template <class V>
  static EXA_INLINE V of(V x) {
    V scale, rest;
    split_exp(x, scale, rest);
    return fma(scale, rest, scale - 1);
  }
};

struct Sinh : Exp {
  template <class V>
  static EXA_INLINE V of(V x) {
    const V e = ExpMinusOne::of(magnitude(x));
    return (e + e / (e + 1)) * select(x < 0, V{} - 0.5, V{} + 0.5);
  }
};

struct Cosh : Exp {
  template <class V>
  static EXA_INLINE V of(V x) {
    const V e = Exp::of(magnitude(x));
    return 0.5 * e + 0.5 / e;
  }
};

struct Tanh {
  static constexpr double kLeast = -kInfinity, kMost = kInfinity;
  template <class V>
  static EXA_INLINE V of(V x) {
    const V e = ExpMinusOne::of(min(2 * magnitude(x), V{} + 80));
    return select(x < 0, -e, e) / (e + 2);
  }
};

struct Log {
  static constexpr double kLeast = 0x1p-1022, kMost = 0x1p1023;
  // x is 2^exponent * (1 + f) with 1 + f between the square roots of a half and two, and log(1 + f) is 2 atanh(s).
  template <class V>
  static EXA_INLINE V of(V x) {
    using Bits = Vector<uint64_t, kLanesOf<V>>;
    const Bits biased = (Bits(x) + (0x3ff0000000000000 - 0x3fe6a09e667f3bcd)) >> 52;
    const V exponent = V(biased + Bits(V{} + kRounder)) - (kRounder + 1023),
            f = V(Bits(x) - ((biased - 1023) << 52)) - 1;
    const V s = f / (2 + f), odd = s * s * series<1, 10>(s * s, [](int k) { return 2.0 / (2 * k + 1); });
    return exponent * kLog2High + (f - (s * (f - odd) - exponent * kLog2Low));
  }
};

// The sine, a number of quarter turns on.
template <int kQuarters>
struct Sine {
  static constexpr double kLeast = -1e6, kMost = 1e6;
  template <class V>
  static EXA_INLINE V of(V x) {
    const V shifted = x * 0.6366197723675814 + kRounder, whole = shifted - kRounder;
    // A quarter turn in parts of 33 bits, so each product is exact.
    const V r = x - whole * 0x1.921fb544p0 - whole * 0x1.0b4611a6p-34 - whole * 0x1.3198a2ep-69 -
                whole * 0x1.b839a252049c1p-104;
    const V square = r * r;
    const V sine =
        fma(r * square, series<1, 8>(square, [](int k) { return (k % 2 ? -1 : 1) / factorial(2 * k + 1); }), r);
    const V cosine = series<0, 8>(square, [](int k) { return (k % 2 ? -1 : 1) / factorial(2 * k); });
    const MaskFor<V> quarter = MaskFor<V>(shifted) + kQuarters;
    return V(MaskFor<V>(select(-(quarter & 1), cosine, sine)) ^ ((quarter & 2) << 62));
  }
};

struct Tangent : Sine<0> {
  template <class V>
  static EXA_INLINE V of(V x) {
    return Sine<0>::of(x) / Sine<1>::of(x);
  }
};

// Not inlined: its constants would crowd the kernel's registers, and each use would lengthen the build.
template <class Function, double (*kExact)(double)>
__attribute__((noinline, const)) Lanes<double>::Of<double> in_register(Lanes<double>::Of<double> x) {
  auto result = Function::of(x);
  const auto is_covered = (x >= Function::kLeast) & (x <= Function::kMost);
  if (combine_lanes<Sum>(is_covered) != -kLanesOf<decltype(x)>)
    for (int lane = 0; lane < kLanesOf<decltype(x)>; lane++)
      if (!is_covered[lane]) result[lane] = kExact(x[lane]);
  return result;
}

template <class Function, double (*kExact)(double), class V>
EXA_INLINE V in_doubles(V x) {
  using Half = Vector<Element<V>, Lanes<double>::kCount>;
  Half parts[sizeof(V) / sizeof(Half)];
  __builtin_memcpy(parts, &x, sizeof x);
  for (Half& part : parts) part = convert<Element<V>>(in_register<Function, kExact>(convert<double>(part)));
  __builtin_memcpy(&x, parts, sizeof x);
  return x;
}

#define EXA_BY_SERIES(name, Function)       \
  template <class V, class = Element<V>>    \
  EXA_INLINE V name(V a) {                  \
    return in_doubles<Function, ::name>(a); \
  }
EXA_BY_SERIES(exp, Exp)
EXA_BY_SERIES(expm1, ExpMinusOne)
EXA_BY_SERIES(sinh, Sinh)
EXA_BY_SERIES(cosh, Cosh)
EXA_BY_SERIES(tanh, Tanh)
EXA_BY_SERIES(log, Log)
EXA_BY_SERIES(sin, Sine<0>)
EXA_BY_SERIES(cos, Sine<1>)
EXA_BY_SERIES(tan, Tangent)

// Where an instruction exists, as for sqrt, fabs and floor, the compiler joins the lanes again.
#define EXA_BY_LANE(name)                                                        \
  template <class V, class = Element<V>>                                         \
  EXA_INLINE V name(V a) {                                                       \
    return make_vector<V>([a](int lane) EXA_IN_PLACE { return name(a[lane]); }); \
  }
#define EXA_BY_LANE_OF_TWO(name)                                                             \
  template <class V, class = Element<V>>                                                     \
  EXA_INLINE V name(V a, V b) {                                                              \
    return make_vector<V>([a, b](int lane) EXA_IN_PLACE { return name(a[lane], b[lane]); }); \
  }
EXA_RARER_FUNCTIONS(EXA_BY_LANE)
EXA_FUNCTIONS_OF_TWO(EXA_BY_LANE_OF_TWO)

}  // namespace exa
}  // namespace
