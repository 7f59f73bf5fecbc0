// The native half of the Python package. It takes options as texts and gives results as JSON, and the modules beside
// it give them Python's forms.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cxxabi.h>
#include <unistd.h>

#include "api/commands.h"
#include "api/connect.h"
#include "base/text.h"
#include "io/filter/row_filter.h"
#include "io/table/member_columns.h"
#include "mrtask/cluster/node.h"
#include "net/secret.h"
#include "ops/divide/divide.h"
#include "ops/frames/arrow_stream.h"
#include "ops/frames/held_tables.h"
#include "ops/report/report.h"

namespace cleave::core {

namespace {

namespace nb = nanobind;

using Pairs = std::vector<std::pair<std::string, std::string>>;
using Names = std::vector<std::string>;

constexpr const char* capsule_name = "arrow_array_stream";

/// Lets go of the GIL for as long as it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take(); }

  /// Runs Python's signal handlers, and returns what they raise.
  std::optional<nb::python_error> check_signals() {
    take();
    std::optional<nb::python_error> raised;
    if (PyErr_CheckSignals() != 0) raised.emplace();
    state_ = PyEval_SaveThread();
    return raised;
  }

 private:
  void take() try { PyEval_RestoreThread(state_); } catch (const abi::__forced_unwind&) {
    // Python is exiting, and ends its daemon threads like this. Unwinding through a job would abort the process.
    while (true) pause();
  }

  PyThreadState* state_ = PyEval_SaveThread();
};

/// Hands notes and warnings to Python, and lets a signal's exception stop the job.
class PythonObserver final : public Observer {
 public:
  void note(const std::string& text) override { tell("note", text); }
  void warn(const std::string& text) override { tell("warn", text); }

  bool interrupted() override {
    // Taking the GIL can mean waiting for another thread.
    if (const auto now = std::chrono::steady_clock::now(); !raised_ && now >= next_check_) {
      next_check_ = now + std::chrono::milliseconds(40);
      if (auto raised = released_->check_signals()) raised_.emplace(std::move(*raised));
    }
    return raised_.has_value();
  }

  /// Takes the GIL back.
  void finish() {
    released_.reset();
    if (raised_) throw std::move(*raised_);  // NOLINT(misc-throw-by-value-catch-by-reference)
    for (const auto& [function, text] : told_)
      nb::module_::import_("cleave._errors").attr(function)(spelled(text, Spelling::python));
  }

 private:
  void tell(const char* function, const std::string& text) {
    if (std::ranges::count(told_, text, &std::pair<const char*, std::string>::second) == 0)
      told_.emplace_back(function, text);
  }

  std::vector<std::pair<const char*, std::string>> told_;
  std::optional<nb::python_error> raised_;
  std::chrono::steady_clock::time_point next_check_{};
  std::optional<WithoutGil> released_{std::in_place};
};

struct Session {
  std::shared_ptr<Node> node;
  /// Frames can be named in place of files.
  bool has_frames = false;

  /// Runs `body` without the GIL.
  template <class Body>
  auto work(Body body) const {
    PythonObserver observer;
    try {
      auto result = body(Context{[this] { return node; }, observer, has_frames});
      observer.finish();
      return result;
    } catch (const Error&) {
      observer.finish();
      throw;
    }
  }
};

std::vector<Option> options_from(const Pairs& pairs) {
  std::vector<Option> options;
  for (const auto& [name, value] : pairs) options.push_back({name, value});
  return options;
}

/// The manifest, and the frames.
std::pair<std::string, std::vector<FrameHandle>> divide(const Context& context, const std::string& command,
                                                        const FrameHandle& frame, const Pairs& options) {
  const auto request = divide_request(command, options_from(options));
  Divided divided = request->divide(context, request->input.table(frame));
  return {json_text(divided.manifest), std::move(divided.frames)};
}

std::vector<std::uint32_t> key_columns(const std::string& command, const Names& columns, const Pairs& options) {
  std::set<std::uint32_t> found;
  const auto request = divide_request(command, options_from(options));
  const ReadOptions& reading = request->input.reading;
  const auto [names, sources] = with_paths(columns, reading.named_columns);
  for (const KeyColumn& key : request->key_columns(names)) found.insert(sources[key.column]);
  if (!reading.where.empty()) {
    for (const std::uint32_t column : find_columns(names, Condition::parse(reading.where)))
      found.insert(sources[column]);
  }
  return {found.begin(), found.end()};
}

/// The dotted paths among the arguments, each with the column that it may lead into.
std::vector<std::pair<std::string, std::uint32_t>> find_paths(const Names& columns, const Names& arguments) {
  const NamesWithPaths all = with_paths(columns, arguments);
  std::vector<std::pair<std::string, std::uint32_t>> paths;
  for (std::size_t i = columns.size(); i < all.names.size(); ++i) paths.emplace_back(all.names[i], all.sources[i]);
  return paths;
}

/// A manifest or an audit's result, which must be cleave's own, as text and as HTML.
std::pair<std::string, std::string> summary(const std::string& result) {
  const Json json = Json::parse(result);
  if (json.contains("findings"))
    return {without_colour(audit_text(json, Spelling::python)), notebook_html({.audit = json})};
  return {without_colour(parts_text(json, {})), notebook_html({.manifest = json})};
}

/// Each option of a command, with its heading and its help.
std::vector<Names> declared_options(const std::string& command) {
  const std::unique_ptr<Request> request = find_command(command).make();
  ClusterOptions cluster;
  OptionSet options(command);
  request->declare(options);
  cluster.declare(options);
  std::vector<Names> declared;
  for (const DeclaredOption& each : options.declared())
    declared.push_back({std::string(each.name), std::string(each.section), spelled(each.help, Spelling::python)});
  return declared;
}

void bind_session(nb::module_& module) {
  nb::class_<Session>(module, "Session")
      .def("__init__",
           [](Session* self, const Pairs& options, bool has_frames) {
             new (self) Session{Session{}.work([&](const Context& context) {
                                  return start_node(options_from(options), context.observer);
                                }),
                                has_frames};
           })
      .def("run",
           [](const Session& self, const std::string& name, const Names& operands, const Pairs& options) {
             return self.work([&](const Context& context) {
               return json_text(run_command(context, name, operands, options_from(options)));
             });
           })
      .def("open",
           [](const Session& self, const std::string& name) {
             return self.work([&](const Context& /*context*/) { return FrameHandle::open(self.node, name); });
           })
      .def("put",
           [](const Session& self, const nb::capsule& stream, const std::string& name, bool force,
              const std::string& address) {
             auto* const source = static_cast<ArrowArrayStream*>(stream.data(capsule_name));
             return self.work(
                 [&](const Context& context) { return frame_of_stream(context, source, name, force, address); });
           })
      .def("concatenate",
           [](const Session& self, const std::vector<FrameHandle>& frames, const std::string& name) {
             return self.work([&](const Context& context) { return concatenate(context, frames, name); });
           })
      .def("divide",
           [](const Session& self, const std::string& command, const FrameHandle& frame, const Pairs& options) {
             return self.work([&](const Context& context) { return divide(context, command, frame, options); });
           })
      .def(
          "divide_row_numbers",
          [](const Session& self, const std::string& command, const std::optional<FrameHandle>& keys,
             std::uint64_t rows, Pairs options) {
            options.emplace_back("columns", row_number_column);
            return self.work([&](const Context& context) {
              return divide(context, command, with_row_numbers(context, keys, rows), options);
            });
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def("integers", [](const Session& self, const FrameHandle& frame) {
        auto* const integers =
            new Array<std::int64_t>(self.work([&](const Context& context) { return integers_of(context, frame); }));
        const nb::capsule owner(integers, [](void* own) noexcept { delete static_cast<Array<std::int64_t>*>(own); });
        return nb::ndarray<nb::numpy, std::int64_t, nb::ndim<1>>(integers->data(), {integers->size()}, owner);
      });
}

void bind_frame(nb::module_& module) {
  nb::class_<FrameHandle>(module, "Handle")
      .def_prop_ro("id", [](const FrameHandle& self) { return self.entry().id; })
      .def_prop_ro("name", [](const FrameHandle& self) { return self.entry().name; })
      .def_prop_ro("rows", [](const FrameHandle& self) { return self.entry().rows; })
      .def_prop_ro("columns",
                   [](const FrameHandle& self) {
                     Pairs columns;
                     for (const Field& field : self.entry().schema)
                       columns.emplace_back(field.name, name_of(field.type.kind));
                     return columns;
                   })
      .def("stream", [](const FrameHandle& self) {
        auto stream = std::make_unique<Released<ArrowArrayStream>>();
        export_stream(self, *stream);
        return nb::capsule(stream.release(), capsule_name,
                           [](void* own) noexcept { delete static_cast<Released<ArrowArrayStream>*>(own); });
      });
}

void raise_in_python(const std::exception_ptr& failure, void* /*payload*/) {
  try {
    std::rethrow_exception(failure);
  } catch (const Error& error) {
    const char* kind = error.failure() == Failure::usage ? "UsageError" : "Error";
    PyErr_SetString(nb::module_::import_("cleave._errors").attr(kind).ptr(),
                    spelled(error.what(), Spelling::python).c_str());
  }
}

}  // namespace

}  // namespace cleave::core

NB_MODULE(_native, module) {
  using namespace cleave::core;
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(raise_in_python);
  module.attr("version") = CLEAVE_VERSION;
  module.def("daemon_path", daemon_path);
  module.def("new_secret", new_secret);
  module.def("session_options", ClusterOptions::names);
  module.def("key_columns", key_columns);
  module.def("find_paths", find_paths);
  module.def("summary", summary);
  module.def("declared_options", declared_options);
  module.def("find_columns", [](const Names& names, const Names& arguments) { return find_columns(names, arguments); });
  bind_frame(module);
  bind_session(module);
}
