exec_dependencies = [sim_devices, sim_events, sim_numerics, sim_ptx, boost_headers, fmt, threads]

exec_sources = files(
  'decode/basic_ops.cpp',
  'decode/decoder.cpp',
  'decode/instruction_table.cpp',
  'decode/program.cpp',
  'decode/routine_builder.cpp',
  'decode/special_registers.cpp',
  'decode/target_rules.cpp',
  'decode/value_table.cpp',
  'decode/variable_layout.cpp',
  'executor.cpp',
  'ops/faults.cpp',
  'ops/host_isa.cpp',
  'passes/allocate_registers.cpp',
  'passes/def_use.cpp',
  'passes/deferred_writes.cpp',
  'passes/first_guesses.cpp',
  'passes/flow_graph.cpp',
  'passes/fuse_multiply_add.cpp',
  'passes/liveness.cpp',
  'passes/matrix_loans.cpp',
  'passes/ptxas_view.cpp',
  'passes/simplify.cpp',
  'passes/simplify_approximations.cpp',
  'schedule/async_engine.cpp',
  'schedule/barrier_agreement.cpp',
  'schedule/block.cpp',
  'schedule/cluster.cpp',
  'schedule/collective.cpp',
  'schedule/grid.cpp',
  'schedule/inputs.cpp',
  'schedule/warp.cpp',
  'schedule/worker_pool.cpp',
  'spaces/access.cpp',
  'spaces/atomic_operation.cpp',
  'spaces/cache_policy.cpp',
  'spaces/device_heap.cpp',
  'spaces/pages.cpp',
  'spaces/tensor_box.cpp',
)

instruction_sources = files(
  'instructions/access_mode.cpp',
  'instructions/addresses.cpp',
  'instructions/approximate.cpp',
  'instructions/atomics.cpp',
  'instructions/barriers.cpp',
  'instructions/bits.cpp',
  'instructions/calls.cpp',
  'instructions/collectives.cpp',
  'instructions/comparison.cpp',
  'instructions/control.cpp',
  'instructions/conversion.cpp',
  'instructions/families.cpp',
  'instructions/float_arithmetic.cpp',
  'instructions/float_order.cpp',
  'instructions/half_arithmetic.cpp',
  'instructions/hints.cpp',
  'instructions/integer.cpp',
  'instructions/integer_conversion.cpp',
  'instructions/load_store.cpp',
  'instructions/move.cpp',
  'instructions/operation.cpp',
  'instructions/packing.cpp',
  'instructions/printf_format.cpp',
  'instructions/sync_event.cpp',
  'instructions/system_calls.cpp',
  'instructions/transfer.cpp',
  'instructions/video.cpp',
  'instructions/whole_warp_access.cpp',
)
# It runs once for each kernel.
estimate = static_library(
  'estimate',
  'estimate/instruction_cost.cpp',
  'estimate/listing.cpp',
  'estimate/stages.cpp',
  'estimate/stretches.cpp',
  'estimate/vector_accesses.cpp',
  dependencies: [plain_code, exec_dependencies],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

# It runs only when a launch goes on for long with no block ending.
hangs = static_library(
  'hangs',
  'hangs/access_spy.cpp',
  'hangs/hang_report.cpp',
  'hangs/hang_watch.cpp',
  'hangs/loop_slice.cpp',
  'hangs/spin_probe.cpp',
  dependencies: [plain_code, exec_dependencies],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

subdir('instructions/async')
subdir('instructions/tensor')
subdir('undefined')

# The stand-ins and the Python module call these from other shared libraries, so they are visible.
exported = static_library(
  'exec_exported',
  'module.cpp',
  'schedule/interrupt.cpp',
  'schedule/last_blocks.cpp',
  'spaces/device_memory.cpp',
  'spaces/tensor_map.cpp',
  'undefined/memory_states.cpp',
  dependencies: [hot_code, exec_dependencies],
  pic: true,
)

sim_exec = declare_dependency(
  link_with: [
    static_library(
      'exec',
      exec_sources,
      instruction_sources,
      undefined_sources,
      dependencies: [hot_code, exec_dependencies],
      gnu_symbol_visibility: 'hidden',
      pic: true,
    ),
    estimate,
    exported,
    hangs,
  ],
  dependencies: exec_dependencies,
)
