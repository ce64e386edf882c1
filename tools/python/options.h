// The keyword arguments that say how to convert, as the library's options.
#pragma once

#include "graphport/tools/pipeline/convert.h"
#include "graphport/tools/python/support.h"

namespace graphport::python {

// An unknown keyword is a TypeError, and an unknown choice a ValueError. None is the default.
ConvertOptions ReadConvertOptions(const nb::dict& keywords);

// From {"x": [1, 3, -1]}, or from the command line's text.
std::vector<InputShape> ReadInputShapes(nb::handle shapes);

// One string, or any number of them.
std::vector<std::string> ReadStrings(nb::handle strings);

template <typename T>
T Read(nb::handle value, std::string_view expected) {
  if (T read; nb::try_cast(value, read)) return read;
  const std::string given = nb::repr(value).c_str();
  throw nb::type_error(("expected " + std::string(expected) + ", not " + given).c_str());
}

inline std::string ReadString(nb::handle value) { return Read<Text>(value, "a str").bytes; }

// Calls `read(name, value)` for each keyword that is not None. It returns whether it knows the
// name.
template <typename ReadKeyword>
void ReadKeywords(const nb::dict& keywords, ReadKeyword read) {
  for (const auto [key, value] : keywords) {
    if (value.is_none() || read(ReadString(key), value)) continue;
    throw nb::type_error(("unexpected keyword argument " + Quote(ReadString(key))).c_str());
  }
}

[[noreturn]] void RefuseChoice(std::string_view option, std::string_view word,
                               std::string_view choices);

template <typename Choices>
auto Choose(std::string_view option, std::string_view word, const Choices& choices) {
  std::string words;
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
    words.append(words.empty() ? "" : ", ").append(name);
  }
  RefuseChoice(option, word, words);
}

}  // namespace graphport::python
