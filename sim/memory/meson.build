sim_memory = declare_dependency(include_directories: root_include)
