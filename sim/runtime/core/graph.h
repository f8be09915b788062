// What can be submitted to a stream, and graphs of it.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "sim/runtime/core/allocations.h"
#include "sim/runtime/core/launch.h"
#include "sim/runtime/core/transfers.h"

namespace tilecheck::runtime {

class Graph;

struct Nothing {};
struct HostCall {
  std::function<void()> run;
  bool even_after_trap = false;
};
// What a closed library would have launched, computed on the host.
struct LibraryCall {
  std::function<void(Machine&, const events::WorkOrder&)> run;
};
struct Allocate {
  std::shared_ptr<const Allocation> allocation;
};
struct Free {
  std::uint64_t address = 0;
};
struct RecordEvent {
  CUevent event = nullptr;
  bool programmatic = false;  // it comes when the kernel before it triggers, not when that ends
};
struct WaitForEvent {
  CUevent event = nullptr;
};
struct Subgraph {
  std::shared_ptr<const Graph> graph;
};

using Work = std::variant<Nothing, Launch, Copy, Fill, HostCall, LibraryCall, Allocate, Free,
                          RecordEvent, WaitForEvent, Subgraph>;

CUgraphNodeType type_of(const Work& work);

// By the node that they come from, the edges that let a kernel start early. No others have data.
using EdgeData = std::map<CUgraphNode, CUgraphEdgeData>;
inline constexpr CUgraphEdgeData programmatic_edge{
    CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, {}};
void annotate(EdgeData& edges, CUgraphNode from, const CUgraphEdgeData& data);
CUgraphEdgeData data_of(const EdgeData& edges, CUgraphNode from);

struct Node {
  Work work;
  std::vector<CUgraphNode> dependencies;
  bool enabled = true;
  std::vector<void*> arguments{};  // of a launch, for cuGraphKernelNodeGetParams to point at
  EdgeData edge_data{};
};

// An executable graph is a copy, whose nodes keep the handles of the original's.
class Graph {
 public:
  CUgraphNode add(Work work, std::span<const CUgraphNode> dependencies);
  void remove(CUgraphNode node);
  void connect(CUgraphNode from, CUgraphNode to, const CUgraphEdgeData& data);
  void disconnect(CUgraphNode from, CUgraphNode to);

  Node& operator[](CUgraphNode node);
  // In the order of their creation.
  [[nodiscard]] const std::map<CUgraphNode, Node>& nodes() const { return nodes_; }
  // Each after its dependencies, and otherwise the oldest first. Nodes on a cycle are left out.
  [[nodiscard]] std::vector<const Node*> in_order() const;

  // Its nodes have handles of their own.
  [[nodiscard]] Graph clone() const;
  // Takes the work of another graph's nodes, unless that has another shape.
  CUgraphExecUpdateResultInfo update_from(const Graph& other);

  TimelineClock last_launch;  // of an executable graph, whose launches never overlap

 private:
  // Each node's dependencies, by their places in nodes().
  [[nodiscard]] std::vector<std::vector<std::size_t>> shape() const;

  std::map<CUgraphNode, Node> nodes_;
};

}  // namespace tilecheck::runtime
