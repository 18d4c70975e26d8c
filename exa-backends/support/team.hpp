// The threads of one call.
//
// A call opens a single OpenMP region. The calling thread runs the program, and the others take pieces of its sweeps.
// On busy cores OpenMP's spinning barriers cost milliseconds each; here a waiting thread yields, and a piece whose own
// thread has not turned up goes to whichever is free.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#if defined(_OPENMP)
#include <omp.h>
#endif

#include "common.hpp"

namespace {
namespace exa {

// Handing fewer points to a thread costs more than it saves.
constexpr Index kPointsPerThread = 16384;

class Team {
 public:
  // 0 asks for OpenMP's default. Without OpenMP there is one thread.
  explicit Team([[maybe_unused]] int threads) {
#if defined(_OPENMP)
    size_ = threads > 0 ? threads : min(omp_get_max_threads(), EXA_MAX_THREADS);
#endif
    pieces_.reset(new Piece[size_]);
  }

  int size() const { return size_; }

  // How many threads to give so many points.
  int threads_for(Index points) const { return int(max<Index>(1, min<Index>(present_, points / kPointsPerThread))); }

  // Runs `program` on this thread, with enough others at hand for sweeps of up to `points`.
  template <class Program>
  void assemble([[maybe_unused]] Index points, Program program) {
#if defined(_OPENMP)
    const int wanted = int(min<Index>(size_, points / kPointsPerThread));
    if (wanted > 1) {
      std::exception_ptr failure;
      dismissed_ = false, left_ = 0;
#pragma omp parallel num_threads(wanted)
      if (omp_get_thread_num() == 0) {
        present_ = omp_get_num_threads();
        try {
          program();
        } catch (...) {
          failure = std::current_exception();
        }
        dismiss();
      } else {
        serve(omp_get_thread_num());
      }
      if (failure) std::rethrow_exception(failure);
      return;
    }
#endif
    program();
  }

  // Calls work(piece) for each of `count` pieces, at most threads_for() many, and returns when all are done.
  template <class Work>
  void share(int count, const Work& work) {
    if (count == 1) return work(0);
    work_ = &work;
    invoke_ = [](const void* work, int piece) { (*static_cast<const Work*>(work))(piece); };
    unfinished_ = count - 1, count_ = count;
    for (int piece = 1; piece < count; piece++) pieces_[piece].is_open = true;
    announce();
    work(0);
    take_pieces(0);
    wait_until([&] { return unfinished_ == 0; });
  }

  // Pieces that depend on one another each count how far they have come. Every piece has a thread of its own that
  // takes it first, so one that is waited for always gets to run.
  void reset_progress(int count) {
    for (int piece = 0; piece < count; piece++) pieces_[piece].progress.store(0, std::memory_order_relaxed);
  }
  void tell_progress(int piece, Index progress) { pieces_[piece].progress.store(progress, std::memory_order_release); }
  void await_progress(int piece, Index progress) const {
    wait_until([&] { return pieces_[piece].progress.load(std::memory_order_acquire) >= progress; });
  }

 private:
  struct alignas(64) Piece {
    std::atomic<bool> is_open{false};
    std::atomic<Index> progress{0};
  };

  template <class Condition>
  static void wait_until(Condition holds) {
    for (int spins = 0; !holds(); spins++) {
      if (spins > 200) std::this_thread::yield();
#if defined(__x86_64__) && defined(__GNUC__)
      __builtin_ia32_pause();
#endif
    }
  }

  // A thread tries its own piece first, so that the same rows stay in the same cache from sweep to sweep.
  void take_pieces(int thread) {
    for (int count = count_, step = 0; step < count; step++) {
      const int piece = (thread + step) % count;
      if (pieces_[piece].is_open && pieces_[piece].is_open.exchange(false)) {
        invoke_(work_, piece);
        unfinished_--;
      }
    }
  }

  void announce() {
    round_++;
    if (sleeping_ > 0) {
      const std::lock_guard<std::mutex> lock(mutex_);
      wake_.notify_all();
    }
  }

  void serve(int thread) {
    using Clock = std::chrono::steady_clock;
    for (unsigned seen = round_; !dismissed_;
         seen = round_seen_after(seen, Clock::now() + std::chrono::milliseconds(1)))
      take_pieces(thread);
    left_++;
  }

  // Waits for the next round: awake until the deadline, then asleep.
  unsigned round_seen_after(unsigned seen, std::chrono::steady_clock::time_point deadline) {
    wait_until([&] { return round_ != seen || std::chrono::steady_clock::now() > deadline; });
    if (round_ == seen) {
      std::unique_lock<std::mutex> lock(mutex_);
      sleeping_++;
      wake_.wait(lock, [&] { return round_ != seen; });
      sleeping_--;
    }
    return round_;
  }

  // Waits here, politely, so that nobody has to spin at the barrier that ends the region.
  void dismiss() {
    dismissed_ = true;
    announce();
    wait_until([&] { return left_ == present_ - 1; });
    present_ = 1;
  }

  int size_ = 1, present_ = 1;
  std::unique_ptr<Piece[]> pieces_;
  const void* work_ = nullptr;
  void (*invoke_)(const void* work, int piece) = nullptr;
  std::atomic<unsigned> round_{0};
  std::atomic<int> count_{0}, unfinished_{0}, sleeping_{0}, left_{0};
  std::atomic<bool> dismissed_{false};
  std::mutex mutex_;
  std::condition_variable wake_;
};

}  // namespace exa
}  // namespace
