// What the solver and its row kernels share.
//
// Kernels are compiled once for each instruction set, and a linker keeps only one copy of an inline function with
// external linkage. So everything here has internal linkage, and no template of the standard library is used.
#pragma once

#include <math.h>
#include <stdint.h>

// The points from `begin` up to `end`. An axis that the domain lacks has the one index 0.
struct ExaBox {
  int64_t begin[3], end[3];
};

// Within so many rows along y and z, an index loses the bits of `fold` from its distance to `begin`.
struct ExaRing {
  int64_t begin[2], count[2], fold[2];
};

// The memory that a chain needs next, as a list that its kernels work off together.
struct ExaFetches {
  struct Range {
    uintptr_t begin, end;
    bool is_last;  // It is never left.
  };
  const Range* range;
  uintptr_t next, end, bytes_per_step;
  int64_t steps;
};

// What a chain tells a kernel beside its box.
struct ExaPass {
  ExaFetches* fetches;
  ExaRing rings[4];
};

typedef void (*ExaKernel)(const void* arguments, const ExaBox& box, const ExaPass& pass);

// For a lambda: what it captures stays in registers only if it is inlined.
#if defined(__GNUC__)
#define EXA_IN_PLACE __attribute__((always_inline))
#else
#define EXA_IN_PLACE
#endif
#define EXA_INLINE inline EXA_IN_PLACE

namespace {
namespace exa {

using Index = int64_t;
using Int = int32_t;
using Box = ExaBox;
using Kernel = ExaKernel;

constexpr int kAxes = 3;
constexpr double kInfinity = HUGE_VAL;
constexpr double kNotANumber = NAN;

// Long rows are worked on in segments that start at multiples of this, so that a row's scratch fits on the stack.
constexpr Index kSegment = 1024;

// Both round down, also below zero.
constexpr Index modulo(Index value, Index by) { return (value % by + by) % by; }
constexpr Index half(Index value) { return value >> 1; }
constexpr Index round_down(Index value, Index power_of_two) { return value & -power_of_two; }

template <class T>
EXA_INLINE T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
EXA_INLINE T max(T a, T b) {
  return a < b ? b : a;
}

#if defined(__FMA__) || defined(__aarch64__)
EXA_INLINE double fma(double a, double b, double c) { return ::fma(a, b, c); }
EXA_INLINE float fma(float a, float b, float c) { return ::fmaf(a, b, c); }
#else
EXA_INLINE double fma(double a, double b, double c) { return a * b + c; }
EXA_INLINE float fma(float a, float b, float c) { return a * b + c; }
#endif

// Truncates, and is defined for every number.
EXA_INLINE Int to_int(double value) { return value == value ? Int(min(max(value, -2147483648.0), 2147483647.0)) : 0; }

#define EXA_COMMON_FUNCTIONS(each) \
  each(exp) each(expm1) each(sinh) each(cosh) each(tanh) each(log) each(sin) each(cos) each(tan)
#define EXA_RARER_FUNCTIONS(each)                                                                                   \
  each(sqrt) each(fabs) each(trunc) each(floor) each(ceil) each(round) each(cbrt) each(exp2) each(log2) each(log10) \
      each(log1p) each(asin) each(acos) each(atan) each(asinh) each(acosh)
#define EXA_FUNCTIONS_OF_TWO(each) each(pow) each(fmod) each(hypot) each(copysign) each(atan2)

#define EXA_OF_ONE(name)                                 \
  EXA_INLINE double name(double a) { return ::name(a); } \
  EXA_INLINE float name(float a) { return ::name##f(a); }
#define EXA_OF_TWO(name)                                              \
  EXA_INLINE double name(double a, double b) { return ::name(a, b); } \
  EXA_INLINE float name(float a, float b) { return ::name##f(a, b); }
EXA_COMMON_FUNCTIONS(EXA_OF_ONE)
EXA_RARER_FUNCTIONS(EXA_OF_ONE)
EXA_FUNCTIONS_OF_TWO(EXA_OF_TWO)

// The distances between neighbours on one level, in elements. Along x it is 1.
struct Strides {
  Index y, z;
  Index odd;  // From a split row's even points to its odd ones.
};

// Where a split row holds the point i0: the odd points follow the even ones.
EXA_INLINE Index split(Index i0, Strides strides) { return (-(i0 & 1) & strides.odd) + half(i0); }

// Where the row (i1, i2) of a field starts that may be in a ring.
EXA_INLINE Index row_in(const ExaRing& ring, Strides strides, Index i1, Index i2) {
  const Index y = i1 - ring.begin[0], z = i2 - ring.begin[1];
  const Index inside = -Index((uint64_t(y) < uint64_t(ring.count[0])) & (uint64_t(z) < uint64_t(ring.count[1])));
  return (i1 - (y & ring.fold[0] & inside)) * strides.y + (i2 - (z & ring.fold[1] & inside)) * strides.z;
}

// The same value, which the compiler must keep in one piece and not add up again from its parts inside a loop.
template <class T>
EXA_INLINE T precomputed(T value) {
#if defined(__GNUC__)
  asm("" : "+r"(value));
#endif
  return value;
}

// Calls row(begin, end, i1, i2) for each row, in the order of a plain loop.
template <class Row>
EXA_INLINE void for_each_row(const Box box, Row row) {
  for (Index i2 = box.begin[2]; i2 < box.end[2]; i2++)
    for (Index i1 = box.begin[1]; i1 < box.end[1]; i1++) row(box.begin[0], box.end[0], i1, i2);
}

// The same for each segment of each row.
template <class Row>
EXA_INLINE void for_each_segment(const Box& box, Row row) {
  for_each_row(box, [&](Index begin, Index row_end, Index i1, Index i2) EXA_IN_PLACE {
    do {
      const Index end = min(row_end, round_down(begin, kSegment) + kSegment);
      row(begin, end, i1, i2);
      begin = end;
    } while (begin < row_end);
  });
}

// The points of a row whose index leaves `residue` when divided by kModulus.
template <int kModulus>
struct Stripe {
  Index residue;
  Index first_from(Index begin) const { return begin + modulo(residue - begin, kModulus); }
};

// Works off a chain's fetches while a kernel runs: a little at each step, since a burst stalls the core.
class Fetcher {
 public:
  EXA_INLINE Fetcher(ExaFetches& fetches, const Box& box, uintptr_t points_per_step)
      : fetches_(fetches), next_(fetches.next), step_(fetches.bytes_per_step) {
    const uintptr_t steps = (uintptr_t(box.end[0] - box.begin[0]) + points_per_step - 1) / points_per_step;
    fetches.steps += Index(steps) * (box.end[1] - box.begin[1]) * (box.end[2] - box.begin[2]);
  }
  EXA_INLINE ~Fetcher() { fetches_.next = next_; }

  EXA_INLINE void start_row() {
    if (next_ < fetches_.end) return;
    const ExaFetches::Range& range = *++fetches_.range;
    next_ = range.begin, fetches_.end = range.end;
    if (range.is_last) step_ = fetches_.bytes_per_step = 0;
  }

  EXA_INLINE void step() {
#if defined(__GNUC__)
    __builtin_prefetch(reinterpret_cast<const void*>(next_));
#endif
    next_ += step_;
  }

 private:
  ExaFetches& fetches_;
  uintptr_t next_, step_;
};

// The ways to reduce. Each works on numbers and on vectors.
struct Sum {
  static constexpr double kNeutral = 0;
  template <class T>
  static EXA_INLINE T of(T a, T b) {
    return a + b;
  }
};
struct Product {
  static constexpr double kNeutral = 1;
  template <class T>
  static EXA_INLINE T of(T a, T b) {
    return a * b;
  }
};
struct Least {
  static constexpr double kNeutral = kInfinity;
  template <class T>
  static EXA_INLINE T of(T a, T b) {
    return min(a, b);
  }
};
struct Greatest {
  static constexpr double kNeutral = -kInfinity;
  template <class T>
  static EXA_INLINE T of(T a, T b) {
    return max(a, b);
  }
};

template <class Way, class T>
EXA_INLINE T neutral() {
  return T(0.5) == T(0) ? T(to_int(Way::kNeutral)) : T(Way::kNeutral);
}

// One result of a reduction for each segment of each row. They are combined in a fixed order, so the total has the
// same bits however the rows were shared out.
struct Partials {
  double* values;
  Index count, segments, rows;
  Index first[kAxes];

  double& at(Index i0, Index i1, Index i2) const {
    return values[((i2 - first[2]) * rows + i1 - first[1]) * segments + uint64_t(i0 - first[0]) / kSegment];
  }
};

// How one axis of a level maps to the next coarser level.
//
// Fine point i takes 1 - share(i) of coarse point i / 2 and share(i) of the next; restriction is the transpose times
// `ratio`. That holds for an odd number of cells too: the coarse grid then has (n + 1) / 2, so the two grids drift
// apart by only half a coarse cell from end to end, and the share is linear in i among the even and the odd points.
struct AxisMap {
  bool halves;
  double base[2], slope[2];  // By the parity of i.
  double ratio;

  double share(Index i) const { return base[i & 1] + slope[i & 1] * double(i); }
  bool drifts() const { return slope[1] != 0; }
};

struct Transfer {
  const AxisMap* axes[kAxes];
};

enum Direction { kRestrict, kProlong };

// The field that a transfer reads, shifted by the access's offset.
template <class T>
struct Source {
  const T* origin;
  Strides strides;
  bool is_split;
  const ExaRing* ring;  // Or null.
  Index offset[kAxes];

  EXA_INLINE const T* row(Index i1, Index i2) const {
    i1 += offset[1], i2 += offset[2];
    return origin + (ring ? row_in(*ring, strides, i1, i2) : i1 * strides.y + i2 * strides.z);
  }
  EXA_INLINE Index place(Index i0) const { return is_split ? split(i0 + offset[0], strides) : i0 + offset[0]; }
};

// The points of the other level that one point sums along one axis.
struct Taps {
  Index index[4];
  double weight[4];
  int count = 0;

  EXA_INLINE Taps(Direction direction, const AxisMap& map, Index i) {
    if (!map.halves) {
      add(i, 1);
    } else if (direction == kProlong) {
      add(half(i), 1 - map.share(i));
      add(half(i) + 1, map.share(i));
    } else {
      for (Index fine = 2 * i - 2; fine < 2 * i; fine++) add(fine, map.ratio * map.share(fine));
      for (Index fine = 2 * i; fine < 2 * i + 2; fine++) add(fine, map.ratio * (1 - map.share(fine)));
    }
  }

  EXA_INLINE void add(Index at, double share) {
    if (share != 0) index[count] = at, weight[count++] = share;
  }
};

template <class T>
T transfer_at(Direction direction, const Transfer& transfer, const Source<T>& source, Index i0, Index i1, Index i2) {
  const Taps x(direction, *transfer.axes[0], i0), y(direction, *transfer.axes[1], i1),
      z(direction, *transfer.axes[2], i2);
  T sum = 0;
  for (int k = 0; k < z.count; k++)
    for (int j = 0; j < y.count; j++)
      for (int i = 0; i < x.count; i++)
        sum +=
            T(x.weight[i] * y.weight[j] * z.weight[k]) * source.row(y.index[j], z.index[k])[source.place(x.index[i])];
  return sum;
}

}  // namespace exa
}  // namespace
