// How the reference refuses what PyTorch would refuse.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace ref {

// Something to show in a message. It is turned into text only if the message is needed.
class Shown {
 public:
  Shown(int number) : Shown(int64_t{number}) {}
  Shown(int64_t number) : kind_(Integer), integer_(number) {}
  Shown(double number) : kind_(Real), real_(number) {}
  Shown(const char* text) : kind_(Text), text_(text) {}
  Shown(const std::string& text) : Shown(text.c_str()) {}
  Shown(const std::vector<int64_t>& list) : kind_(List), list_(&list) {}

  std::string text() const;

 private:
  enum { Integer, Real, Text, List } kind_;
  union {
    int64_t integer_;
    double real_;
    const char* text_;
    const std::vector<int64_t>* list_;
  };
};

// Each `{}` in a message stands for the next of `parts`.
[[noreturn]] void reject(const char* message, std::initializer_list<Shown> parts = {});
[[noreturn]] void unsupported(const char* message, std::initializer_list<Shown> parts = {});
[[noreturn]] void broke(const char* message, std::initializer_list<Shown> parts = {});

template <class... Parts>
void require(bool holds, const char* message, const Parts&... parts) {
  if (!holds) reject(message, {parts...});
}

}  // namespace ref
