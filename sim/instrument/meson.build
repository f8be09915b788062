sim_instrument = declare_dependency(
  link_with: static_library(
    'instrument',
    files('indices.cpp', 'loading.cpp', 'mutations.cpp', 'probes.cpp'),
    dependencies: [plain_code, sim_ptx],
    pic: true,
  ),
  dependencies: sim_ptx,
)
