#include "traces/residency/json.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cmath>
#include <set>

#include "traces/residency/wording.h"

namespace tilecheck::traces {
namespace {

namespace json = boost::json;

// Goes up when a field is removed or changes its meaning.
constexpr int format_version = 1;

json::object object_of(const Presence& presence) {
  return {{"resident", presence.resident}, {"dirty", presence.dirty}, {"copies", presence.copies}};
}

json::object by_name(const Residency& residency, const std::map<TensorId, std::uint64_t>& amounts) {
  json::object object;
  for (const auto& [id, bytes] : amounts) object[residency.name_of(id)] = bytes;
  return object;
}

json::object object_of(const Residency& residency, const TensorUse& use) {
  json::array distances;
  json::array curve;
  for (int bin = 0; bin < DistanceBins::count; ++bin) {
    const bool is_last = bin + 1 == DistanceBins::count;
    const json::value end = is_last ? json::value() : json::value(residency.bins.end_of(bin));
    if (use.reuses[bin] != 0) {
      distances.push_back(json::object{{"up_to", end}, {"bytes", use.reuses[bin]}});
    }
    if (!is_last && (bin % 4 == 0 || use.reuses[bin] + use.reuses[bin + 1] != 0)) {
      curve.push_back(json::object{{"l2_bytes", end}, {"dram_read", use.misses_up_to(bin)}});
    }
  }
  return {{"name", residency.name_of(use.tensor)},
          {"bytes", residency.tensors.at(use.tensor).bytes},
          {"sentence", sentence_for(residency, use)},
          {"distinct_read", use.distinct_read},
          {"distinct_written", use.distinct_written},
          {"hits", use.hits},
          {"misses", json::object{{"first_touch", use.first_touch},
                                  {"capacity", use.capacity},
                                  {"conflict", use.conflict},
                                  {"partial_writes", use.partial_writes}}},
          {"dram_written", use.dram_written},
          {"found", object_of(use.found)},
          {"left", object_of(use.left)},
          {"evicted_by", by_name(residency, use.evicted_by)},
          {"read_again_after", by_name(residency, use.read_again_after)},
          {"reuse_distances", std::move(distances)},
          {"miss_curve", std::move(curve)}};
}

json::object object_of(const Residency& residency, const LaunchResidency& launch) {
  json::array tensors;
  for (const TensorUse& use : launch.tensors) tensors.push_back(object_of(residency, use));
  json::array samples;
  for (const Sample& sample : launch.samples) {
    json::object present;
    for (const auto& [id, presence] : sample.presence) {
      present[residency.name_of(id)] = object_of(presence);
    }
    samples.push_back(json::object{{"ns", std::llround(sample.time * launch.duration_ns)},
                                   {"tensors", std::move(present)}});
  }
  return {{"number", launch.number},
          {"kernel", launch.kernel},
          {"start_ns", std::llround(launch.start_ns)},
          {"duration_ns", std::llround(launch.duration_ns)},
          {"tensors", std::move(tensors)},
          {"samples", std::move(samples)}};
}

void add_events(const Residency& residency, int process, json::array& events) {
  const auto add = [&](const char* phase, const std::string& name, double ns,
                       json::object arguments) -> json::object& {
    events.push_back(json::object{{"ph", phase},
                                  {"name", name},
                                  {"pid", process},
                                  {"tid", process},
                                  {"ts", std::round(ns) / 1000},
                                  {"args", std::move(arguments)}});
    return events.back().as_object();
  };
  add("M", "process_name", 0, {{"name", residency.program + " on " + residency.device}});
  add("M", "thread_name", 0, {{"name", "launches"}});
  std::set<TensorId> shown;  // a counter keeps its value until it is given another
  for (const LaunchResidency& launch : residency.launches) {
    json::object sentences;
    for (const TensorUse& use : launch.tensors) {
      sentences[residency.name_of(use.tensor)] = sentence_for(residency, use);
    }
    const double end = launch.start_ns + launch.duration_ns;
    add("X", launch.kernel, launch.start_ns, std::move(sentences))["dur"] =
        (std::round(end) - std::round(launch.start_ns)) / 1000;
    for (const Sample& sample : launch.samples) {
      std::map<TensorId, Presence> present = sample.presence;
      for (const TensorId id : std::exchange(shown, {})) present.try_emplace(id);
      for (const auto& [id, presence] : present) {
        add("C", residency.name_of(id), launch.start_ns + sample.time * launch.duration_ns,
            object_of(presence));
        if (sample.presence.contains(id)) shown.insert(id);
      }
    }
  }
}

}  // namespace

std::string residency_json(const std::list<Residency>& processes) {
  json::array list;
  for (const Residency& residency : processes) {
    json::array launches;
    for (const LaunchResidency& launch : residency.launches) {
      launches.push_back(object_of(residency, launch));
    }
    list.push_back(json::object{{"program", residency.program},
                                {"device", residency.device},
                                {"l2_bytes", residency.bins.l2_bytes},
                                {"launches", std::move(launches)},
                                {"launches_left_out", residency.launches_left_out}});
  }
  return json::serialize(
             json::object{{"version", format_version}, {"processes", std::move(list)}}) +
         '\n';
}

std::string residency_timeline(const std::list<Residency>& processes) {
  json::array events;
  int process = 0;
  for (const Residency& residency : processes) add_events(residency, ++process, events);
  return json::serialize(
             json::object{{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events)}}) +
         '\n';
}

}  // namespace tilecheck::traces
