// What all the bindings share: text, errors, and work without the GIL.
#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/statusor.h"

namespace graphport::python {

namespace nb = nanobind;

void BindConversion(nb::module_& module);
void BindGraphs(nb::module_& module);
void BindInspection(nb::module_& module);
void BindBatches(nb::module_& module);
void BindTypes(nb::module_& module);

// A model's strings are bytes. Like file names, they reach Python as str with surrogate escapes.
struct Text {
  std::string bytes;
};

inline nb::object ToStr(std::string_view bytes) {
  PyObject* const text = PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape");
  if (text == nullptr) throw nb::python_error();
  return nb::steal(text);
}

template <typename Range, typename Convert>
nb::list ToList(const Range& items, Convert convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

// The arguments of graphport.Report.
struct Report {
  bool ok;
  std::string text;
  std::string json;

  nb::tuple ToTuple() const { return nb::make_tuple(ok, ToStr(text), ToStr(json)); }
};

// Become graphport.Error and graphport.StaleHandleError.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct StaleHandle : Error {
  using Error::Error;
};

inline void Check(const absl::Status& status) {
  if (!status.ok()) throw Error(std::string(status.message()));
}
template <typename T>
T Check(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

// Python ends a daemon thread that wants the GIL during shutdown by unwinding its stack, which
// aborts the process in nanobind's frames. Such a thread sleeps here until the process has gone.
template <typename Call>
auto UnlessExiting(Call call) {
  try {
    return call();
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

// Counts the calls that run without the GIL, for ExitIfBusy.
std::atomic<int>& RunningCalls();

// `work` may touch no Python object, and no model that Python can reach.
template <typename Work>
auto WithoutGil(Work work) {
  ++RunningCalls();
  const absl::Cleanup take_back = [state = PyEval_SaveThread()] {
    --RunningCalls();
    UnlessExiting([state] { PyEval_RestoreThread(state); });
  };
  return work();
}

}  // namespace graphport::python

template <>
struct nanobind::detail::type_caster<graphport::python::Text> {
  NB_TYPE_CASTER(graphport::python::Text, const_name("str"))

  // NOLINTBEGIN(readability-identifier-naming): nanobind's names.
  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const object encoded =
        steal(PyUnicode_AsEncodedString(source.ptr(), "utf-8", "surrogateescape"));
    if (!encoded.is_valid()) {
      PyErr_Clear();
      return false;
    }
    value.bytes.assign(PyBytes_AsString(encoded.ptr()), PyBytes_Size(encoded.ptr()));
    return true;
  }
  // NOLINTEND(readability-identifier-naming)
};
