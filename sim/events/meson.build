sim_events = declare_dependency(include_directories: root_include)
