// Copies the layers of a field around its periodic axes. Each copy is a sweep, so it can be a stage of a chain.
#pragma once

#include "scheduler.hpp"

namespace {
namespace exa {

// What to exchange along one axis.
struct Wrap {
  bool on_nodes, duplicates;
  Index filled, ghosts;
};

template <class T, bool kIsSplit>
struct LayerCopy {
  T* field;
  Strides strides;
  Index distance[kAxes];  // To the source.

  static void run(const void* raw, const Box& box, const ExaPass&) {
    const LayerCopy copy = *static_cast<const LayerCopy*>(raw);
    const auto place = [&](Index i0) { return kIsSplit ? split(i0, copy.strides) : i0; };
    for_each_row(box, [&](Index begin, Index end, Index i1, Index i2) {
      T* to = copy.field + i1 * copy.strides.y + i2 * copy.strides.z;
      const T* from = to + copy.distance[1] * copy.strides.y + copy.distance[2] * copy.strides.z;
      if (!kIsSplit && copy.distance[0] == 0)
        std::memcpy(to + begin, from + begin, size_t(end - begin) * sizeof(T));
      else
        for (Index i0 = begin; i0 < end; i0++) to[place(i0)] = from[place(i0 + copy.distance[0])];
    });
  }
};

// Each copy spans the other axes' ghosts, so corners come out right.
template <bool kIsSplit, class T>
void exchange(Scheduler& scheduler, T* field, const Level& level, int number, std::initializer_list<Wrap> list,
              bool downstream, bool may_chain) {
  const Slice<const Wrap> wraps = {list.begin(), int(list.size())};
  const auto copy = [&](int axis, Index to, Index from) {
    LayerCopy<T, kIsSplit> arguments = {field, level.strides, {}};
    Touch touches[2] = {{0, sizeof(T), true, kIsSplit, 0, -1, {}, {}}, {0, sizeof(T), false, kIsSplit, 0, -1, {}, {}}};
    arguments.distance[axis] = touches[1].least[axis] = touches[1].most[axis] = int(from - to);
    Box box = {{0, 0, 0}, {1, 1, 1}};
    for (int d = 0; d < wraps.count; d++) {
      box.begin[d] = d == axis ? to : -wraps[d].ghosts;
      box.end[d] = d == axis ? to + 1 : level.cells[d] + wraps[d].on_nodes + wraps[d].ghosts;
    }
    scheduler.run(arguments.run, {0, kAnyOrder, may_chain, false, false, 2, touches}, arguments, box, number, {}, axis);
  };
  for (int d = 0; d < wraps.count; d++)
    if (wraps[d].duplicates) downstream ? copy(d, level.cells[d], 0) : copy(d, 0, level.cells[d]);
  for (int d = 0; d < wraps.count; d++)
    for (Index layer = 1, n = level.cells[d], last = n - 1 + wraps[d].on_nodes; layer <= wraps[d].filled; layer++) {
      copy(d, -layer, n - layer);
      copy(d, last + layer, last + layer - n);
    }
}

}  // namespace exa
}  // namespace
