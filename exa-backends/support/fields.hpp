// The storage of fields: one zeroed block for all of them.
#pragma once

#include <cstdlib>
#include <cstring>

#if defined(__linux__)
#include <sys/mman.h>
#endif

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

#include "hierarchy.hpp"
#include "team.hpp"

namespace {
namespace exa {

// Of any element type.
struct AnyField {
  Index element_bytes;
  int slots;
  bool (*is_used)(int level, int finest);
  bool was_written_by_host = false;
  double times_written = 0;
  // By level.
  char* first_slot[kMostLevels] = {};
  Index slot_bytes[kMostLevels] = {}, origin_bytes[kMostLevels] = {};
  int active[kMostLevels] = {};

  // The point with the indices 0.
  char* origin(int level, int slot) const { return first_slot[level] + slot * slot_bytes[level] + origin_bytes[level]; }
  void advance(int level) { active[level] = (active[level] + 1) % slots, times_written++; }
};

template <class T>
struct Field : AnyField {
  Field(int slots, bool (*is_used)(int, int)) : AnyField{sizeof(T), slots, is_used} {}

  T* slot(int level, int slot) const { return reinterpret_cast<T*>(origin(level, slot)); }
  T* on(int level) const { return slot(level, active[level]); }
  T* after(int level, int steps) const { return slot(level, (active[level] + steps) % slots); }
};

// The number after `key` at the start of a line of a file, or infinity.
inline double number_in(const char* path, const char* key) {
  double number = kInfinity;
  if (FILE* file = std::fopen(path, "r")) {
    for (char line[256]; std::fgets(line, sizeof line, file);)
      if (std::strncmp(line, key, std::strlen(key)) == 0 && std::sscanf(line + std::strlen(key), "%lf", &number) == 1)
        break;
    std::fclose(file);
  }
  return number;
}

// Linux grants more memory than it has, and kills the process that then uses it.
inline double available_bytes() {
  const double limit =
      min(number_in("/sys/fs/cgroup/memory.max", ""), number_in("/sys/fs/cgroup/memory/memory.limit_in_bytes", ""));
  const double resident = 1024 * number_in("/proc/self/status", "VmRSS:");
  return min(1024 * number_in("/proc/meminfo", "MemAvailable:"), resident < kInfinity ? limit - resident : limit);
}

class Memory {
 public:
  // Vector loads run this far past the first and last row, at most.
  static constexpr Index kMargin = 1024;

  Memory() = default;
  Memory(const Memory&) = delete;
  ~Memory() { std::free(block_); }

  Index bytes() const { return bytes_; }

  // Returns `extra_bytes` more, for the caller's own use.
  char* allocate(const std::vector<AnyField*>& fields, const std::vector<Level>& levels, Index extra_bytes,
                 Team& team) {
    double total = double(extra_bytes);
    for_each_stored(fields, levels, [&](AnyField& field, int l) {
      field.origin_bytes[l] = kMargin + levels[l].origin * field.element_bytes;
      // Equal offsets within a page would make loads from one field wait for stores to another.
      const Index bytes = 2 * kMargin + levels[l].elements * field.element_bytes;
      field.slot_bytes[l] = kGuard + (bytes < 16 * kPage ? bytes : round_down(bytes + kPage - 1, kPage) + 17 * 64);
      total += double(field.slot_bytes[l]) * field.slots;
    });
    const Index alignment = total < 2 * kHugePage ? 64 : kHugePage;
    const double available = total < 64 * kHugePage ? kInfinity : available_bytes();
    if (total < min(available, 1e18)) block_ = std::calloc(size_t(total) + size_t(alignment), 1);
    if (!block_) {
      const Text free = available < kInfinity ? join({", and ", available / 1e9, " GB are available"}, 3) : "";
      fail(EXA_OUT_OF_MEMORY, {"out of memory: the fields need ", total / 1e9, " GB", free});
    }
    bytes_ = Index(total);
    char* next = static_cast<char*>(block_) + modulo(-Index(reinterpret_cast<uintptr_t>(block_)), alignment);
#if defined(MADV_HUGEPAGE)
    if (alignment == kHugePage) madvise(next, size_t(bytes_), MADV_HUGEPAGE);
#endif
    for_each_stored(fields, levels, [&](AnyField& field, int l) {
      field.first_slot[l] = next;
      for (int slot = 0; slot < field.slots; slot++) {
        touch(next, field.slot_bytes[l] - kGuard, team);
        next += field.slot_bytes[l];
        forbid_guard(next - kGuard);
      }
    });
    return next;
  }

  // Leaves out a field that the host has just written, since that is the program's input.
  static void zero(const std::vector<AnyField*>& fields, const std::vector<Level>& levels, Team& team) {
    for_each_stored(fields, levels, [&](AnyField& field, int l) {
      field.times_written++;
      for (int slot = 0; slot < field.slots; slot++)
        if (!(field.was_written_by_host && l + 1 == int(levels.size()) && slot == field.active[l]))
          in_slabs(field.first_slot[l] + slot * field.slot_bytes[l], field.slot_bytes[l] - kGuard, team,
                   [](char* begin, char* end) { std::memset(begin, 0, size_t(end - begin)); });
    });
  }

 private:
  static constexpr Index kPage = 4096, kHugePage = 2 << 20;

  // To AddressSanitizer the block is one object, so it is shown a gap after each field.
#if defined(__SANITIZE_ADDRESS__)
  static constexpr Index kGuard = 16 * kPage;
  static void forbid_guard(char* guard) { ASAN_POISON_MEMORY_REGION(guard, kGuard); }
#else
  static constexpr Index kGuard = 0;
  static void forbid_guard(char*) {}
#endif

  template <class Visit>
  static void for_each_stored(const std::vector<AnyField*>& fields, const std::vector<Level>& levels, Visit visit) {
    for (int finest = int(levels.size()) - 1, level = finest; level >= 0; level--)
      for (AnyField* field : fields)
        if (field->is_used(level, finest)) visit(*field, level);
  }

  template <class Work>
  static void in_slabs(char* begin, Index bytes, Team& team, Work work) {
    const int slabs = team.threads_for(bytes / 8);
    team.share(slabs, [&](int slab) {
      work(begin + bytes / slabs * slab, slab + 1 < slabs ? begin + bytes / slabs * (slab + 1) : begin + bytes);
    });
  }

  // Takes the page faults now, and each on the thread that will work there.
  static void touch(char* begin, Index bytes, Team& team) {
    in_slabs(begin, bytes, team, [](volatile char* page, char* end) {
      for (; page < end; page += kPage) *page = 0;
    });
  }

  void* block_ = nullptr;
  Index bytes_ = 0;
};

}  // namespace exa
}  // namespace
