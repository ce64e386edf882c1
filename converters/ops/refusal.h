// How a rule says that it cannot translate a node exactly.
//
// This is an exception so that rules read as plain formulas. It never leaves Translate.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"

namespace graphport::ops {

class Refusal : public std::exception {
 public:
  explicit Refusal(std::string reason) : reason_(std::move(reason)) {}
  const char* what() const noexcept override { return reason_.c_str(); }

 private:
  std::string reason_;
};

// The reason follows the node's type in a message: "its rank is not known".
template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... reason) {
  throw Refusal(absl::StrCat(reason...));
}

template <typename... Parts>
void Require(bool condition, const Parts&... reason) {
  if (!condition) Refuse(reason...);
}

// A vector that refuses an index out of range, since lengths come from the model.
template <typename T>
class List : public std::vector<T> {
 public:
  using std::vector<T>::vector;
  // NOLINTNEXTLINE(google-explicit-constructor): it is a vector.
  List(std::vector<T> items) : std::vector<T>(std::move(items)) {}

  T& operator[](size_t index) { return this->data()[Checked(index)]; }
  const T& operator[](size_t index) const { return this->data()[Checked(index)]; }
  T& back() { return (*this)[this->size() - 1]; }
  const T& back() const { return (*this)[this->size() - 1]; }

 private:
  size_t Checked(size_t index) const {
    if (index >= this->size()) Refuse("one of its lists is too short, or an index is out of range");
    return index;
  }
};

using Ints = List<int64_t>;
using Floats = List<float>;
using Numbers = List<double>;

}  // namespace graphport::ops
