// The native half of the Python package. It takes options as texts and gives results as JSON, and the modules beside
// it give them Python's forms.

#include "python/binding.h"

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

using python::Object;
using python::owned;

using Pairs = std::vector<std::pair<std::string, std::string>>;
using Names = std::vector<std::string>;

constexpr const char* capsule_name = "arrow_array_stream";

Object from_errors(const char* name) {
  return owned(PyObject_GetAttrString(owned(PyImport_ImportModule("cleave._errors")).get(), name));
}

Object in_python(std::string_view message) { return python::to_python(spelled(message, Spelling::python)); }

/// Lets go of the GIL for as long as it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    take();
    if (type_ != nullptr) PyErr_Restore(type_, value_, traceback_);
  }

  /// Runs Python's signal handlers, and says whether one raised. What it raised is kept until the GIL is taken back.
  bool check_signals() {
    take();
    if (PyErr_CheckSignals() != 0) PyErr_Fetch(&type_, &value_, &traceback_);
    state_ = PyEval_SaveThread();
    return type_ != nullptr;
  }

 private:
  void take() try { PyEval_RestoreThread(state_); } catch (const abi::__forced_unwind&) {
    // Python is exiting, and ends its daemon threads like this. Unwinding through a job would abort the process.
    while (true) pause();
  }

  PyThreadState* state_ = PyEval_SaveThread();
  PyObject* type_ = nullptr;
  PyObject* value_ = nullptr;
  PyObject* traceback_ = nullptr;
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
      raised_ = released_->check_signals();
    }
    return raised_;
  }

  /// Takes the GIL back.
  void finish() {
    released_.reset();
    if (raised_) throw python::Raised();
    for (const auto& [function, text] : told_)
      owned(PyObject_CallFunctionObjArgs(from_errors(function).get(), in_python(text).get(), nullptr));
  }

 private:
  void tell(const char* function, const std::string& text) {
    if (std::ranges::count(told_, text, &std::pair<const char*, std::string>::second) == 0)
      told_.emplace_back(function, text);
  }

  std::vector<std::pair<const char*, std::string>> told_;
  bool raised_ = false;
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
using Division = std::pair<std::string, std::vector<FrameHandle>>;

Division divide_frame(const Context& context, const std::string& command, const FrameHandle& frame,
                      const Pairs& options) {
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

std::vector<std::uint32_t> columns_named(const Names& names, const Names& arguments) {
  return find_columns(names, arguments);
}

std::string version() { return CLEAVE_VERSION; }

Session start(const Pairs& options, bool has_frames) {
  return {Session{}.work([&](const Context& context) { return start_node(options_from(options), context.observer); }),
          has_frames};
}

std::string run(const Session& session, const std::string& name, const Names& operands, const Pairs& options) {
  return session.work(
      [&](const Context& context) { return json_text(run_command(context, name, operands, options_from(options))); });
}

FrameHandle open_frame(const Session& session, const std::string& name) {
  return session.work([&](const Context& /*context*/) { return FrameHandle::open(session.node, name); });
}

FrameHandle put(const Session& session, PyObject* stream, const std::string& name, bool force,
                const std::string& address) {
  auto* const source =
      python::unless_raised(static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(stream, capsule_name)));
  return session.work([&](const Context& context) { return frame_of_stream(context, source, name, force, address); });
}

FrameHandle join_frames(const Session& session, const std::vector<FrameHandle>& frames, const std::string& name) {
  return session.work([&](const Context& context) { return concatenate(context, frames, name); });
}

Division divide(const Session& session, const std::string& command, const FrameHandle& frame, const Pairs& options) {
  return session.work([&](const Context& context) { return divide_frame(context, command, frame, options); });
}

Division divide_row_numbers(const Session& session, const std::string& command, const std::optional<FrameHandle>& keys,
                            std::uint64_t rows, Pairs options) {
  options.emplace_back("columns", row_number_column);
  return session.work([&](const Context& context) {
    return divide_frame(context, command, with_row_numbers(context, keys, rows), options);
  });
}

/// The owner of some integers, and their address and count.
using Integers = std::pair<Array<std::int64_t>, std::pair<std::uintptr_t, std::size_t>>;

Integers lent(Array<std::int64_t> values) {
  const std::pair place(reinterpret_cast<std::uintptr_t>(values.data()), values.size());
  return {std::move(values), place};
}

Integers integers(const Session& session, const FrameHandle& frame) {
  return lent(session.work([&](const Context& context) { return integers_of(context, frame); }));
}

Integers some_integers(const Session& session, const FrameHandle& frame, std::int64_t begin, std::int64_t end) {
  return lent(session.work([&](const Context& context) { return integers_between(context, frame, begin, end); }));
}

std::uint64_t id_of(const FrameHandle& frame) { return frame.entry().id; }
std::string name_of_frame(const FrameHandle& frame) { return frame.entry().name; }
std::uint64_t rows_of(const FrameHandle& frame) { return frame.entry().rows; }

Pairs columns_of(const FrameHandle& frame) {
  Pairs columns;
  for (const Field& field : frame.entry().schema) columns.emplace_back(field.name, name_of(field.type.kind));
  return columns;
}

Object stream_of(const FrameHandle& frame) {
  auto stream = std::make_unique<Released<ArrowArrayStream>>();
  export_stream(frame, *stream);
  return owned(PyCapsule_New(stream.release(), capsule_name, [](PyObject* capsule) {
    delete static_cast<Released<ArrowArrayStream>*>(PyCapsule_GetPointer(capsule, capsule_name));
  }));
}

using python::method;

PyMethodDef methods[] = {
    method<version>("version"),
    method<daemon_path>("daemon_path"),
    method<new_secret>("new_secret"),
    method<ClusterOptions::names>("session_options"),
    method<key_columns>("key_columns"),
    method<find_paths>("find_paths"),
    method<summary>("summary"),
    method<declared_options>("declared_options"),
    method<columns_named>("find_columns"),
    method<start>("start"),
    method<run>("run"),
    method<open_frame>("open"),
    method<put>("put"),
    method<join_frames>("concatenate"),
    method<divide>("divide"),
    method<divide_row_numbers>("divide_row_numbers"),
    method<integers>("integers"),
    method<some_integers>("integers_between"),
    method<id_of>("id"),
    method<name_of_frame>("name"),
    method<rows_of>("rows"),
    method<columns_of>("columns"),
    method<stream_of>("stream"),
    {},
};

PyModuleDef definition{PyModuleDef_HEAD_INIT, "_calls", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

void python::raise_current_exception() noexcept try {
  try {
    throw;
  } catch (const Error& error) {
    const Object kind = from_errors(error.failure() == Failure::usage ? "UsageError" : "Error");
    PyErr_SetObject(kind.get(), in_python(error.what()).get());
  }
} catch (const Raised&) {
  return;
} catch (const std::bad_alloc&) {
  PyErr_NoMemory();
} catch (const std::exception& error) {
  PyErr_SetString(PyExc_RuntimeError, error.what());
}

}  // namespace cleave::core

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python chooses the name.
PyMODINIT_FUNC PyInit__calls() { return PyModule_Create(&cleave::core::definition); }
