#include "summary/analysis.hpp"

#include <smfit/error.hpp>

#include "ptx/module.hpp"

namespace smfit {

KernelCode read_code(std::string_view ptx_module, std::string_view kernel_name) try {
  auto analysis = std::make_shared<ptx::Analysis>();
  auto& [program, graph, flow, layout, shape_use, indexing] = *analysis;
  program = flatten_kernel(ptx::index_module(ptx_module), kernel_name);
  flow = find_flow(program);
  graph = find_graph(program);
  layout = find_layout(program, graph, flow);
  shape_use = find_shape_use(program, graph);
  indexing = find_indexing(program, graph, flow);
  return {std::move(analysis)};
} catch (const InputError& error) {
  return {nullptr, std::string("Its PTX could not be followed, as ") + error.what()};
}

}  // namespace smfit
