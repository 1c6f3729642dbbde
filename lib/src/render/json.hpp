// Writes JSON as it goes, so that a document of any size needs little memory.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <smfit/core/types.hpp>

namespace smfit {

inline constexpr int json_schema_version = 1;

/// The text, with U+FFFD in place of bytes that are not UTF-8.
[[nodiscard]] std::string valid_utf8(std::string_view text);

/// For a field that is null in place of an empty text.
[[nodiscard]] inline std::optional<std::string_view> unless_empty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

class JsonWriter {
 public:
  /// Writes one whole document: schema_version, then the fields that `body` adds.
  static void document(std::ostream& out, const std::function<void(JsonWriter&)>& body);

  /// Takes numbers, text, Dim3, enums that have a name(), and optionals and vectors of those.
  template <class Value>
  void field(std::string_view name, const Value& value) {
    key(name);
    write(value);
  }

  /// Leaves the field out if its value is false, empty or absent.
  template <class Value>
  void field_if_set(std::string_view name, const Value& value) {
    if (value != Value{}) {
      field(name, value);
    }
  }

  /// An object whose fields `body` adds.
  template <class Body>
  void object(std::string_view name, const Body& body) {
    key(name);
    nest('{', body, '}');
  }

  /// An array in which `body` calls element() for each object.
  template <class Body>
  void array(std::string_view name, const Body& body) {
    key(name);
    nest('[', body, ']');
  }

  template <class Body>
  void element(const Body& body) {
    next_line();
    nest('{', body, '}');
  }

  /// An array with one object an item, whose fields `body(item)` adds.
  template <class Range, class Body>
  void objects(std::string_view name, const Range& items, const Body& body) {
    array(name, [&] {
      for (const auto& item : items) {
        element([&] { body(item); });
      }
    });
  }

  /// An object if there is an item, or else null.
  template <class Item, class Body>
  void optional_object(std::string_view name, const std::optional<Item>& item, const Body& body) {
    item ? object(name, [&] { body(*item); }) : field(name, std::nullopt);
  }

 private:
  explicit JsonWriter(std::ostream& out) : out_(out) {}

  template <class Body>
  void nest(char opener, const Body& body, char closer) {
    open(opener);
    body();
    close(closer);
  }

  void open(char opener);
  void close(char closer);
  void next_line();
  void key(std::string_view name);

  void write(std::nullopt_t /*none*/) { buffer_ += "null"; }
  void write(std::string_view text);
  void write(double number);
  void write(const Dim3& extents);

  template <std::integral Number>
  void write(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      buffer_ += number ? "true" : "false";
    } else {
      buffer_ += std::to_string(number);
    }
  }

  template <class Enum>
    requires std::is_enum_v<Enum>
  void write(Enum value) {
    write(name(value));
  }

  template <class Value>
  void write(const std::optional<Value>& value) {
    value ? write(*value) : write(std::nullopt);
  }

  template <class Value>
  void write(const std::vector<Value>& values) {
    buffer_ += '[';
    for (const Value& value : values) {
      buffer_ += &value == values.data() ? "" : ", ";
      write(value);
    }
    buffer_ += ']';
  }

  std::ostream& out_;
  std::string buffer_;
  std::size_t depth_ = 0;
  bool is_empty_ = true;
};

}  // namespace smfit
