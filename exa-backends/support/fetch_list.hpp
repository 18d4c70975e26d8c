// The memory that a chain enters next. Only the first stage to reach a row would wait for it, so all stages share the
// fetching while they work in the cache.
#pragma once

#include "common.hpp"

namespace {
namespace exa {

class FetchList {
 public:
  FetchList() = default;
  FetchList(const FetchList&) = delete;

  void add(const char* storage, Index offset, Index bytes) {
    const uintptr_t begin = reinterpret_cast<uintptr_t>(storage) + uintptr_t(offset);
    if (bytes > 0 && count_ < kMostRanges)
      ranges_[count_++] = {begin, begin + uintptr_t(bytes), false}, bytes_ += bytes;
  }

  // Hands out what was added, at the pace that would have finished it in the kernels' steps since the last start.
  ExaFetches& start() {
    const uintptr_t own = reinterpret_cast<uintptr_t>(this);
    ranges_[count_] = {own, ~uintptr_t(0), true};
    const Index pace = count_ == 0 ? 0 : min<Index>((bytes_ + bytes_ / 16) / (fetches_.steps + 1) + 1, kCacheLine);
    count_ = 0, bytes_ = 0;
    return fetches_ = {ranges_, ranges_[0].begin, ranges_[0].end, uintptr_t(pace), 0};
  }

  ExaFetches& fetches() { return fetches_; }

 private:
  static constexpr Index kMostRanges = 255, kCacheLine = 64;

  ExaFetches::Range ranges_[kMostRanges + 1];
  Index count_ = 0, bytes_ = 0;
  ExaFetches fetches_ = {};
};

}  // namespace exa
}  // namespace
