// A default restriction or prolongation in a vector kernel. The weights are a product over the axes, so the rows of
// the other level are first summed into one line, which is then resampled along x.
#pragma once

#include "simd.hpp"

namespace {
namespace exa {

// Sets or, if kAdds, raises line[i] by the weighted sum of the rows at the point i, from `begin` up to `end`. The rows
// hold their even and their odd points from `even` and `odd` on, if kIsSplit, and otherwise all from `even` on.
template <int kRows, bool kAdds, bool kIsSplit, class T>
void sum_rows(T* line, const T* const* rows, const T* weights, Index even, Index odd, Index begin, Index end) {
  using Full = Lanes<T>;
  using V = typename Full::template Of<T>;
  const T* row[kRows];
  V weight[kRows];
#pragma GCC unroll 9
  for (int r = 0; r < kRows; r++) row[r] = rows[r], weight[r] = Full::splat(weights[r]);
  const auto sum_at = [&](Index place) EXA_IN_PLACE {
    V sum = weight[0] * Full::load(row[0] + place);
#pragma GCC unroll 9
    for (int r = 1; r < kRows; r++) sum = fma(weight[r], Full::load(row[r] + place), sum);
    return sum;
  };
  const auto put = [line](Index i, V sum)
                       EXA_IN_PLACE { store(line + i, kAdds ? Full::load(line + i) + sum : sum, AllLanes{}); };
  for (Index i = begin; i < end; i += (1 + kIsSplit) * Full::kCount) {
    if constexpr (kIsSplit) {
      const V evens = sum_at(even + half(i)), odds = sum_at(odd + half(i));
      put(i, interleave(evens, odds)), put(i + Full::kCount, interleave<true>(evens, odds));
    } else {
      put(i, sum_at(even + i));
    }
  }
}

// Returns a line that holds, from `begin` up to `end`, the source summed over its y and z axes for the row (i1, i2).
template <bool kIsSplit, class T>
__attribute__((noinline)) const T* sum_across(Direction direction, const Transfer& transfer, const Source<T>& source,
                                              Index begin, Index end, Index i1, Index i2, T* scratch) {
  const Taps y(direction, *transfer.axes[1], i1), z(direction, *transfer.axes[2], i2);
  const T* rows[16];
  T weights[16];
  int count = 0;
  for (int k = 0; k < z.count; k++)
    for (int j = 0; j < y.count; j++, count++)
      rows[count] = source.row(y.index[j], z.index[k]), weights[count] = T(y.weight[j] * z.weight[k]);
  const Index even = source.place(0), odd = source.place(1);
  if (count == 1 && weights[0] == 1 && !kIsSplit) return rows[0] + even;
  begin = round_down(begin, (1 + kIsSplit) * Lanes<T>::kCount);
  T* line = scratch - begin;
  int done = count == 9 ? 9 : (count - 1) % 4 + 1;
  (done == 9   ? sum_rows<9, false, kIsSplit, T>
   : done == 4 ? sum_rows<4, false, kIsSplit, T>
   : done == 3 ? sum_rows<3, false, kIsSplit, T>
   : done == 2 ? sum_rows<2, false, kIsSplit, T>
               : sum_rows<1, false, kIsSplit, T>)(line, rows, weights, even, odd, begin, end);
  for (; done < count; done += 4) sum_rows<4, true, kIsSplit>(line, rows + done, weights + done, even, odd, begin, end);
  return line;
}

// The transfer for one segment of a row, in the vectors of L.
template <Direction kDirection, class T, bool kIsSplit, class L>
class RowTransfer {
  using V = typename L::template Of<T>;
  static constexpr int kCount = L::kCount;

 public:
  // Room for the source of a segment and its margins.
  struct Scratch {
    alignas(64) T line[2 * kSegment + 128];
  };

  EXA_INLINE RowTransfer(const Transfer& transfer, const Source<T>& source, Index begin, Index end, Index i1, Index i2,
                         Scratch& scratch)
      : halves_(transfer.axes[0]->halves),
        drifts_(transfer.axes[0]->drifts()),
        on_nodes_(transfer.axes[0]->base[1] != 0) {
    begin = round_down(begin, 2 * kCount), end = round_down(end - 1, 2 * kCount) + 2 * kCount;
    if (halves_ && kDirection == kRestrict) begin = 2 * begin - 2, end = 2 * end;
    if (halves_ && kDirection == kProlong) begin = half(begin), end = half(end) + 1;
    line_ = sum_across<kIsSplit>(kDirection, transfer, source, begin, end, i1, i2, scratch.line);
    const AxisMap& x = *transfer.axes[0];
    ratio_ = T(x.ratio);
    for (int parity = 0; parity < 2; parity++) base_[parity] = T(x.base[parity]), slope_[parity] = T(x.slope[parity]);
  }

  EXA_INLINE V at(Index i0) const {
    if (!halves_) return L::load(line_ + i0);
    return kDirection == kRestrict ? restricted(i0) : prolonged(i0);
  }

  // At the points 2 * pair + parity and so on.
  EXA_INLINE V at(Index pair, Index parity) const {
    if (kDirection == kProlong && halves_) {
      const V below = L::load(line_ + pair);
      if (!drifts_) return on_nodes_ && parity ? T(0.5) * (below + L::load(line_ + pair + 1)) : below;
      const V share = base_[parity] + slope_[parity] * (L::template index<T>(pair) * T(2) + T(parity));
      return (T(1) - share) * below + share * L::load(line_ + pair + 1);
    }
    const V low = at(2 * pair), high = at(2 * pair + kCount);
    return parity ? pick<1, 2>(low, high) : pick<0, 2>(low, high);
  }

 private:
  EXA_INLINE V restricted(Index i0) const {
    const V low = L::load(line_ + 2 * i0), high = L::load(line_ + 2 * i0 + kCount);
    const V even = pick<0, 2>(low, high), odd = pick<1, 2>(low, high);
    if (!drifts_ && !on_nodes_) return ratio_ * (even + odd);
    const V odd_before = pick<kCount - 1>(L::splat(line_[2 * i0 - 1]), odd);
    if (!drifts_) return fma(L::splat(T(0.25)), odd_before + odd, T(0.5) * even);
    const V even_before = pick<kCount - 1>(L::splat(line_[2 * i0 - 2]), even), fine = L::template index<T>(i0) * T(2);
    const auto share = [&](int steps) { return base_[steps & 1] + slope_[steps & 1] * (fine + T(steps)); };
    return ratio_ *
           (share(-2) * even_before + share(-1) * odd_before + (T(1) - share(0)) * even + (T(1) - share(1)) * odd);
  }

  EXA_INLINE V prolonged(Index i0) const {
    const V below = L::template load_halved<0>(line_, i0);
    if (!drifts_) return on_nodes_ ? T(0.5) * (below + L::template load_halved<1>(line_, i0)) : below;
    const auto by_parity = [](const T* pair) { return make_vector<V>([pair](int lane) { return pair[lane & 1]; }); };
    const V share = by_parity(base_) + by_parity(slope_) * L::template index<T>(i0);
    return (T(1) - share) * below + share * L::template load_halved<2>(line_, i0);
  }

  const bool halves_, drifts_, on_nodes_;
  const T* line_;
  T base_[2], slope_[2], ratio_;
};

}  // namespace exa
}  // namespace
