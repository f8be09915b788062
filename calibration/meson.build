install_subdir('probes', install_dir: get_option('libdir') / 'tilecheck')

calibration = declare_dependency(
  dependencies: sim_timing,
  link_with: static_library(
    'calibration',
    'fit.cpp',
    'measurements.cpp',
    'profile_text.cpp',
    'recorded_probes.cpp',
    dependencies: [plain_code, sim_timing],
  ),
)
