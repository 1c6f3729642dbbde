#include "render/csv.hpp"

#include <fmt/format.h>

#include "bench/report.hpp"
#include "support/text.hpp"

namespace smfit::bench {
namespace {

using CsvCells = std::vector<std::string>;

template <class Value>
std::string optional_cell(const std::optional<Value>& value) {
  return value ? fmt::format("{}", *value) : "";
}

std::string figure_cell(double value) {
  return fmt::format("{:.6g}", value);
}

/// size, sources, record_bytes, bytes, lanes, order
struct BenchSizeCells {
  CsvCells operator()(const workloads::ElementwiseCase& sizes) const {
    return {text::dims(sizes.extent)};
  }
  CsvCells operator()(const workloads::FieldCase& sizes) const {
    return {text::dims({sizes.pixels_per_side, sizes.pixels_per_side}),
            std::to_string(sizes.sources), std::to_string(sizes.record_bytes)};
  }
  CsvCells operator()(const workloads::RowSumCase& sizes) const {
    return {text::dims({sizes.rows, sizes.rows})};
  }
  CsvCells operator()(const workloads::VolumeCase& sizes) const {
    return {text::dims(sizes.extent)};
  }
  CsvCells operator()(const workloads::TableCase& sizes) const {
    return {"",
            "",
            "",
            std::to_string(sizes.bytes),
            std::string(name(sizes.lanes)),
            std::string(name(sizes.order))};
  }
};

CsvCells launch_cells(const Kernel& kernel, const LaunchConfiguration& launch) {
  return {std::to_string(kernel.registers_per_thread),
          std::to_string(kernel.static_shared_bytes),
          std::to_string(launch.dynamic_shared_bytes),
          text::dims(launch.block),
          text::dims(launch.grid),
          std::to_string(launch.blocks_per_sm.predicted),
          std::to_string(launch.blocks_per_sm.api),
          optional_cell(launch.blocks_per_sm.observed),
          fmt::format("{}", launch.recommended)};
}

CsvCells measurement_cells(const Measurement& measured) {
  return {optional_cell(measured.launches),       figure_cell(measured.median_us),
          figure_cell(measured.spread()),         figure_cell(measured.per_second),
          figure_cell(measured.ceiling_fraction), figure_cell(measured.relative_error),
          fmt::format("{}", measured.correct)};
}

CsvCells bench_row_cells(const Device& device, const CaseResult& result, const FormResult& form,
                         const Row& row) {
  CsvCells cells{device.name, std::string(name(kind_of(result.sizes)))};
  const auto append = [&](CsvCells group, std::size_t columns) {
    group.resize(columns);
    cells.insert(cells.end(), group.begin(), group.end());
  };
  append(std::visit(BenchSizeCells{}, result.sizes), 6);
  append({std::string(name(result.metric.unit)), form.name, std::string(name(form.role))}, 3);
  append(row.launch ? launch_cells(form.kernel.value(), *row.launch) : CsvCells{}, 9);
  append(row.measurement ? measurement_cells(*row.measurement) : CsvCells{}, 7);
  return cells;
}

}  // namespace

void write_csv(std::ostream& out, const Result& result) {
  write_csv_row(
      out, text::split("gpu,workload,size,sources,record_bytes,bytes,lanes,order,unit,form,role,"
                       "registers,static_smem,dynamic_smem,block,grid,blocks_per_sm,"
                       "api_blocks_per_sm,observed_blocks_per_sm,recommended,launches,median_us,"
                       "spread,per_second,ceiling_fraction,relative_error,correct",
                       ','));
  for (const CaseResult& one : result.cases) {
    for (const FormResult& form : one.forms) {
      for (const Row& row : form.rows) {
        write_csv_row(out, bench_row_cells(result.device, one, form, row));
      }
    }
  }
}

}  // namespace smfit::bench
