#include "render/json.hpp"

#include <ostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace smfit {

namespace {

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  return nlohmann::json::parse(json_string(text)).get<std::string>();
}

void JsonWriter::document(std::ostream& out, const std::function<void(JsonWriter&)>& body) {
  JsonWriter json(out);
  json.open('{');
  json.field("schema_version", json_schema_version);
  body(json);
  json.close('}');
  out << json.buffer_ << '\n';
}

void JsonWriter::open(char opener) {
  buffer_ += opener;
  ++depth_;
  is_empty_ = true;
}

void JsonWriter::close(char closer) {
  --depth_;
  if (!is_empty_) {
    buffer_.append(1, '\n').append(2 * depth_, ' ');
  }
  buffer_ += closer;
  is_empty_ = false;
  constexpr std::size_t flush_bytes = std::size_t{64} * 1024;
  if (buffer_.size() > flush_bytes) {
    out_ << buffer_;
    buffer_.clear();
  }
}

void JsonWriter::next_line() {
  buffer_.append(is_empty_ ? "\n" : ",\n").append(2 * depth_, ' ');
  is_empty_ = false;
}

void JsonWriter::key(std::string_view name) {
  next_line();
  buffer_.append(1, '"').append(name).append("\": ");
}

void JsonWriter::write(std::string_view text) {
  // A library's kernel names come to tens of megabytes, and next to none need escaping.
  unsigned char escapes = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    escapes |= static_cast<unsigned char>(byte < ' ' || byte > '~' || byte == '"' || byte == '\\');
  }
  if (escapes == 0) {
    buffer_.append(1, '"').append(text).append(1, '"');
  } else {
    buffer_ += json_string(text);
  }
}

void JsonWriter::write(double number) {
  buffer_ += nlohmann::json(number).dump();
}

void JsonWriter::write(const Dim3& extents) {
  buffer_ += fmt::format("[{}, {}, {}]", extents.x, extents.y, extents.z);
}

}  // namespace smfit
