// JSON whose faults are InputErrors.
#pragma once

#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <smfit/core/types.hpp>
#include <smfit/error.hpp>

#include "read/limits.hpp"

namespace smfit::inspect {

using Json = nlohmann::json;

/// Typed access to an object's members. A missing member and a null one are the same.
class JsonFields {
 public:
  explicit JsonFields(const Json& object) : object_(object) {
    if (!object.is_object()) {
      throw InputError("expected an object");
    }
  }

  [[nodiscard]] const Json* find(const char* key) const {
    const auto member = object_.find(key);
    return member == object_.end() || member->is_null() ? nullptr : &*member;
  }

  /// Null, and not just missing.
  [[nodiscard]] bool is_null(const char* key) const {
    return object_.contains(key) && find(key) == nullptr;
  }

  template <typename Integer>
  [[nodiscard]] std::optional<Integer> count(const char* key, Integer most) const {
    const Json* value = find(key);
    return value == nullptr ? std::nullopt : std::optional(to_count(*value, key, most));
  }

  template <typename Integer>
  [[nodiscard]] Integer required_count(const char* key, Integer most) const {
    return find(key) != nullptr ? to_count(*find(key), key, most) : to_count(Json(), key, most);
  }

  [[nodiscard]] std::optional<double> real(const char* key) const {
    const Json* value = find(key);
    if (value != nullptr && !value->is_number()) {
      throw InputError(fmt::format("\"{}\" must be a number", key));
    }
    return value == nullptr ? std::nullopt : std::optional(value->get<double>());
  }

  [[nodiscard]] std::optional<bool> flag(const char* key) const {
    const Json* value = find(key);
    if (value != nullptr && !value->is_boolean()) {
      throw InputError(fmt::format("\"{}\" must be true or false", key));
    }
    return value == nullptr ? std::nullopt : std::optional(value->get<bool>());
  }

  [[nodiscard]] std::string text(const char* key) const {
    const Json* value = find(key);
    if (value != nullptr &&
        (!value->is_string() || value->get_ref<const std::string&>().size() > max_name_bytes)) {
      throw InputError(fmt::format("\"{}\" must be text of at most {} bytes", key, max_name_bytes));
    }
    return value == nullptr ? "" : value->get<std::string>();
  }

  /// Empty if it is missing.
  [[nodiscard]] const Json& list(const char* key) const {
    static const Json empty = Json::array();
    const Json* value = find(key);
    if (value != nullptr && !value->is_array()) {
      throw InputError(fmt::format("\"{}\" must be a list", key));
    }
    return value == nullptr ? empty : *value;
  }

  [[nodiscard]] std::optional<Dim3> extents(const char* key, int most = max_extent) const {
    const Json* value = find(key);
    if (value == nullptr) {
      return std::nullopt;
    }
    if (!value->is_array() || value->size() != 3) {
      throw InputError(fmt::format("\"{}\" must be [x, y, z]", key));
    }
    const auto extent = [&](std::size_t axis) {
      return std::max(1, to_count((*value)[axis], key, most));
    };
    return Dim3{extent(0), extent(1), extent(2)};
  }

 private:
  template <typename Integer>
  static Integer to_count(const Json& value, const char* key, Integer most) {
    if (!value.is_number_unsigned() ||
        value.get<std::uint64_t>() > static_cast<std::uint64_t>(most)) {
      throw InputError(fmt::format("\"{}\" must be a whole number from 0 to {}", key, most));
    }
    return value.get<Integer>();
  }

  const Json& object_;
};

/// `source` is text or a stream.
template <class Source>
Json parse_json(Source&& source, const Json::parser_callback_t& keeps) {
  try {
    return Json::parse(std::forward<Source>(source), keeps);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();  // starts with "[json.exception.ID] "
    throw InputError(
        fmt::format("not valid JSON in UTF-8: {:.200}", cause.substr(cause.find(' ') + 1)));
  }
}

}  // namespace smfit::inspect
