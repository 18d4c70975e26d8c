// Portable vectors over the vector types of g++ and clang++. EXA_VECTOR_BYTES is the width of a register.
//
// A kernel has as many lanes as its widest type allows. Rows are aligned and padded, so a vector in memory belongs to
// one row, and loads may run a few vectors past a row's ends.
#pragma once

#include "common.hpp"

#if defined(__x86_64__) && EXA_VECTOR_BYTES > 16
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace {
namespace exa {

// An alias template would silently lose the attribute.
template <class T, int kLanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(sizeof(T) * kLanes)));
  typedef T InMemory __attribute__((vector_size(sizeof(T) * kLanes), aligned(sizeof(T)), may_alias));
};
template <class T, int kLanes>
using Vector = typename VectorOf<T, kLanes>::Type;

template <class T>
T element_of(T);
template <class V>
using Element = decltype(element_of(V{}[0]));
template <class V>
constexpr int kLanesOf = sizeof(V) / sizeof(Element<V>);
// All bits of a lane are set, or none.
template <class V>
using MaskFor = decltype(V{} < V{});

template <int... kIndices>
struct Sequence {};
template <int kCount, int... kIndices>
struct Counting : Counting<kCount - 1, kCount - 1, kIndices...> {};
template <int... kIndices>
struct Counting<0, kIndices...> : Sequence<kIndices...> {};

template <class V, class Source, int... kLane>
EXA_INLINE V shuffle(V a, V b, Source source, Sequence<kLane...>) {
#if defined(__clang__) || __GNUC__ >= 12
  return __builtin_shufflevector(a, b, source(kLane)...);
#else
  return __builtin_shuffle(a, b, MaskFor<V>{source(kLane)...});
#endif
}

// Lane i of the result is lane (kFirst + i * kStep) / kRepeat of a and b side by side.
template <int kFirst, int kStep = 1, int kRepeat = 1, class V>
EXA_INLINE V pick(V a, V b) {
  return shuffle(
      a, b, [](int lane) { return (kFirst + lane * kStep) / kRepeat; }, Counting<kLanesOf<V>>{});
}

template <class V, class Lane, int... kLane>
EXA_INLINE V make_vector(Lane lane, Sequence<kLane...>) {
  return V{Element<V>(lane(kLane))...};
}

template <class V, class Lane>
EXA_INLINE V make_vector(Lane lane) {
  return make_vector<V>(lane, Counting<kLanesOf<V>>{});
}

// The lower half of a and of b, lane by lane in turn; or with kUpper the other halves.
template <bool kUpper = false, class V>
EXA_INLINE V interleave(V a, V b) {
  return shuffle(
      a, b, [](int lane) { return lane % 2 * kLanesOf<V> + (lane + kUpper * kLanesOf<V>) / 2; },
      Counting<kLanesOf<V>>{});
}

template <class V>
EXA_INLINE auto lower_half(V value) {
  Vector<Element<V>, kLanesOf<V> / 2> half;
  __builtin_memcpy(&half, &value, sizeof half);
  return half;
}

template <class To, class V>
EXA_INLINE auto convert(V value) {
  return __builtin_convertvector(value, Vector<To, kLanesOf<V>>);
}

// Stands in for a mask with every lane set, and costs nothing.
struct AllLanes {};
template <class Mask>
EXA_INLINE Mask operator&(AllLanes, Mask mask) {
  return mask;
}

template <class V>
EXA_INLINE V select(AllLanes, V chosen, V) {
  return chosen;
}

template <class Mask, class V>
EXA_INLINE V select(Mask mask, V chosen, V other) {
  using Bits = MaskFor<V>;
  const Bits bits = __builtin_convertvector(mask, Bits);
  return V((bits & Bits(chosen)) | (~bits & Bits(other)));
}

template <class V, class Mask>
EXA_INLINE void store(Element<V>* to, V value, Mask lanes) {
  auto& stored = *reinterpret_cast<typename VectorOf<Element<V>, kLanesOf<V>>::InMemory*>(to);
  stored = select(lanes, value, V(stored));
}

// The even or the odd lanes.
template <int kParity, class V>
EXA_INLINE auto lanes_of_parity(V value) {
  return lower_half(pick<kParity, 2>(value, value));
}
template <int kParity>
EXA_INLINE AllLanes lanes_of_parity(AllLanes) {
  return {};
}

// Consecutive points into a split row.
template <class V, class Mask>
EXA_INLINE void store_split(Element<V>* row, Index i0, Strides strides, V value, Mask lanes) {
  store(row + split(i0, strides), lanes_of_parity<0>(value), lanes_of_parity<0>(lanes));
  store(row + split(i0 + 1, strides), lanes_of_parity<1>(value), lanes_of_parity<1>(lanes));
}

template <class V, class = Element<V>>
EXA_INLINE V fma(V a, V b, V c) {
  [[maybe_unused]] constexpr int kBytes = sizeof(V), kIsDouble = sizeof(Element<V>) == 8;
#if defined(__FMA__)
#if EXA_VECTOR_BYTES == 64
  if constexpr (kBytes == 64 && kIsDouble) return _mm512_fmadd_pd(a, b, c);
  if constexpr (kBytes == 64 && !kIsDouble) return _mm512_fmadd_ps(a, b, c);
#endif
#if EXA_VECTOR_BYTES >= 32
  if constexpr (kBytes == 32 && kIsDouble) return _mm256_fmadd_pd(a, b, c);
  if constexpr (kBytes == 32 && !kIsDouble) return _mm256_fmadd_ps(a, b, c);
  if constexpr (kBytes == 16 && !kIsDouble) return _mm_fmadd_ps(a, b, c);
#endif
#elif defined(__aarch64__)
  if constexpr (kIsDouble) return vfmaq_f64(c, a, b);
  if constexpr (kBytes == 16 && !kIsDouble) return vfmaq_f32(c, a, b);
  if constexpr (kBytes == 8) return vfma_f32(c, a, b);
#endif
  return a * b + c;
}

template <class V, class = Element<V>>
EXA_INLINE auto to_int(V value) {
  return make_vector<Vector<Int, kLanesOf<V>>>([value](int lane) EXA_IN_PLACE { return to_int(double(value[lane])); });
}

template <class Way, class V, class Mask>
EXA_INLINE void accumulate(V& total, V term, Mask lanes) {
  total = select(lanes, Way::of(total, term), total);
}

template <class Way, int kDistance = 1, class V>
EXA_INLINE Element<V> combine_lanes(V value) {
  if constexpr (kDistance == kLanesOf<V>)
    return value[0];
  else
    return combine_lanes<Way, 2 * kDistance>(Way::of(value, pick<kDistance>(value, value)));
}

// The vectors of a kernel whose widest type is as wide as `Widest`. Its loop takes kUnrolled of them in each turn.
template <class Widest, int kUnrolled = 1>
struct Lanes {
  static constexpr int kCount = EXA_VECTOR_BYTES / sizeof(Widest);
  template <class T>
  using Of = Vector<T, kCount>;
  using Mask = MaskFor<Of<Widest>>;

  // Naming the result would make clang try a vector of bool.
  template <class T>
  static EXA_INLINE auto splat(T value) {
    return value - Of<T>{};
  }
  static EXA_INLINE Mask splat(bool value) { return Mask{} - Element<Mask>(value); }

  template <class Test>
  static EXA_INLINE Mask mask(Test test) {
    return __builtin_convertvector(test, Mask);
  }

  template <class T = Int>
  static EXA_INLINE Of<T> index(Index i0) {
    return make_vector<Of<T>>([](int lane) EXA_IN_PLACE { return lane; }) + T(i0);
  }

  template <class T>
  static EXA_INLINE Of<T> load(const T* from) {
    return *reinterpret_cast<const typename VectorOf<T, kCount>::InMemory*>(from);
  }

  // Every second element.
  template <class T>
  static EXA_INLINE Of<T> load_doubled(const T* from) {
    return pick<0, 2>(load(from), load(from + kCount));
  }

  // Consecutive points from a split row.
  template <class T>
  static EXA_INLINE Of<T> load_split(const T* row, Index i0, Strides strides) {
    return interleave(load(row + split(i0, strides)), load(row + split(i0 + 1, strides)));
  }

  // Element (i0 + kOffset + lane) / 2 of the row.
  template <int kOffset, class T>
  static EXA_INLINE Of<T> load_halved(const T* row, Index i0) {
    const Of<T> source = load(row + half(i0 + kOffset));
    return pick<kOffset & 1, 1, 2>(source, source);
  }

  // Calls body(i0, lanes) for each aligned vector that holds a point from `begin` up to `end`.
  template <class Body>
  static EXA_INLINE void for_each_vector(Index begin, Index end, Body body) {
    const Of<Widest> lane = index<Widest>(0);
    for (Index i0 = round_down(begin, kCount); i0 < end;) {
      if (i0 < begin || i0 + kUnrolled * kCount > end) {
        body(i0, (lane >= Widest(begin - i0)) & (lane < Widest(end - i0)));
        i0 += kCount;
      }
      for (; i0 + kUnrolled * kCount <= end; i0 += kUnrolled * kCount) {
        body(i0, AllLanes{});
        if constexpr (kUnrolled == 2) body(i0 + kCount, AllLanes{});
      }
    }
  }

  template <int kModulus, class Body>
  static EXA_INLINE void for_each_vector(Index begin, Index end, Stripe<kModulus> stripe, Body body) {
    const auto on_stripe = [stripe](Index i0) {
      return make_vector<Of<Widest>>([](int lane) EXA_IN_PLACE { return lane % kModulus; }) ==
             Widest(stripe.first_from(i0) - i0);
    };
    const Mask always = on_stripe(0);
    for_each_vector(begin, end, [&](Index i0, auto lanes) EXA_IN_PLACE {
      body(i0, lanes & (kCount % kModulus == 0 ? always : on_stripe(i0)));
    });
  }

  // Calls body(pair, lanes) for vectors of the points 2 * pair + parity, 2 * (pair + 1) + parity and so on.
  template <class Body>
  static EXA_INLINE void for_each_vector_of_parity(Index begin, Index end, Index parity, Body body) {
    for_each_vector(half(begin + 1 - parity), half(end + 1 - parity), body);
  }

  // A value that the last vector computed for the point before each of this one's.
  template <class T>
  class Carry {
   public:
    // Only the first lane counts: the value for the point before the row's first vector.
    EXA_INLINE explicit Carry(Of<T> before_first) : last_(pick<0, 0>(before_first, before_first)) {}

    EXA_INLINE Of<T> shift_in(Of<T> here) {
      const Of<T> before = pick<kCount - 1>(last_, here);
      last_ = here;
      return before;
    }

   private:
    Of<T> last_;
  };

  // Three vectors of a row that slide along it. Neighbours along x come from registers, which is faster than unaligned
  // loads and never waits for a store to the same row.
  template <class T>
  class Window {
   public:
    EXA_INLINE Window(const T* row, Index begin) : row_(row) {
      here_ = load(row + round_down(begin, kCount) - kCount);
      next_ = load(row + round_down(begin, kCount));
    }

    EXA_INLINE void slide(Index i0) { last_ = here_, here_ = next_, next_ = load(row_ + i0 + kCount); }

    template <int kOffset>
    EXA_INLINE Of<T> at(Index i0) const {
      if constexpr (kOffset < -kCount || kOffset > kCount)
        return load(row_ + i0 + kOffset);
      else if constexpr (kOffset < 0)
        return pick<kCount + kOffset>(last_, here_);
      else
        return pick<kOffset>(here_, next_);
    }

   private:
    const T* row_;
    Of<T> last_, here_, next_;
  };
};

}  // namespace exa
}  // namespace
