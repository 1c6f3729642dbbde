#include <fmt/format.h>
#include <fmt/ranges.h>

#include "devices/fields.hpp"
#include "devices/names.hpp"
#include "model/notes.hpp"
#include "render/findings.hpp"
#include "render/printer.hpp"
#include "render/table.hpp"
#include "support/text.hpp"

namespace smfit {
namespace {

void add_residency_rows(Table& table, const Device& device) {
  const Architecture& arch = device.architecture;
  const auto add = [&](const char* what, int per_sm, const auto& format) {
    table.add_row({what, format(per_sm),
                   device.sm_count ? format(std::int64_t{per_sm} * *device.sm_count) : ""});
  };
  table.add_heading({"resident at once", "per SM", device.sm_count ? "in all" : ""});
  add("blocks", arch.max_blocks_per_sm, text::number);
  add("warps", arch.max_warps_per_sm, text::number);
  add("threads", arch.max_warps_per_sm * warp_size, text::number);
  add("registers", arch.registers_per_sm, text::number);
  add("shared memory", arch.shared_bytes_per_sm, text::bytes);
  if (arch.barriers_per_sm > 0) {
    add("barriers", arch.barriers_per_sm, text::number);
  }
}

void add_launch_rows(Table& table, const Architecture& arch) {
  table.add_row(
      {"block", fmt::format("{} threads, within {}", text::number(arch.max_threads_per_block),
                            text::dims(arch.max_block))});
  table.add_row({"grid", text::dims(arch.max_grid)});
  table.add_row({"registers", fmt::format("{} a thread, {} a block", arch.max_registers_per_thread,
                                          text::number(arch.max_registers_per_block))});
  std::string shared = text::bytes(arch.default_shared_bytes_per_block) + " a block";
  if (arch.max_shared_bytes_per_block > arch.default_shared_bytes_per_block) {
    shared += fmt::format(", {} with opt-in", text::bytes(arch.max_shared_bytes_per_block));
  }
  if (arch.reserved_shared_bytes_per_block > 0) {
    shared += fmt::format(", plus {} reserved", text::bytes(arch.reserved_shared_bytes_per_block));
  }
  table.add_row({"shared memory", shared});
  table.add_row(
      {"its sizes per SM", fmt::format("{} KiB", fmt::join(arch.shared_sizes_kib, ", "))});
  table.add_row(
      {"constant memory", fmt::format("{}, cached in {} per SM", text::bytes(arch.constant_bytes),
                                      text::bytes(arch.constant_cache_bytes_per_sm))});
  if (arch.max_cluster_blocks > 0) {
    table.add_row(
        {"cluster", fmt::format("{} blocks, {} if non-portable", arch.max_portable_cluster_blocks,
                                arch.max_cluster_blocks)});
  }
}

void add_card_rows(Table& table, const Device& device) {
  const auto add_if = [&](bool is_known, const char* what, const std::string& value) {
    if (is_known) {
      table.add_row({what, value});
    }
  };
  add_if(!device.gpc_sm_counts.empty(), "typical GPCs",
         fmt::format("{} SMs", fmt::join(device.gpc_sm_counts, ", ")));
  add_if(device.clock_mhz.has_value(), "clock",
         text::number(device.clock_mhz.value_or(0)) + " MHz");
  add_if(device.memory_gb_per_s.has_value(), "memory",
         fmt::format("{} GB/s", device.memory_gb_per_s.value_or(0)));
  add_if(device.l2_kib.has_value(), "L2 cache",
         text::bytes(std::int64_t{1024} * device.l2_kib.value_or(0)));
  add_if(!device.aliases.empty(), "also called", text::list(device.aliases, "or"));
  add_if(!device.sources.empty(), "sources", fmt::format("{}", fmt::join(device.sources, ", ")));
}

void print_device_list(const Printer& printer, const std::vector<Device>& devices) {
  Table table("lrlrrrrl");
  table.add_heading({"name", "cc", "family", "SMs", "blocks/SM", "warps/SM", "shared/SM"});
  for (const Device& device : devices) {
    const Architecture& arch = device.architecture;
    table.add_row({short_name(device), text::capability(arch.compute_capability), device.family,
                   device.sm_count ? std::to_string(*device.sm_count) : "",
                   std::to_string(arch.max_blocks_per_sm), std::to_string(arch.max_warps_per_sm),
                   text::bytes(arch.shared_bytes_per_sm),
                   device.assumed.empty() ? "" : "partly assumed"});
  }
  table.print(printer);
}

void print_device_details(const Printer& printer, const Device& device) {
  printer.line(title_of(device), Style::bold);
  printer.line();
  Table residency("lrr");
  add_residency_rows(residency, device);
  residency.print(printer);
  printer.line();
  Table facts("ll");
  add_launch_rows(facts, device.architecture);
  add_card_rows(facts, device);
  facts.print(printer);
  std::vector<Note> notes;
  add_device_assumptions(device, notes);
  print_notes(printer, notes);
}

}  // namespace

void write_text(std::ostream& out, const DevicesAnswer& answer, const TextLayout& layout) {
  const Printer printer{out, layout};
  const std::vector<Device>& devices = answer.devices;
  if (!answer.first_is_exact) {
    print_device_list(printer, devices);
    return;
  }
  print_device_details(printer, devices.front());
  if (devices.size() > 1) {
    printer.line();
    printer.line("Also matching:");
    print_device_list(printer, {devices.begin() + 1, devices.end()});
  }
}

void write_toml(std::ostream& out, const DevicesAnswer& answer) {
  if (!answer.first_is_exact) {
    throw InputError("--toml needs the name of one device");
  }
  out << to_toml(answer.devices.front());
}

void write_json(std::ostream& out, const DevicesAnswer& answer) {
  JsonWriter::document(out, [&](JsonWriter& json) {
    json.objects("devices", answer.devices, [&](const Device& device) {
      json.field("name", device.name);
      json.field("aliases", device.aliases);
      json.field("compute_capability", text::capability(device.architecture.compute_capability));
      json.field("family", device.family);
      json.field("sm_count", device.sm_count);
      json.field("other_sm_counts", device.other_sm_counts);
      json.field("gpc_sm_counts",
                 device.gpc_sm_counts.empty() ? std::nullopt : std::optional(device.gpc_sm_counts));
      json.field("clock_mhz", device.clock_mhz);
      json.field("memory_gb_per_s", device.memory_gb_per_s);
      json.field("l2_kib", device.l2_kib);
      for (const Field& field : stated_fields(device.architecture)) {
        // In a record, 0 stands for unknown or inapplicable everywhere but in the reserve.
        if (field.value == FieldValue(0) && field.key != "reserved_shared_bytes_per_block") {
          json.field(field.key, std::nullopt);
        } else {
          std::visit([&](const auto& value) { json.field(field.key, value); }, field.value);
        }
      }
      json.field("sources", device.sources);
      json.field("assumed", device.assumed);
    });
  });
}

}  // namespace smfit
