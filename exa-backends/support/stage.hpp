// A sweep as the scheduler sees it: a kernel, a box, and how far it reaches into which storage.
#pragma once

#include <vector>

#include "hierarchy.hpp"

namespace {
namespace exa {

// Which of a sweep's own points must stay in order.
enum Order {
  kAnyOrder,
  kAlongRows,
  kForward,  // Rows depend on earlier rows, but tiles can follow one another in a pipeline.
  kSerial,
};

// The generator's account of how a kernel uses one of its pointers.
struct Touch {
  int argument;  // The pointer's offset in the arguments.
  int element_bytes;
  bool writes, is_split;
  int level;  // Above the sweep's own.
  int ring;   // Its place in ExaPass, or -1.
  // From a point to the elements, counted in points of the finer of the two levels.
  int least[kAxes], most[kAxes];
};

// The generator's account of a kernel.
struct Sweep {
  int kernel;
  Order order;
  bool may_chain, reduces, prefetches;
  int touch_count;
  const Touch* touches;
};

// Up to, but without, `end`.
struct Span {
  Index begin, end;

  bool is_empty() const { return end <= begin; }
  Span operator&(Span other) const { return {max(begin, other.begin), min(end, other.end)}; }
  Span operator+(Index steps) const { return {begin + steps, end + steps}; }
};

constexpr int kMostStages = 128;
constexpr Index kFar = Index(1) << 50;
constexpr Span kEverywhere = {-kFar, kFar};

// A chain counts *positions*: indices on the finest level that it touches. On a halved axis of the level below, index i
// is at position 2 i, which a `shift` of 1 says. These are the indices within a span of positions.
inline Span indices_at(Span positions, int shift) {
  return {(positions.begin + shift) >> shift, (positions.end + shift) >> shift};
}

// A Touch at run time, in positions.
struct Use {
  const char* storage;
  int element_bytes, ring;
  bool writes, is_split, is_coarse;
  bool produces, retires;  // It writes all that matters; nothing later reads the storage.
  Index least[kAxes], most[kAxes];
};

struct Stage {
  Kernel kernel;
  const void* arguments;
  Box box;
  Order order;
  bool reduces, prefetches, is_coarse;
  int wrapped_axis;  // It copies from one end of this axis to the other. Otherwise -1.
  int first_use, use_count;

  // Set by the plan, per axis. The point at position p runs at the time p + lag.
  int shift[kAxes];
  Index lag[kAxes];
  // A thread's slab starts so much later for this stage, which keeps it independent of the slab before.
  Index lead;
  // The positions that do not depend on a copy around a periodic axis. The rest runs after the chain.
  Span core[kAxes];

  Span positions(int axis) const {
    return {box.begin[axis] * (1 + shift[axis]), (box.end[axis] - 1) * (1 + shift[axis]) + 1};
  }
};

inline Index points_in(const Box& box) {
  Index points = 1;
  for (int d = 0; d < kAxes; d++) points *= max<Index>(box.end[d] - box.begin[d], 0);
  return points;
}

// Part of an array.
template <class T>
struct Slice {
  T* first;
  int count;

  T* begin() const { return first; }
  T* end() const { return first + count; }
  T& operator[](int at) const { return first[at]; }
};

}  // namespace exa
}  // namespace
