// The levels of the grid, from the cell counts that the host chose.
#pragma once

#include <vector>

#include "failure.hpp"

namespace {
namespace exa {

constexpr int kMostLevels = 32;
constexpr Index kMostCells = 1000000000;

enum Coarsening { kHalving, kAdaptive, kPinned };

struct AxisRule {
  bool periodic;
  Index default_cells, coarsest_cells;
  // Adaptive coarsening ends at so many cells. With 0 it halves once more, which joins the two nodes of the last cell.
  Index fewest_cells;
  double strength;  // Of the equation's second derivative along this axis, beside the others.
  // A level of n cells stores the indices from -below up to the greater of n + above and at_least.
  Index below, above, at_least;
};

// What the spec says about its grid.
struct GridRule {
  int axes;
  Coarsening coarsening;
  uint32_t depths;  // A bit for each index of the finest level with which the program is valid.
  bool uses_coarser_levels, splits_rows;
  Index alignment;       // Elements of the narrowest field in a cache line.
  Index cache_bytes[2];  // A core's share of the second and the third level, or 0 if the platform does not say.
  AxisRule axis[kAxes];
};

// All fields of a level have the same shape. Index 0 of each row starts a cache line.
struct Level {
  Int cells[kAxes] = {1, 1, 1};
  double spacing[kAxes] = {1, 1, 1};
  Strides strides = {};
  Box stored = {{0, 0, 0}, {1, 1, 1}};
  Index origin = 0, elements = 0;
  AxisMap to_coarser[kAxes][3] = {};  // For cells, for nodes, and for aggregates of cells.

  Transfer aggregation() const { return {{&to_coarser[0][2], &to_coarser[1][2], &to_coarser[2][2]}}; }
  Transfer transfer(bool x_on_nodes, bool y_on_nodes = false, bool z_on_nodes = false) const {
    return {{&to_coarser[0][x_on_nodes], &to_coarser[1][y_on_nodes], &to_coarser[2][z_on_nodes]}};
  }
};

inline Text show_cells(const Int* cells, int axes) {
  Text text;
  for (int d = 0; d < axes; d++) text += join({d ? "x" : "", cells[d]});
  return text;
}

class Hierarchy {
 public:
  Hierarchy(const GridRule& rule, const int64_t* cells) : rule_(rule) {
    double points = 1;
    for (int d = 0; d < rule.axes; d++) {
      if (cells[d] < 1) fail(EXA_INVALID_ARGUMENT, {"an axis needs at least 1 cell, not ", Index(cells[d])});
      if (cells[d] > kMostCells)
        fail(EXA_OUT_OF_MEMORY, {"the grid is too large: an axis has at most ", kMostCells, " cells"});
      finest_.cells[d] = Int(cells[d]);
      points *= double(max(cells[d] + rule.axis[d].above, rule.axis[d].at_least) + rule.axis[d].below + 64);
    }
    // Below this, no sum or product of sizes can overflow.
    if (points > 1e15) fail(EXA_OUT_OF_MEMORY, {"out of memory: a grid of ", show(finest_), " cells is too large"});
  }

  Int cells(int axis) const { return finest_.cells[axis]; }

  // The coarsest first.
  std::vector<Level> levels(const double* lower, const double* upper) const {
    double length[kAxes] = {1, 1, 1};
    for (int d = 0; d < rule_.axes; d++) {
      length[d] = upper[d] - lower[d];
      if (!(length[d] > 0 && length[d] < kInfinity))
        fail(EXA_INVALID_ARGUMENT,
             {"the domain's upper bound ", upper[d], " does not lie above its lower bound ", lower[d]});
    }
    std::vector<Level> levels = rule_.coarsening == kAdaptive ? adapted(length) : halved();
    levels = {levels.rbegin(), levels.rend()};
    for (size_t l = 0; l < levels.size(); l++) {
      for (int d = 0; d < rule_.axes; d++) {
        // An axis that was halved past one cell is stored as one, of twice the width.
        levels[l].spacing[d] = length[d] / max<double>(levels[l].cells[d], 0.5);
        levels[l].cells[d] = max(levels[l].cells[d], 1);
      }
      lay_out(levels[l]);
      if (l > 0) map_axes(levels[l], levels[l - 1]);
    }
    return levels;
  }

 private:
  Text show(const Level& level) const { return show_cells(level.cells, rule_.axes); }
  bool allows(size_t levels) const { return rule_.depths >> (levels - 1) & 1; }

  // Point smoothing damps only the axes with the finest spacing, so only those are halved.
  std::vector<Level> adapted(const double* length) const {
    std::vector<Level> levels{finest_};
    while (levels.size() < kMostLevels) {
      Level level = levels.back();
      double least = kInfinity, spacing[kAxes];
      for (int d = 0; d < rule_.axes; d++) {
        const AxisRule& axis = rule_.axis[d];
        spacing[d] = level.cells[d] > axis.fewest_cells ? length[d] / level.cells[d] / sqrt(axis.strength) : kInfinity;
        least = min(least, spacing[d]);
      }
      if (least == kInfinity) break;
      for (int d = 0; d < rule_.axes; d++)
        if (spacing[d] <= 1.42 * least) level.cells[d] = level.cells[d] > 1 ? (level.cells[d] + 1) / 2 : 0;
      levels.push_back(level);
    }
    if (!allows(levels.size()))
      fail(EXA_INVALID_ARGUMENT,
           {show(finest_), " cells give ", Index(levels.size()), " levels, which this spec cannot use"});
    return levels;
  }

  std::vector<Level> halved() const {
    std::vector<Level> levels{finest_};
    size_t natural = 1;  // So many have no fewer cells than the knowledge's coarsest level.
    for (bool is_even = true, is_large = true; levels.size() < kMostLevels;) {
      Level level = levels.back();
      for (int d = 0; d < rule_.axes; d++) {
        is_even &= level.cells[d] % 2 == 0;
        is_large &= (level.cells[d] /= 2) >= rule_.axis[d].coarsest_cells;
      }
      if (!is_even) break;
      levels.push_back(level);
      natural += is_large;
    }
    bool is_default = true, is_coarsest = true;
    for (int d = 0; d < rule_.axes; d++) {
      is_default &= finest_.cells[d] == rule_.axis[d].default_cells;
      is_coarsest &= finest_.cells[d] < 2 * rule_.axis[d].coarsest_cells;
    }
    if (rule_.coarsening == kPinned && !is_default)
      fail(EXA_INVALID_ARGUMENT, {"this spec works out its size from its knowledge, so it cannot run on ",
                                  show(finest_), " cells; set `maxLevel` instead"});
    // A multigrid program on a single large level would run, but solve nothing.
    const size_t least = rule_.uses_coarser_levels && !is_coarsest && rule_.depths != 1 ? 2 : 1;
    size_t count = min(max(natural, least), levels.size());
    while (count > least && !allows(count)) count--;
    while (count <= levels.size() && (count < least || !allows(count))) count++;
    if (count > levels.size()) refuse(least);
    levels.resize(count);
    return levels;
  }

  [[noreturn]] void refuse(size_t count) const {
    while (count < kMostLevels - 1 && !allows(count)) count++;
    Level near = finest_;
    const Int multiple = Int(1) << (count - 1);
    for (int d = 0; d < rule_.axes; d++) {
      // A rounder count gives more levels, and so a smaller coarsest grid.
      Int step = multiple;
      while (step <= near.cells[d] / 16) step *= 2;
      near.cells[d] = max(1, (near.cells[d] + step / 2) / step) * step;
    }
    fail(EXA_INVALID_ARGUMENT, {"this spec halves its grid, so it cannot run on ", show(finest_),
                                " cells: each count must be a multiple of ", multiple, ", as in ", show(near)});
  }

  void lay_out(Level& level) const {
    const auto aligned = [&](Index count) { return round_down(count + rule_.alignment - 1, rule_.alignment); };
    // Rows or planes a power of two apart would compete for the same cache sets.
    const auto skewed = [&](Index stride) {
      return stride % (16 * rule_.alignment) ? stride : stride + rule_.alignment;
    };
    Box& stored = level.stored;
    for (int d = 0; d < rule_.axes; d++) {
      stored.begin[d] = -rule_.axis[d].below;
      stored.end[d] = max(level.cells[d] + rule_.axis[d].above, rule_.axis[d].at_least);
    }
    // A vector in memory belongs to one half of one row.
    const Index before = aligned(-stored.begin[0]);
    level.strides.y = before + aligned(stored.end[0]);
    if (rule_.splits_rows) {
      const Index before_even = aligned(half(-stored.begin[0]));
      level.strides.odd = aligned(half(stored.end[0] + 1)) + aligned(half(1 - stored.begin[0]));
      level.strides.y = max(level.strides.y, before_even + level.strides.odd + aligned(half(stored.end[0])));
    }
    level.strides.y = skewed(level.strides.y);
    level.strides.z = skewed(level.strides.y * (stored.end[1] - stored.begin[1]));
    level.origin = before - stored.begin[1] * level.strides.y - stored.begin[2] * level.strides.z;
    level.elements = level.strides.z * (stored.end[2] - stored.begin[2]);
  }

  void map_axes(Level& fine, const Level& coarse) const {
    for (int d = 0; d < rule_.axes; d++) {
      if (fine.spacing[d] == coarse.spacing[d]) continue;
      const double drift = fine.cells[d] % 2 * 0.5 / fine.cells[d], ratio = 0.5 + drift;
      fine.to_coarser[d][0] = {true, {0, drift / ratio}, {0, drift / ratio}, ratio};
      fine.to_coarser[d][1] = {true, {0, 0.5}, {drift, drift}, ratio};
      fine.to_coarser[d][2] = {true, {}, {}, 1};
    }
  }

  const GridRule& rule_;
  Level finest_;
};

}  // namespace exa
}  // namespace
