#include "benchmarks/real/kernels.hpp"

#include <filesystem>
#include <fstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <smfit/error.hpp>
#include <smfit/inspect.hpp>

#include "support/text.hpp"

namespace smfit::bench {
namespace {

using Json = nlohmann::json;

Launch launch_in(const Json& entry) {
  const auto dims = [&](const char* key) {
    return Dim3{entry.at(key)[0], entry.at(key)[1], entry.at(key)[2]};
  };
  return {dims("block"), dims("grid"), {entry.at("dynamic_smem")}};
}

template <class Value>
std::optional<Value> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

std::shared_ptr<const std::string> module_with(const std::string& program,
                                               const std::string& kernel) {
  std::shared_ptr<const std::string> ptx;
  KernelFilter filter{.patterns = {kernel}, .gpus = {{9, 0}}, .lists_ptx = true};
  filter.image_sink = [&](const KernelImage& image) {
    ptx = image.name == kernel && !ptx ? image.ptx : ptx;
  };
  std::vector<std::string> files{program};
  if (std::filesystem::is_directory(program)) {
    files.clear();
    for (const auto& file : std::filesystem::directory_iterator(program)) {
      files.push_back(file.path());
    }
  }
  static_cast<void>(
      read_kernels(files, filter, [](const CompiledKernel& /*kernel*/, auto /*gpu*/) {}));
  if (!ptx) {
    throw InputError(fmt::format("{} has no PTX of {}", program, kernel));
  }
  return ptx;
}

}  // namespace

void for_each_real_kernel(const std::string& ptx_folder, const std::string& lines_path,
                          const std::string& pattern,
                          const std::function<void(const RealKernel&)>& visit) {
  std::ifstream lines(lines_path);
  if (!lines) {
    throw InputError(lines_path + ": cannot read it");
  }
  for (std::string line; std::getline(lines, line);) {
    const Json row = Json::parse(line);
    const Json& entry = row.at("launch");
    RealKernel kernel{row.at("program"), entry.at("kernel")};
    if (!text::contains(kernel.program + " " + kernel.name, pattern)) {
      continue;
    }
    kernel.ptx = module_with(std::filesystem::path(ptx_folder) / kernel.program, kernel.name);
    kernel.query = {{entry.at("registers"), entry.at("static_smem")},
                    launch_in(entry),
                    {},
                    read_code(*kernel.ptx, kernel.name)};
    kernel.time_us = entry.at("time_us").get<double>() / entry.at("count").get<double>();
    for (const std::string hex : entry.at("arguments")) {
      std::vector<std::byte> bytes;
      for (std::size_t digit = 0; digit < hex.size(); digit += 2) {
        bytes.push_back(static_cast<std::byte>(std::stoi(hex.substr(digit, 2), nullptr, 16)));
      }
      kernel.query.code.arguments.emplace_back(std::move(bytes));
    }
    for (const Json& buffer : entry.at("buffers")) {
      kernel.query.code.allocations.push_back(
          {std::stoull(buffer.at("address").get<std::string>(), nullptr, 16), buffer.at("bytes")});
    }
    for (const Json& trial : row.at("trials")) {
      kernel.trials.push_back({launch_in(trial), unless_null<int>(trial.at("min_blocks")),
                               trial.at("outcome") == "same",
                               unless_null<double>(trial.at("time_us"))});
    }
    visit(kernel);
  }
}

std::string times_text(std::vector<double> times_ms) {
  std::ranges::sort(times_ms);
  return times_ms.empty() ? "none"
                          : fmt::format("median {:.1f} ms, worst {:.0f} ms",
                                        times_ms[times_ms.size() / 2], times_ms.back());
}

}  // namespace smfit::bench
