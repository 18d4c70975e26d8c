// Decides when sweeps run. On a large level they wait in a queue until a result is needed or the work moves to another
// level, and then run as chains. So chains form across calls, loops and slots, with no help from the program.
#pragma once

#include <cstring>
#include <memory>

#if defined(__unix__)
#include <unistd.h>
#endif

#include "chain.hpp"

namespace {
namespace exa {

// What a call adds to a Sweep: a bit for each of its touches.
struct Lifetimes {
  uint64_t produced = 0, retired = 0;
};

class Scheduler {
 public:
  Scheduler(const std::vector<Level>& levels, const GridRule& rule, Team& team)
      : levels_(levels), axes_(rule.axes), team_(team) {
    Index second = rule.cache_bytes[0], third = rule.cache_bytes[1];
#if defined(_SC_LEVEL3_CACHE_SIZE)
    if (second <= 0) second = sysconf(_SC_LEVEL2_CACHE_SIZE), third = sysconf(_SC_LEVEL3_CACHE_SIZE) / team.size();
#endif
    // Other programs use the third level too.
    const double inner = second > 0 ? double(second) : 1 << 20;
    caches_ = {inner, min(inner + max(double(third) / 2, inner), 4 * inner)};
  }

  template <class Arguments>
  void run(Kernel kernel, const Sweep& sweep, const Arguments& arguments, const Box& box, int level,
           Lifetimes lifetimes = {}, int wrapped_axis = -1) {
    static_assert(alignof(Arguments) <= alignof(double));
    submit({kernel, &arguments, box, sweep.order, sweep.reduces, sweep.prefetches, false, wrapped_axis},
           sizeof arguments, sweep, level, lifetimes);
  }

  // Runs all that waits.
  void finish() {
    if (!stages_.empty()) run_waiting();
  }

  // Room for a table that a kernel indexes from box.begin[axis] on. A sweep numbers its tables from 0.
  template <class T>
  T* table(int number, const Box& box, int axis) {
    constexpr Index kMargin = 128;
    if (number == 0 && tables_in_use_ >= kMostStages) finish();
    if (number == 0 && stages_.empty()) tables_in_use_ = 0;
    if (tables_in_use_ == Index(tables_.size())) tables_.emplace_back();
    std::vector<double>& table = tables_[tables_in_use_++];
    table.resize(size_t(max<Index>(box.end[axis] - box.begin[axis], 0) + 2 * kMargin));
    return reinterpret_cast<T*>(table.data()) + kMargin - box.begin[axis];
  }

 private:
  static constexpr size_t kArgumentWords = 8192;
  // A small level stays in the cache anyway, and planning takes the longer the more stages there are.
  static constexpr Index kLeastPoints = 32768, kLeastPointsPerStage = 1500;

  void submit(Stage stage, size_t argument_bytes, const Sweep& sweep, int level, Lifetimes lifetimes) {
    if (points_in(stage.box) == 0) return;
    const Slice<const Touch> touches = {sweep.touches, sweep.touch_count};
    int top = level;
    for (const Touch& touch : touches) top = max(top, level + touch.level);
    const size_t words = (argument_bytes + sizeof(double) - 1) / sizeof(double);
    const bool waits = sweep.may_chain && points_in(levels_[top].stored) >= kLeastPoints && words <= kArgumentWords;
    if (!waits || top != level_ || stages_.size() == kMostStages || words_in_use_ + words > kArgumentWords) finish();
    if (!waits) return run_alone(stage, stage.box);

    if (!arguments_) arguments_.reset(new double[kArgumentWords]);
    stage.arguments = std::memcpy(&arguments_[words_in_use_], stage.arguments, argument_bytes);
    words_in_use_ += words, level_ = top;
    stage.is_coarse = level < top, stage.first_use = int(uses_.size()), stage.use_count = touches.count;
    for (int at = 0; at < touches.count; at++) {
      const Touch& touch = touches[at];
      const auto has = [at](uint64_t bits) { return at < 64 && (bits >> at & 1); };
      Use use = {nullptr,
                 touch.element_bytes,
                 touch.ring,
                 touch.writes,
                 touch.is_split,
                 level + touch.level < top,
                 has(lifetimes.produced),
                 has(lifetimes.retired),
                 {},
                 {}};
      std::memcpy(&use.storage, static_cast<const char*>(stage.arguments) + touch.argument, sizeof use.storage);
      for (int d = 0; d < kAxes; d++) {
        const int scale = stage.is_coarse && use.is_coarse && levels_[top].to_coarser[d][0].halves ? 2 : 1;
        use.least[d] = touch.least[d] * scale, use.most[d] = touch.most[d] * scale;
      }
      uses_.push_back(use);
    }
    stages_.push_back(stage);
  }

  void run_waiting() {
    const Level& level = levels_[level_];
    const int threads = team_.threads_for(points_in(level.stored));
    const bool is_small = points_in(level.stored) < kLeastPointsPerStage * Index(stages_.size());
    for (Slice<Stage> left = {stages_.data(), int(stages_.size())}; left.count > 0;) {
      int done = 1;
      if (is_small || (left.count == 1 && (left[0].order != kForward || threads == 1))) {
        run_alone(left[0], left[0].box);
      } else {
        plan_.make(left, uses_.data(), level, axes_, caches_, threads);
        Wavefront(plan_, level, team_).run(threads);
        for (const Stage& stage : plan_.stages) run_rim(stage);
        done = plan_.stages.count;
      }
      left = {left.first + done, left.count - done};
    }
    stages_.clear(), uses_.clear(), words_in_use_ = 0;
  }

  // The part of the box outside the core, peeled off axis by axis.
  void run_rim(const Stage& stage) {
    Box rest = stage.box;
    for (int d = axes_ - 1; d >= 0; d--) {
      const Span core = indices_at(stage.core[d], stage.shift[d]) & Span{rest.begin[d], rest.end[d]};
      if (core.is_empty()) return run_alone(stage, rest);
      Box below = rest, above = rest;
      rest.begin[d] = below.end[d] = core.begin, rest.end[d] = above.begin[d] = core.end;
      run_alone(stage, below), run_alone(stage, above);
    }
  }

  static void run_unchained(const Stage& stage, const Box& box) {
    FetchList none;
    stage.kernel(stage.arguments, box, {&none.start(), {}});
  }

  void run_alone(const Stage& stage, const Box& box) {
    const Index points = points_in(box);
    if (points == 0) return;
    const int threads = stage.order <= kAlongRows ? team_.threads_for(points) : 1;
    if (threads == 1) return run_unchained(stage, box);
    // Slabs of the outermost axis keep a thread's rows together, unless that axis is too short to share out evenly.
    int axis = axes_ - 1;
    const auto length = [&](int d) { return box.end[d] - box.begin[d]; };
    if (axis == 2 && length(2) < 8 * threads && length(1) > length(2)) axis = 1;
    const auto boundary = [&](int piece) {
      const Index at = box.begin[axis] + length(axis) * piece / threads;
      return axis > 0 || piece == threads ? at : max(box.begin[0], round_down(at, kSegment));
    };
    team_.share(threads, [&](int piece) {
      Box part = box;
      part.begin[axis] = boundary(piece), part.end[axis] = boundary(piece + 1);
      run_unchained(stage, part);
    });
  }

  const std::vector<Level>& levels_;
  const int axes_;
  Team& team_;
  Caches caches_;
  int level_ = -1;
  std::vector<Stage> stages_;
  std::vector<Use> uses_;
  std::unique_ptr<double[]> arguments_;
  size_t words_in_use_ = 0;
  std::vector<std::vector<double>> tables_;
  Index tables_in_use_ = 0;
  ChainPlan plan_;
};

}  // namespace exa
}  // namespace
