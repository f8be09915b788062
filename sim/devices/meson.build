sim_devices = declare_dependency(include_directories: root_include)
