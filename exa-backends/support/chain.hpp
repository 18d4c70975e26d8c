// Runs a planned chain on the team's threads.
//
// Usually each thread takes a slab along the wavefront. A slab's stages start later and later, so that it needs nothing
// from the slab before, and run on into the gap that the next slab leaves. If a sweep's rows depend on one another,
// threads take tiles instead and follow each other at a distance. Either way a point gets the same operands as in the
// plain order.
#pragma once

#include <utility>

#include "chain_plan.hpp"
#include "fetch_list.hpp"
#include "team.hpp"

namespace {
namespace exa {

class Wavefront {
 public:
  Wavefront(const ChainPlan& plan, const Level& level, Team& team)
      : plan_(plan), level_(level), team_(team), front_(plan.front_axis) {
    const Index granule = plan.granule(front_);
    times_ = {plan.times[front_].begin - modulo(plan.times[front_].begin, granule), plan.times[front_].end};
    if (plan.tile < kFar) {
      const Span across = plan.times[plan.tile_axis];
      first_tile_ = across.begin - modulo(across.begin, plan.granule(plan.tile_axis));
      tiles_ = (across.end - first_tile_ + plan.tile - 1) / plan.tile;
    }
  }

  void run(int threads) {
    const Index length = times_.end - times_.begin;
    threads = int(max<Index>(
        1, min<Index>(threads, plan_.is_pipeline ? tiles_ : length / max(plan_.seam, plan_.granule(front_)))));
    team_.reset_progress(threads);
    team_.share(threads, [&](int piece) { plan_.is_pipeline ? run_tiles(piece, threads) : run_slab(piece, threads); });
  }

 private:
  Span tile_at(Index tile) const {
    return tiles_ == 1 ? kEverywhere : Span{0, plan_.tile} + (first_tile_ + tile * plan_.tile);
  }

  void run_slab(int slab, int slabs) {
    const auto boundary = [&](int at) {
      const Index middle = times_.begin + (times_.end - times_.begin) * at / slabs - plan_.seam / 2;
      return at == 0 ? -kFar : at == slabs ? kFar : middle - modulo(middle, plan_.granule(front_));
    };
    const Span own = {boundary(slab), boundary(slab + 1)}, times = times_ & Span{own.begin, own.end + plan_.seam};
    for (Index tile = 0; tile < tiles_; tile++) {
      // A store at a cut along x writes back its whole vector, which the slab before may still be changing.
      if (plan_.tile_axis == 0 && slab > 0) team_.await_progress(slab - 1, 2 * tile);
      const Index past_seam = 2 * tile + 1;
      bool has_waited = false, has_told = false;
      sweep(own, tile_at(tile), times, [&](Span now) {
        if (now.begin >= own.begin + plan_.seam && !std::exchange(has_told, true)) team_.tell_progress(slab, past_seam);
        if (now.end > own.end && !std::exchange(has_waited, true)) team_.await_progress(slab + 1, past_seam);
      });
      team_.tell_progress(slab, past_seam + 1);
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
    return stage.core[d] & (d == front_            ? slab + stage.lead
                            : d == plan_.tile_axis ? tile + -stage.lag[d]
                                                   : kEverywhere);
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
      ring.begin[d - 1] = inside.begin, ring.count[d - 1] = max<Index>(inside.end - inside.begin, 0),
                     ring.fold[d - 1] = d == front_ ? -stream.ring_length : 0;
    }
    return ring;
  }

  // A stage with all that stays the same along one wavefront.
  struct Ready {
    const Stage* stage;
    Box box;
    ExaPass pass;
  };

  template <class Synchronise>
  void sweep(Span slab, Span tile, Span times, Synchronise synchronise) const {
    Ready ready[kMostStages];
    FetchList fetch_list;
    int count = 0;
    for (const Stage& stage : plan_.stages) {
      Ready& next = ready[count] = {&stage, stage.box, {&fetch_list.fetches(), {}}};
      for (int d = 0; d < kAxes; d++) {
        const Span indices =
            indices_at(owned(stage, d, slab, tile), stage.shift[d]) & Span{stage.box.begin[d], stage.box.end[d]};
        next.box.begin[d] = indices.begin, next.box.end[d] = indices.end;
      }
      for (const Use& use : plan_.uses_of(stage))
        for (const Stream& stream : plan_.streams)
          if (stream.ring_length && stream.first->storage == use.storage)
            next.pass.rings[use.ring] = ring_of(stream, slab, tile);
      count += points_in(next.box) > 0;
    }
    const int across = plan_.tile_axis;
    if (across >= 0) tile = tile & plan_.times[across];
    const Span first_strip = {tile.begin, plan_.strip < kFar ? min(tile.begin + plan_.strip, tile.end) : tile.end};
    for (Span now = {times.begin, times.begin + plan_.step}; now.begin < times.end; now = now + plan_.step) {
      synchronise(now);
      for (Span strip = first_strip; !strip.is_empty();) {
        const Span next_strip = Span{strip.end, strip.end + plan_.strip} & tile;
        if (next_strip.is_empty())
          list_entered(fetch_list, now + plan_.step, first_strip, true);
        else
          list_entered(fetch_list, now, next_strip, false);
        fetch_list.start();
        for (const Ready& next : Slice<Ready>{ready, count}) {
          const Stage& stage = *next.stage;
          Box box = next.box;
          if (!narrow(box, stage, front_, now) || (plan_.strip < kFar && !narrow(box, stage, across, strip))) continue;
          stage.kernel(stage.arguments, box, next.pass);
        }
        strip = next_strip;
      }
    }
  }

  // Leaves the points of a stage that run at these times along an axis. Returns whether there are any.
  static bool narrow(Box& box, const Stage& stage, int d, Span times) {
    const Span indices = indices_at(times + -stage.lag[d], stage.shift[d]) & Span{box.begin[d], box.end[d]};
    box.begin[d] = indices.begin, box.end[d] = indices.end;
    return !indices.is_empty();
  }

  // Lists what the chain touches for the first time in a strip.
  void list_entered(FetchList& list, Span now, Span strip, bool starts_tile) const {
    if (!plan_.prefetches) return;
    const int across = plan_.tile_axis;
    for (const Stream& stream : plan_.streams) {
      if (stream.ring_length || stream.window[front_].is_empty()) continue;
      const Use& use = *stream.first;
      const Level& level = (&level_)[-int(use.is_coarse)];
      const auto entered = [&](int d, Span positions) {
        return indices_at(positions, use.is_coarse && level_.to_coarser[d][0].halves) &
               Span{level.stored.begin[d], level.stored.end[d]};
      };
      const Span window = stream.window[across], fronts = entered(front_, now + (stream.window[front_].end - 1));
      const Span part =
          entered(across, {strip.begin + (starts_tile ? window.begin : window.end - 1), strip.end + window.end - 1});
      const auto add = [&](Index first, Index count) {
        list.add(use.storage, first * use.element_bytes, count * use.element_bytes);
      };
      for (Index at = fronts.begin, length = part.end - part.begin; at < fronts.end; at++) {
        if (front_ == 2)
          add(at * level.strides.z + part.begin * level.strides.y, length * level.strides.y);
        else if (!use.is_split)
          add(at * level.strides.y + part.begin, length);
        else
          for (const Index i0 : {part.begin, part.begin + 1})
            add(at * level.strides.y + split(i0, level.strides), half(length + 1));
      }
    }
  }

  const ChainPlan& plan_;
  const Level& level_;
  Team& team_;
  const int front_;
  Span times_;
  Index first_tile_ = 0, tiles_ = 1;
};

}  // namespace exa
}  // namespace
