#pragma once

#include <smfit/code.hpp>

#include "ir/graph.hpp"
#include "machine/layout.hpp"
#include "summary/indexing.hpp"
#include "summary/shape_use.hpp"

namespace smfit::ptx {

/// All that is known of a kernel's code before its arguments and its launch are.
struct Analysis {
  Program program;
  Graph graph;
  Flow flow;
  Layout layout;
  ShapeUse shape_use;
  Indexing indexing;
};

}  // namespace smfit::ptx
