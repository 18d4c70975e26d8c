// What every generated solver holds: its grid, its storage, its threads, and the means to run a kernel.
#pragma once

#include "builtins.hpp"
#include "exchange.hpp"
#include "fields.hpp"

namespace {
namespace exa {

// The kernels for one instruction set.
struct Variant {
  const char* name;
  bool (*is_supported)();
  const Kernel* kernels;
};

class Runtime : public Builtins {
 public:
  // The variants are listed from wide to narrow.
  Runtime(const GridRule& rule, std::initializer_list<Variant> variants, const ExaDescriptor& descriptor)
      : rule(rule),
        hierarchy(rule, descriptor.cells),
        team(int(descriptor.threads)),
        variant(choose(variants, descriptor.simd)),
        scheduler(levels, rule, team) {}

  const GridRule& rule;
  const Hierarchy hierarchy;
  Team team;
  const Variant variant;
  std::vector<Level> levels;
  int finest = 0;
  double lower[kAxes] = {}, upper[kAxes] = {};
  Memory memory;
  std::vector<AnyField*> fields;
  Scheduler scheduler;

  // `reductions` is the most that one sweep has.
  void allocate(int reductions) {
    levels = hierarchy.levels(lower, upper);
    finest = int(levels.size()) - 1;
    Box segments = levels[finest].stored;
    segments.begin[0] = 0, segments.end[0] = (segments.end[0] - levels[finest].stored.begin[0]) / kSegment + 2;
    partials_per_sweep_ = points_in(segments);
    const Index partial_bytes =
        (reductions ? reductions + kMostTotals : 0) * partials_per_sweep_ * Index(sizeof(double));
    complete(true,
             [&] { partials_ = reinterpret_cast<double*>(memory.allocate(fields, levels, partial_bytes, team)); });
  }

  // What the program has started is done when this returns, even if it fails.
  template <class Program>
  void complete(bool needs_team, Program program) {
    team.assemble(needs_team ? points_in(levels[finest].stored) : 0, [&] {
      try {
        program();
      } catch (...) {
        totals_.clear();  // Their variables are gone.
        settled();
        throw;
      }
      settled();
    });
  }

  // For whatever looks at fields, at the result of a reduction, or at the clock.
  Runtime& settled() {
    scheduler.finish();
    for (const Total& total : totals_) total.add(total.variable, total.partials);
    totals_.clear();
    return *this;
  }

  void zero_fields() { Memory::zero(fields, levels, team); }

  template <class Arguments>
  void run(const Sweep& sweep, const Arguments& arguments, const Box& box, int level, Lifetimes lifetimes = {}) {
    scheduler.run(variant.kernels[sweep.kernel], sweep, arguments, box, level, lifetimes);
  }

  // Room for the partial results of a sweep's reduction with this number.
  Partials partials(int reduction, const Box& box) {
    if (reduction == 0 && Index(totals_.size()) > kMostTotals) settled();
    const Index first = round_down(box.begin[0], kSegment), segments = (box.end[0] - 1 - first) / kSegment + 1;
    const Index points = points_in(box), count = points ? points / (box.end[0] - box.begin[0]) * segments : 0;
    return {partials_ + (Index(totals_.size()) + reduction) * partials_per_sweep_,
            count,
            segments,
            box.end[1] - box.begin[1],
            {first, box.begin[1], box.begin[2]}};
  }

  // The variable gets the result when the runtime next settles, so the chain can go on.
  template <class Way, class T>
  void total(T& variable, const Partials& partials) {
    const auto add = [](void* variable, const Partials& partials) {
      using Wide = std::conditional_t<std::is_same_v<T, Int>, Int, double>;
      Wide total = *static_cast<T*>(variable);
      for (Index at = 0; at < partials.count; at++) total = Way::of(total, Wide(partials.values[at]));
      *static_cast<T*>(variable) = T(total);
    };
    totals_.push_back({add, &variable, partials});
  }

  // Held by a function that may call itself, so that endless recursion is an error and not a crash.
  class Nesting {
   public:
    Nesting(Runtime& runtime, const char* function) : depth_(runtime.depth_) {
      if (depth_ >= kMost) fail(EXA_FAILED, {"`", function, "` calls itself more than ", kMost, " deep"});
      depth_++;
    }
    ~Nesting() { depth_--; }

   private:
    static constexpr Int kMost = 1000;
    Int& depth_;
  };

 private:
  static Variant choose(std::initializer_list<Variant> variants, const char* wanted) {
    Text names;
    for (const Variant& variant : variants) {
      const bool is_wanted = !wanted || std::strcmp(wanted, variant.name) == 0;
      if (is_wanted && variant.is_supported()) return variant;
      if (is_wanted && wanted) fail(EXA_INVALID_ARGUMENT, {"this CPU cannot run the kernels for ", wanted});
      names += join({names.empty() ? "" : ", ", variant.name});
    }
    fail(EXA_INVALID_ARGUMENT,
         {wanted ? join({"there are no kernels for ", wanted}) : "this CPU can run none of the kernels",
          "; the solver was built for ", names});
  }

  struct Total {
    void (*add)(void* variable, const Partials& partials);
    void* variable;
    Partials partials;
  };
  static constexpr Index kMostTotals = 4;

  std::vector<Total> totals_;
  double* partials_ = nullptr;
  Index partials_per_sweep_ = 0;
  Int depth_ = 0;
};

}  // namespace exa
}  // namespace
