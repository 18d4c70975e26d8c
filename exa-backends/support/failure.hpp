// How a call ends early. The C interface catches it, so nothing unwinds into the host.
#pragma once

#include <cstdio>
#include <initializer_list>
#include <string>

#include "common.hpp"
#include "exa.h"

namespace {
namespace exa {

using Text = std::string;

// One argument of `print` or of a message.
struct Piece {
  Text text;
  double real = 0;
  bool is_real = false, is_text = false;

  Piece(const char* value) : text(value), is_text(true) {}
  Piece(const Text& value) : text(value), is_text(true) {}
  Piece(Int value) : Piece(Index(value)) {}
  Piece(Index value) : text(std::to_string(value)) {}
  Piece(double value) : real(value), is_real(true) {}
};

using Pieces = std::initializer_list<Piece>;

inline Text join(Pieces pieces, int precision = 6) {
  Text text;
  for (const Piece& piece : pieces) {
    char digits[128];
    if (piece.is_real) std::snprintf(digits, sizeof digits, "%.*g", precision, piece.real);
    text += piece.is_real ? digits : piece.text;
  }
  return text;
}

struct Failure {
  ExaStatus status;
  Text message;
};

[[noreturn]] inline void fail(ExaStatus status, Pieces message) { throw Failure{status, join(message, 3)}; }

}  // namespace exa
}  // namespace
