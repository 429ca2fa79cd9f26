#include "error.hpp"

#include <cstdio>

#include "../include/nnparity.hpp"

namespace ref {
namespace {

[[noreturn]] void fail(nnp_status status, std::string message, std::initializer_list<Shown> parts) {
  size_t from = 0;
  for (const Shown& part : parts) {
    std::string text = part.text();
    from = message.find("{}", from);
    message.replace(from, 2, text);
    from += text.size();
  }
  throw nnp::Error(status, message);
}

}  // namespace

std::string Shown::text() const {
  if (kind_ == Integer) return std::to_string(integer_);
  if (kind_ == Text) return text_;
  if (kind_ == Real) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%g", real_);
    return digits;
  }
  std::string items;
  for (int64_t item : *list_) items += (items.empty() ? "" : ", ") + std::to_string(item);
  return "[" + items + "]";
}

void reject(const char* message, std::initializer_list<Shown> parts) { fail(NNP_REJECTED, message, parts); }

void unsupported(const char* message, std::initializer_list<Shown> parts) {
  fail(NNP_UNSUPPORTED, message, parts);
}

void broke(const char* message, std::initializer_list<Shown> parts) { fail(NNP_BROKE, message, parts); }

}  // namespace ref
