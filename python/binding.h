#pragma once

// Calls C++ functions from Python through the stable ABI of 3.10, so that one wheel serves every later version. The
// binding libraries need 3.12 for that. All of it is used with the GIL held.

#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <typeinfo>
#include <utility>
#include <vector>

namespace cleave::core::python {

/// Unwinds to Python, whose error indicator is set.
struct Raised {};

/// Sets the error indicator from the exception that is being handled.
void raise_current_exception() noexcept;

struct Dereference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Object = std::unique_ptr<PyObject, Dereference>;

inline Object owned(PyObject* result) {
  if (result == nullptr) throw Raised();
  return Object(result);
}

template <class Value>
Value unless_raised(Value value) {
  if (PyErr_Occurred() != nullptr) throw Raised();
  return value;
}

/// A class that has no form in Python travels in a capsule, which owns it.
template <class Value>
struct Converter {
  static const Value& from(PyObject* capsule) {
    return *unless_raised(static_cast<const Value*>(PyCapsule_GetPointer(capsule, typeid(Value).name())));
  }
  static Object to(Value value) {
    return owned(PyCapsule_New(new Value(std::move(value)), typeid(Value).name(), [](PyObject* capsule) {
      delete static_cast<Value*>(PyCapsule_GetPointer(capsule, typeid(Value).name()));
    }));
  }
};

template <class Value>
Object to_python(Value value) {
  return Converter<Value>::to(std::move(value));
}

template <>
struct Converter<PyObject*> {
  static PyObject* from(PyObject* object) { return object; }
};

template <>
struct Converter<Object> {
  static Object to(Object object) { return object; }
};

template <>
struct Converter<bool> {
  static bool from(PyObject* object) { return unless_raised(PyObject_IsTrue(object)) == 1; }
};

template <std::integral Number>
struct Converter<Number> {
  static Number from(PyObject* object) { return static_cast<Number>(unless_raised(PyLong_AsLongLong(object))); }
  static Object to(Number number) { return owned(PyLong_FromUnsignedLongLong(number)); }
};

template <>
struct Converter<std::string> {
  static std::string from(PyObject* object) {
    Py_ssize_t size = 0;
    const char* const text = unless_raised(PyUnicode_AsUTF8AndSize(object, &size));
    return {text, static_cast<std::size_t>(size)};
  }
  static Object to(const std::string& text) { return owned(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace")); }
};

template <class Value>
struct Converter<std::optional<Value>> {
  static std::optional<Value> from(PyObject* object) {
    return object == Py_None ? std::nullopt : std::optional(Converter<Value>::from(object));
  }
};

template <class First, class Second>
struct Converter<std::pair<First, Second>> {
  static std::pair<First, Second> from(PyObject* pair) {
    return {Converter<First>::from(owned(PySequence_GetItem(pair, 0)).get()),
            Converter<Second>::from(owned(PySequence_GetItem(pair, 1)).get())};
  }
  static Object to(std::pair<First, Second> pair) {
    return owned(PyTuple_Pack(2, to_python(std::move(pair.first)).get(), to_python(std::move(pair.second)).get()));
  }
};

template <class Item>
struct Converter<std::vector<Item>> {
  static std::vector<Item> from(PyObject* sequence) {
    const Object all = owned(PySequence_Tuple(sequence));
    std::vector<Item> items;
    for (Py_ssize_t i = 0; i < PyTuple_Size(all.get()); ++i)
      items.push_back(Converter<Item>::from(PyTuple_GetItem(all.get(), i)));
    return items;
  }
  static Object to(std::vector<Item> items) {
    Object list = owned(PyList_New(0));
    for (Item& item : items) unless_raised(PyList_Append(list.get(), to_python(std::move(item)).get()));
    return list;
  }
};

template <class Result, class... Parameters>
Object call(Result (*function)(Parameters...), [[maybe_unused]] PyObject* arguments) {
  return [&]<std::size_t... place>(std::index_sequence<place...>) {
    std::tuple<std::decay_t<Parameters>...> converted{
        Converter<std::decay_t<Parameters>>::from(unless_raised(PyTuple_GetItem(arguments, place)))...};
    return to_python(std::apply(function, std::move(converted)));
  }(std::index_sequence_for<Parameters...>());
}

/// An entry of a module's table, which takes its arguments by position.
template <auto function>
constexpr PyMethodDef method(const char* name) {
  const auto entry = [](PyObject* /*module*/, PyObject* arguments) -> PyObject* {
    try {
      return call(function, arguments).release();
    } catch (const Raised&) {
      return nullptr;
    } catch (const std::exception&) {
      raise_current_exception();
      return nullptr;
    }
  };
  return {name, entry, METH_VARARGS, nullptr};
}

}  // namespace cleave::core::python
