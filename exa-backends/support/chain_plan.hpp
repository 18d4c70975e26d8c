// Plans a loop chain: consecutive sweeps that run as one wavefront along the outermost axis, tile by tile along the
// next, each trailing the ones that it depends on. Data then comes from memory once per chain, not once per sweep.
#pragma once

#include "stage.hpp"

namespace {
namespace exa {

// What one thread can keep in its second-level cache, and in all levels together.
struct Caches {
  double inner_bytes, outer_bytes;
};

// One array that the chain works on.
struct Stream {
  const Use* first;
  const Stage* first_stage;
  bool is_written, is_retired;
  // Per axis, the offsets from the time to the elements in use.
  Span window[kAxes];
  // If the array lives in a ring: its length along the wavefront, a power of two.
  Index ring_length;
};

class ChainPlan {
 public:
  int front_axis, tile_axis;  // With one axis there are no tiles, and tile_axis is -1.
  Slice<Stage> stages;
  std::vector<Stream> streams;
  bool is_pipeline, prefetches;
  // In positions. The wavefront moves by `step`, and crosses the tile in strips that each run all stages.
  Index tile, step, strip;
  Span times[kAxes];
  Index seam;  // So long after a slab's start, all of its stages are under way.

  // Takes as many of the waiting stages as are worth chaining.
  void make(Slice<Stage> waiting, const Use* uses, const Level& level, int axes, Caches caches, int threads) {
    front_axis = axes - 1, tile_axis = axes - 2, uses_ = uses, level_ = &level, caches_ = caches;
    is_pipeline = false;
    for (Stage& stage : waiting)
      for (int d = 0; d < kAxes; d++) stage.shift[d] = stage.is_coarse && level.to_coarser[d][0].halves;
    stages = waiting;
    stages.count = worth_chaining();
    size_tiles(threads);
    if (const int ordered = place_all(); ordered < stages.count) {
      stages.count = ordered;
      size_tiles(threads);
      place_all();
    }
    find_streams();
    find_rings();
    double bytes = 0;
    for (const Stream& stream : streams)
      bytes += double(level.elements * stream.first->element_bytes) / (stream.first->is_coarse ? 4 : 1);
    prefetches = false;
    for (const Stage& stage : stages)
      prefetches |= stage.prefetches && axes > 1 && bytes > threads * caches.outer_bytes;
  }

  Slice<const Use> uses_of(const Stage& stage) const { return {uses_ + stage.first_use, stage.use_count}; }
  bool is_cut(int axis) const { return axis == front_axis || (axis == tile_axis && min(tile, strip) < kFar); }

  // Cuts along x must keep each segment of a reduction in one piece, and between threads also each vector.
  Index granule(int axis) const { return axis > 0 ? 1 : reduces_ ? 2 * kSegment : 64; }

 private:
  static Index round_up(Index value, Index multiple) { return value + modulo(-value, multiple); }

  Index granule(int axis, const Stage& stage) const {
    return axis > 0 ? 1 : stage.reduces ? kSegment << stage.shift[0] : front_axis == 0 || is_pipeline ? 64 : 1;
  }

  template <class Visit>
  void for_each_conflict(const Stage& later, Visit visit) const {
    for (const Stage* earlier = stages.first; earlier < &later; earlier++)
      for (const Use& a : uses_of(*earlier))
        for (const Use& b : uses_of(later))
          if (a.storage == b.storage && (a.writes || b.writes)) visit(*earlier, a, b);
  }

  // Sets the stage's lag, lead and core along an axis, from the stages before it.
  void place(Stage& stage, int d) const {
    Index lag = 0, lead = 0;
    Span core = kEverywhere;
    const Span own = stage.positions(d);
    for_each_conflict(stage, [&](const Stage& earlier, const Use& a, const Use& b) {
      const Span other = earlier.positions(d), reached = {other.begin + a.least[d], other.end + a.most[d]};
      if (is_rim_only(earlier)) {
        if (earlier.wrapped_axis != d) return;
        const bool is_low = reached.begin < level_->cells[d] / 2;
        core = core & (is_low ? Span{reached.end - b.least[d], kFar} : Span{-kFar, reached.begin - b.most[d]});
        return;
      }
      if (earlier.core[d].begin > -kFar) core.begin = max(core.begin, earlier.core[d].begin + a.most[d] - b.least[d]);
      if (earlier.core[d].end < kFar) core.end = min(core.end, earlier.core[d].end + a.least[d] - b.most[d]);
      // How far the earlier point can lie ahead of this one, and behind it. A thin box, as on a wall, bounds that
      // further; but not along x, where a masked store also rewrites points outside its box.
      Index ahead = b.most[d] - a.least[d], behind = a.most[d] - b.least[d];
      if (d > 0) ahead = min(ahead, other.end - 1 - own.begin), behind = min(behind, own.end - 1 - other.begin);
      if (d > 0 && ahead + behind < 0) return;
      lag = max(lag, earlier.lag[d] + ahead);
      lead = max(lead, earlier.lead + behind);
    });
    const Index multiple = granule(d, stage);
    stage.lag[d] = round_up(lag, multiple);
    stage.core[d] = {core.begin > -kFar ? round_up(core.begin, multiple) : -kFar,
                     core.end < kFar ? -round_up(-core.end, multiple) : kFar};
    if (d == front_axis) stage.lead = round_up(lead, multiple);
  }

  bool is_rim_only(const Stage& stage) const { return stage.wrapped_axis >= 0 && is_cut(stage.wrapped_axis); }

  // Returns how many stages can stay: one whose points have an order cannot leave its rim for later.
  int place_all() {
    seam = 0;
    for (Span& span : times) span = {kFar, -kFar};
    for (Stage& stage : stages) {
      stage.lead = 0;
      for (int d = 0; d < kAxes; d++) {
        stage.lag[d] = 0, stage.core[d] = kEverywhere;
        if (is_rim_only(stage))
          stage.core[d] = {0, 0};
        else if (is_cut(d))
          place(stage, d);
        const bool has_rim = stage.core[d].begin > -kFar || stage.core[d].end < kFar;
        if (has_rim && (stage.order == kForward || (stage.order == kAlongRows && d == 0)))
          return int(&stage - stages.first);
        const Span own = stage.positions(d) + stage.lag[d];
        times[d] = {min(times[d].begin, own.begin), max(times[d].end, own.end)};
      }
      seam = max(seam, stage.lead + stage.lag[front_axis]);
    }
    return stages.count;
  }

  void find_streams() {
    streams.clear();
    for (const Stage& stage : stages)
      for (const Use& use : uses_of(stage)) {
        Stream* stream = streams.data();
        while (stream < streams.data() + streams.size() && stream->first->storage != use.storage) stream++;
        if (stream == streams.data() + streams.size())
          stream = &streams.emplace_back(
              Stream{&use, &stage, false, false, {{kFar, -kFar}, {kFar, -kFar}, {kFar, -kFar}}, 0});
        stream->is_written |= use.writes, stream->is_retired = use.retires;
        for (int d = 0; d < kAxes && !is_rim_only(stage); d++) {
          Span& window = stream->window[d];
          window = {min(window.begin, use.least[d] - stage.lag[d]), max(window.end, use.most[d] - stage.lag[d] + 1)};
        }
      }
  }

  void find_rings() {
    for (Stream& stream : streams) {
      // A row is inside a ring or outside it, so a ring needs whole rows.
      if (!stream.first->produces || !stream.is_retired || stream.first->is_coarse || is_cut(0)) continue;
      const Span window = stream.window[front_axis];
      for (stream.ring_length = 1; stream.ring_length < window.end - window.begin + step - 1;) stream.ring_length *= 2;
    }
  }

  // Lags along the wavefront alone, which is enough to size the chain.
  void place_along_front() {
    tile = strip = kFar;
    for (Stage& stage : stages) {
      stage.lag[front_axis] = stage.lead = 0, stage.core[front_axis] = kEverywhere;
      if (!is_rim_only(stage)) place(stage, front_axis);
    }
  }

  // The bytes in use at one time for each position along the tiled axis.
  double bytes_per_position() {
    find_streams();
    double bytes = 0;
    for (const Stream& stream : streams) {
      const Span window = stream.window[front_axis];
      bytes += double(max<Index>(window.end - window.begin, 0) * stream.first->element_bytes) /
               (stream.first->is_coarse ? 4 : 1);
    }
    return bytes * (tile_axis == 1 ? double(level_->strides.y) : 1);
  }

  Index depth_of(const Stage& stage) const { return stage.lag[front_axis] / granule(front_axis, stage); }

  Index depth() const {
    Index deepest = 1;
    for (const Stage& stage : stages) deepest = max(deepest, depth_of(stage));
    return deepest;
  }

  // A deeper chain needs narrower tiles, and those fetch more rows twice. Long runs are cut into equal parts.
  int worth_chaining() {
    place_along_front();
    const Index whole = depth();
    double most = min(32.0, double(level_->cells[front_axis]) / 4);
    if (tile_axis == 1) most = min(most, sqrt(caches_.outer_bytes * double(whole) / (2 * bytes_per_position())));
    const Index parts = whole / Index(max(most, 4.0) * 1.25 + 1) + 1, deepest = (whole + parts - 1) / parts;
    int count = 1;
    while (count < stages.count && depth_of(stages[count]) <= deepest) count++;
    return count;
  }

  void size_tiles(int threads) {
    is_pipeline = reduces_ = false;
    for (const Stage& stage : stages) is_pipeline |= stage.order == kForward && threads > 1, reduces_ |= stage.reduces;
    place_along_front();
    Index across = 1;
    if (tile_axis >= 0) {
      // Long runs of memory arrive faster, so narrow tiles pay only where memory is a small part of the work.
      const double bytes = tile_axis == 0 && depth() >= 16 ? caches_.inner_bytes / 2 : caches_.outer_bytes;
      const Index length = level_->cells[tile_axis] + 1, least = tile_axis == 1 ? 16 : 1024;
      Index tiles = (length - 1) / max(least, Index(min(bytes / bytes_per_position(), 1e12))) + 1;
      if (is_pipeline) tiles = round_up(tiles, threads);
      tile = tiles == 1 ? kFar : round_up((length + depth()) / tiles + 1, granule(tile_axis));
      across = min(tile, length);
    }
    // Enough points that a kernel's start-up does not show. In 3D, few enough that the next stage finds some of them
    // in the first-level cache.
    step = round_up(tile_axis == 1 ? 2 : max<Index>(1, 16384 / across), granule(front_axis));
    if (tile_axis == 1) strip = max<Index>(4, 1024 / level_->cells[0]);
  }

  const Use* uses_;
  const Level* level_;
  Caches caches_;
  bool reduces_;
};

}  // namespace exa
}  // namespace
