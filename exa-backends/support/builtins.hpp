// The built-ins that have state or can fail: output, timers and random numbers. Each solver has its own.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstring>
#include <map>

#include "failure.hpp"

namespace {
namespace exa {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

class Builtins {
 public:
  ExaHost host = {};
  ExaReport report = {};
  Int precision = 6;

  Text to_text(Pieces pieces) const { return join(pieces, precision); }
  void set_precision(Int digits) { precision = min(max(digits, 0), 100); }

  void print(Pieces pieces) const {
    const Text text = to_text(pieces);
    if (!host.print)
      std::fwrite(text.data(), 1, text.size(), stdout);
    else if (host.print(host.context, text.data(), text.size()))
      fail(EXA_CANCELLED, {"the output could not be written"});
  }

  // Leaves out the digits that lie below `zero`, and so depend on rounding.
  void print_reduced(double value, double zero, Int most_digits) const {
    Int digits = 1;
    while (digits < most_digits && !(value <= zero * pow(10.0, double(digits)))) digits++;
    print({value <= zero ? "EFFECTIVELY ZERO" : join({value}, digits), " \n"});
  }

  void write_json(Pieces pieces) const {
    Text text = "{";
    for (const Piece* key = pieces.begin() + 1; key < pieces.end(); key += 2) {
      const Piece& value = key[1];
      const bool is_number = !value.is_text && (!value.is_real || fabs(value.real) < kInfinity);
      text += join(
          {text == "{" ? "\n  " : ",\n  ", quoted(join({*key})), ": ", is_number ? value : quoted(join({value}))}, 17);
    }
    write_file(join({*pieces.begin()}), text + "\n}\n");
  }

  void progress(const char* function, Int iteration, double residual, double target) {
    report.residual = residual;
    const ExaProgress progress = {function, iteration, residual, target};
    if (host.progress && host.progress(host.context, &progress))
      fail(EXA_CANCELLED, {"`", function, "` was cancelled"});
  }

  void report_solve(Int iterations, double residual, bool is_at_rounding) {
    report.stop = is_at_rounding ? EXA_ROUNDING : EXA_TOLERANCE;
    report.iterations += iterations, report.residual = residual;
  }

  void report_removed(double part) { report.removed = part; }

  // `exit(0)` ends the call as a success.
  [[noreturn]] static void leave(const char* place, Int status) {
    fail(status ? EXA_FAILED : EXA_OK, {place, ": the spec exits with status ", status});
  }

  static Int quotient(const char* place, Int a, Int b) {
    if (b == 0) fail(EXA_FAILED, {place, ": an Int is divided by zero"});
    return Int(Index(a) / b);
  }
  static Int remainder(const char* place, Int a, Int b) { return a - quotient(place, a, b) * b; }

  void start_timer(const Text& name) {
    Timer& timer = timers_[name];
    if (timer.depth++ == 0) timer.start = Clock::now();
  }

  void stop_timer(const Text& name) {
    Timer& timer = timers_[name];
    if (timer.depth > 0 && --timer.depth == 0)
      timer.total += timer.last = 1e3 * seconds_since(timer.start), timer.runs++;
  }

  // In milliseconds.
  double total_time(const Text& name) { return timers_[name].total; }
  double last_time(const Text& name) { return timers_[name].last; }
  double mean_time(const Text& name) { return total_time(name) / max(timers_[name].runs, 1.0); }

  void print_timers() const {
    print({"--------- Timer Values --------- \n"});
    for (const auto& [name, timer] : timers_) {
      char total[32];
      std::snprintf(total, sizeof total, "%e", timer.total);
      print({"Mean mean total time for Timer ", name, ": ", total, " \n"});
    }
  }

  void write_timers() {
    Text text;
    for (const auto& [name, timer] : timers_)
      text += join({quoted(name), ";", timer.total, ";", mean_time(name), "\n"});
    write_file("timings.csv", text);
  }

  // The sequence of the GNU C library's `rand`, which ExaSlang programs expect.
  void seed(Int seed) {
    Index word = seed ? seed : 1;
    for (uint32_t& entry : random_) entry = uint32_t(word), word = modulo(16807 * word, 2147483647);
    drawn_ = 3, is_seeded_ = true;
    for (int discarded = 0; discarded < 310; discarded++) rand();
  }

  Int rand() {
    if (!is_seeded_) seed(1);
    const uint32_t word = random_[drawn_] += random_[(drawn_ + 28) % 31];
    drawn_ = (drawn_ + 1) % 31;
    return Int(word >> 1);
  }

 private:
  struct Timer {
    Clock::time_point start;
    double total = 0, last = 0, runs = 0;
    Index depth = 0;
  };

  static Text quoted(const Text& text) {
    Text quoted = "\"";
    for (const unsigned char byte : text) {
      char escape[8];
      std::snprintf(escape, sizeof escape, byte < 32 || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
      quoted += escape;
    }
    return quoted + '"';
  }

  // Whole or not at all.
  void write_file(const Text& path, const Text& text) const {
    const Text draft = join({path, ".", Index(Clock::now().time_since_epoch().count()), ".part"});
    FILE* file = std::fopen(draft.c_str(), "wb");
    const bool is_written = file && std::fwrite(text.data(), 1, text.size(), file) == text.size();
    if (file && std::fclose(file) == 0 && is_written && std::rename(draft.c_str(), path.c_str()) == 0) return;
    const Text cause = std::strerror(errno);
    std::remove(draft.c_str());
    fail(EXA_FAILED, {"cannot write `", path, "`: ", cause});
  }

  std::map<Text, Timer> timers_;
  uint32_t random_[31];
  int drawn_ = 0;
  bool is_seeded_ = false;
};

}  // namespace exa
}  // namespace
