// Halves and nights as JSON. One list of fields serves writing and reading. A field that a file
// lacks keeps its default, and one that is not known is passed over, so that fields can be added.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <stdexcept>
#include <type_traits>

#include "nightly/half.h"
#include "nightly/night.h"

namespace tilecheck::nightly {
namespace {

namespace json = boost::json;

constexpr std::uint64_t format_version = 1;

#define FIELD(name) visit(#name, own.name)

template <class Own, class Visit>
void for_each_field(Own& own, Visit visit) {
  using Type = std::remove_const_t<Own>;
  if constexpr (std::is_same_v<Type, Setting>) {
    FIELD(started), FIELD(card), FIELD(driver), FIELD(toolkit), FIELD(commit), FIELD(tilecheck);
    FIELD(seed);
  } else if constexpr (std::is_same_v<Type, Run>) {
    FIELD(not_run), FIELD(status), FIELD(timed_out), FIELD(seconds), FIELD(said),
        FIELD(failed_tests);
  } else if constexpr (std::is_same_v<Type, ProgramHalf>) {
    FIELD(name), FIELD(identity), FIELD(run), FIELD(counters), FIELD(saved_cases);
    FIELD(errors), FIELD(obstacles), FIELD(kernels), FIELD(used_a_library);
  } else if constexpr (std::is_same_v<Type, Half>) {
    for_each_field(own.setting, visit);
    FIELD(target), FIELD(not_run), FIELD(programs);
  } else if constexpr (std::is_same_v<Type, LaunchName>) {
    FIELD(number), FIELD(section), FIELD(kernel), FIELD(grid), FIELD(block);
  } else if constexpr (std::is_same_v<Type, Check>) {
    FIELD(name), FIELD(verdict), FIELD(message), FIELD(launch), FIELD(details), FIELD(replay);
  } else if constexpr (std::is_same_v<Type, Figure>) {
    FIELD(measured), FIELD(predicted);
  } else if constexpr (std::is_same_v<Type, Measurement>) {
    FIELD(launch), FIELD(turn), FIELD(metrics), FIELD(usual_ns);
  } else if constexpr (std::is_same_v<Type, LaunchCounts>) {
    FIELD(same), FIELD(excused), FIELD(different), FIELD(not_compared);
  } else if constexpr (std::is_same_v<Type, ProgramResult>) {
    FIELD(name), FIELD(command), FIELD(seconds), FIELD(launches), FIELD(checks);
    FIELD(measurements);
  } else {
    static_assert(std::is_same_v<Type, Night>);
    for_each_field(own.setting, visit);
    FIELD(programs);
  }
}

#undef FIELD

template <class Own>
concept Optional = requires(Own own) { own.has_value(); };
template <class Own>
concept Map = requires { typename Own::mapped_type; };
template <class Own>
concept List = requires(Own own) { own.emplace_back(); };

template <class Own>
json::value written(const Own& own) {
  if constexpr (std::is_arithmetic_v<Own>) {
    return own;
  } else if constexpr (std::is_same_v<Own, std::string>) {
    return json::string_view(own);
  } else if constexpr (std::is_same_v<Own, Verdict>) {
    return json::string_view(name_of(own));
  } else if constexpr (Optional<Own>) {
    return own ? written(*own) : nullptr;
  } else if constexpr (List<Own>) {
    json::array list;
    for (const auto& item : own) list.push_back(written(item));
    return list;
  } else {
    json::object object;
    const auto add = [&](std::string_view name, const auto& field) {
      object[name] = written(field);
    };
    if constexpr (Map<Own>) {
      for (const auto& [name, item] : own) add(name, item);
    } else {
      for_each_field(own, add);
    }
    return object;
  }
}

Verdict verdict_named(std::string_view name) {
  for (auto verdict = Verdict::kernel_wrong; verdict != Verdict::passed;
       verdict = static_cast<Verdict>(static_cast<int>(verdict) - 1)) {
    if (name == name_of(verdict)) return verdict;
  }
  return name == name_of(Verdict::passed) ? Verdict::passed : Verdict::not_run;
}

template <class Own>
void read(const json::value& value, Own& own) {
  if constexpr (std::is_same_v<Own, bool>) {
    own = value.as_bool();
  } else if constexpr (std::is_arithmetic_v<Own>) {
    own = value.to_number<Own>();
  } else if constexpr (std::is_same_v<Own, std::string>) {
    own = std::string_view(value.as_string());
  } else if constexpr (std::is_same_v<Own, Verdict>) {
    own = verdict_named(value.as_string());
  } else if constexpr (Optional<Own>) {
    if (!value.is_null()) read(value, own.emplace());
  } else if constexpr (List<Own>) {
    for (const json::value& item : value.as_array()) read(item, own.emplace_back());
  } else if constexpr (Map<Own>) {
    for (const auto& item : value.as_object()) read(item.value(), own[item.key()]);
  } else {
    for_each_field(own, [&](std::string_view name, auto& field) {
      if (const json::value* found = value.as_object().if_contains(name)) read(*found, field);
    });
  }
}

template <class Own>
std::string file_text(json::object head, const Own& own) {
  const json::value body = written(own);
  head.insert(body.as_object().begin(), body.as_object().end());
  return json::serialize(head) + '\n';
}

template <class Own>
Own parse_file(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::uint64_t version = 0;
  Own own;
  try {
    const json::value root = json::parse(text);
    read(root.at("version"), version);
    if (version == format_version && root.at("programs").is_array()) read(root, own);
  } catch (const std::exception&) {
    version = 0;
  }
  if (version > format_version) throw std::runtime_error("it needs a newer tilecheck");
  if (version == 0 || own.setting.started.empty()) {
    throw std::runtime_error("it is damaged, or is not a nightly's");
  }
  return own;
}

}  // namespace

std::string json_of(const Half& half) { return file_text({{"version", format_version}}, half); }

std::string json_of(const Night& night) {
  return file_text({{"version", format_version}, {"verdict", written(night.verdict())}}, night);
}

Half parse_half(std::string_view json) { return parse_file<Half>(json); }

Night parse_night(std::string_view json) { return parse_file<Night>(json); }

}  // namespace tilecheck::nightly
