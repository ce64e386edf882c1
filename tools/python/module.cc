#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "graphport/converters/version.h"
#include "graphport/tools/python/support.h"

namespace graphport::python {
namespace {

// nanobind's own translator would fail on a message that is not UTF-8.
template <typename Exception>
nb::handle AddException(nb::module_& module, const char* name, const char* doc, nb::handle base) {
  const nb::handle type = PyErr_NewExceptionWithDoc((std::string("graphport.") + name).c_str(), doc,
                                                    base.ptr(), nullptr);
  module.attr(name) = type;
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          const std::string_view message = error.what();
          const nb::object text = nb::steal(
              PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
          PyErr_SetObject(static_cast<PyObject*>(python_type), text.ptr());
        }
      },
      type.ptr());
  return type;
}

// `exit` would destroy libonnx's schemas under a daemon thread that still reads them.
void ExitIfBusy(int status, void* /*argument*/) {
  if (RunningCalls() == 0) return;
  std::fflush(nullptr);
  _exit(status);
}

void Bind(nb::module_& module) {
  // What a daemon thread holds at exit is no leak.
  nb::set_leak_warnings(false);
  // Handlers run last first, so this one is added as late as can be.
  Py_AtExit([] { on_exit(ExitIfBusy, nullptr); });
  module.attr("__version__") = ToStr(Version());
  const nb::handle error = AddException<Error>(
      module, "Error", "A failure, with the command line's message.", PyExc_Exception);
  AddException<StaleHandle>(module, "StaleHandleError",
                            "The node or graph has been removed from its model.", error);
  BindTypes(module);
  BindGraphs(module);
  BindConversion(module);
  BindInspection(module);
  BindBatches(module);
}

}  // namespace

std::atomic<int>& RunningCalls() {
  static std::atomic<int> count = 0;
  return count;
}

}  // namespace graphport::python

// NOLINTNEXTLINE: nanobind's macro.
NB_MODULE(_core, module) { graphport::python::Bind(module); }
