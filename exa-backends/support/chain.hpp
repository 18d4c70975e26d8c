// Runs a planned chain on the team's threads.
//
// Usually each thread takes a slab along the wavefront. A slab's stages start later and later, so that it needs nothing
// from the slab before, and run on into the gap that the next slab leaves. If a sweep's rows depend on one another,
// threads take tiles instead and follow each other at a distance. Either way a point gets the same operands as in the
// plain order.
#pragma once

#include <utility>

#include "chain_plan.hpp"
#include "team.hpp"

namespace {
namespace exa {

class Wavefront {
 public:
  Wavefront(const ChainPlan& plan, const Level& level, Team& team) : plan_(plan), level_(level), team_(team), front_(plan.front_axis) {
    const Index granule = plan.granule(front_);
    times_ = {plan.times[front_].begin - modulo(plan.times[front_].begin, granule), plan.times[front_].end};
    if (plan.is_cut(plan.tile_axis)) {
      const Span across = plan.times[plan.tile_axis];
      first_tile_ = across.begin - modulo(across.begin, plan.granule(plan.tile_axis));
      tiles_ = (across.end - first_tile_ + plan.tile - 1) / plan.tile;
    }
    for (const Stage& stage : plan.stages) fetchers_ += stage.prefetches && !stage.is_coarse;
    for (const Stream& stream : plan.streams) fetched_ += is_fetched(stream);
  }

  void run(int threads) {
    const Index length = times_.end - times_.begin;
    threads = int(max<Index>(1, min<Index>(threads, plan_.is_pipeline ? tiles_ : length / max(plan_.seam, plan_.granule(front_)))));
    team_.reset_progress(threads);
    team_.share(threads, [&](int piece) { plan_.is_pipeline ? run_tiles(piece, threads) : run_slab(piece, threads); });
  }

 private:
  Span tile_at(Index tile) const { return tiles_ == 1 ? kEverywhere : Span{0, plan_.tile} + (first_tile_ + tile * plan_.tile); }

  void run_slab(int slab, int slabs) {
    const auto boundary = [&](int at) {
      const Index middle = times_.begin + (times_.end - times_.begin) * at / slabs - plan_.seam / 2;
      return at == 0 ? -kFar : at == slabs ? kFar : middle - modulo(middle, plan_.granule(front_));
    };
    const Span own = {boundary(slab), boundary(slab + 1)}, times = times_ & Span{own.begin, own.end + plan_.seam};
    for (Index tile = 0; tile < tiles_; tile++) {
      bool has_waited = false, has_told = false;
      sweep(own, tile_at(tile), times, [&](Span now) {
        if (now.begin >= own.begin + plan_.seam && !std::exchange(has_told, true)) team_.tell_progress(slab, tile + 1);
        if (now.end > own.end && !std::exchange(has_waited, true)) team_.await_progress(slab + 1, tile + 1);
      });
      team_.tell_progress(slab, tile + 1);
    }
  }

  void run_tiles(int piece, int pieces) {
    const Index length = times_.end - times_.begin + plan_.step;
    for (Index tile = piece; tile < tiles_; tile += pieces) {
      sweep(kEverywhere, tile_at(tile), times_, [&](Span now) {
        team_.tell_progress(piece, tile * length + now.begin - times_.begin);
        if (tile > 0) team_.await_progress(int((tile - 1) % pieces), (tile - 1) * length + now.end - times_.begin);
      });
      team_.tell_progress(piece, (tile + 1) * length);
    }
  }

  // Along an axis, the positions of a stage that belong to this slab and tile.
  Span owned(const Stage& stage, int d, Span slab, Span tile) const {
    return stage.core[d] & (d == front_ ? slab + stage.lead : d == plan_.tile_axis ? tile + -stage.lag[d] : kEverywhere);
  }

  // The elements of a stream that only this slab and tile use. They share the first rows among them.
  ExaRing ring_of(const Stream& stream, Span slab, Span tile) const {
    ExaRing ring = {};
    for (int d = 1; d < kAxes; d++) {
      Span inside = stream.first_stage->positions(d);
      for (const Stage& stage : plan_.stages)
        for (const Use& use : plan_.uses_of(stage))
          if (use.storage == stream.first->storage) {
            const Span own = owned(stage, d, slab, tile);
            inside = inside & Span{own.begin + use.most[d], own.end + use.least[d]};
          }
      ring.begin[d - 1] = inside.begin, ring.end[d - 1] = inside.end, ring.fold[d - 1] = d == front_ ? -stream.ring_length : 0;
    }
    return ring;
  }

  // A stage with all that stays the same along one wavefront.
  struct Ready {
    const Stage* stage;
    Box box;
    ExaPass pass;
    const char* fetch;  // At the time 0.
    Index fetch_stride;
  };

  template <class Synchronise>
  void sweep(Span slab, Span tile, Span times, Synchronise synchronise) const {
    Ready ready[kMostStages];
    int count = 0, fetcher = 0;
    for (const Stage& stage : plan_.stages) {
      Ready& next = ready[count] = {&stage, stage.box, {}, nullptr, 0};
      for (int d = 0; d < kAxes; d++) {
        const Span indices = indices_at(owned(stage, d, slab, tile), stage.shift[d]) & Span{stage.box.begin[d], stage.box.end[d]};
        next.box.begin[d] = indices.begin, next.box.end[d] = indices.end;
      }
      for (const Use& use : plan_.uses_of(stage))
        for (const Stream& stream : plan_.streams)
          if (stream.ring_length && stream.first->storage == use.storage) next.pass.rings[use.ring] = ring_of(stream, slab, tile);
      if (stage.prefetches && !stage.is_coarse) assign_fetch(next, fetcher++, tile);
      count += points_in(next.box) > 0;
    }
    for (Span now = {times.begin, times.begin + plan_.step}; now.begin < times.end; now = now + plan_.step) {
      synchronise(now);
      for (Ready& next : Slice<Ready>{ready, count}) {
        const Stage& stage = *next.stage;
        const Span indices = indices_at(now + -stage.lag[front_], stage.shift[front_]) & Span{next.box.begin[front_], next.box.end[front_]};
        if (indices.is_empty()) continue;
        Box box = next.box;
        box.begin[front_] = indices.begin, box.end[front_] = indices.end;
        next.pass.fetch = next.fetch + now.end * next.fetch_stride;
        stage.kernel(stage.arguments, box, next.pass);
      }
    }
  }

  bool is_fetched(const Stream& stream) const { return !stream.ring_length && !stream.first->is_coarse && !stream.window[front_].is_empty(); }

  // Only the first stage to reach a row waits for memory. So while the others work in the cache, each fetches a share
  // of the rows that the next step enters.
  void assign_fetch(Ready& ready, int fetcher, Span tile) const {
    static const bool kOn = knob("EXA_FETCH", 1) != 0;
    if (fetchers_ < 2 || fetched_ == 0 || front_ == 0 || !kOn || (plan_.step > 1 && tiles_ > 1)) return;
    const int streams = min(fetched_, fetchers_), wanted = fetcher * streams / fetchers_;
    const int first = (wanted * fetchers_ + streams - 1) / streams, sharers = ((wanted + 1) * fetchers_ + streams - 1) / streams - first;
    int seen = 0;
    for (const Stream& stream : plan_.streams) {
      if (!is_fetched(stream) || seen++ != wanted) continue;
      const int across = plan_.tile_axis;
      const Index size = stream.first->element_bytes, stride[kAxes] = {size, level_.strides.y * size, level_.strides.z * size};
      const Span rows = Span{tile.begin + stream.window[across].end - 1, tile.end + stream.window[across].end - 1} &
                        Span{level_.stored.begin[across], level_.stored.end[across]};
      const Index bytes = (tiles_ > 1 ? max<Index>(rows.end - rows.begin, 0) * stride[across] : plan_.step * stride[front_]) / sharers;
      ready.fetch = stream.first->storage + rows.begin * stride[across] + (stream.window[front_].end - 1) * stride[front_] + (fetcher - first) * bytes;
      ready.fetch_stride = stride[front_], ready.pass.fetch_bytes = bytes;
    }
  }

  const ChainPlan& plan_;
  const Level& level_;
  Team& team_;
  const int front_;
  Span times_;
  Index first_tile_ = 0, tiles_ = 1;
  int fetchers_ = 0, fetched_ = 0;
};

}  // namespace exa
}  // namespace
