#include "sim/check/record.h"

#include <boost/describe/class.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <boost/mp11/algorithm.hpp>
#include <exception>
#include <type_traits>

namespace tilecheck::events {
BOOST_DESCRIBE_STRUCT(Dim3, (), (x, y, z))
BOOST_DESCRIBE_STRUCT(SourceLine, (), (file, line, column))
BOOST_DESCRIBE_STRUCT(Site, (), (instruction, ptx_line, lines))
BOOST_DESCRIBE_STRUCT(Place, (), (tensor, offset))
BOOST_DESCRIBE_STRUCT(LaunchShape, (),
                      (grid, block, cluster, dynamic_shared_bytes, sm_count, blocks_per_sm))
}  // namespace tilecheck::events

namespace tilecheck::check {

BOOST_DESCRIBE_STRUCT(Threads, (), (block, warp, lanes))
BOOST_DESCRIBE_STRUCT(Counterpart, (), (kernel, site, threads))
BOOST_DESCRIBE_STRUCT(Finding, (),
                      (kind, severity, message, kernel, site, threads, count, other, place, waiver))
BOOST_DESCRIBE_STRUCT(Launch, (),
                      (kernel, shape, number, stream, warp_instructions, skipped_products, metrics))
BOOST_DESCRIBE_STRUCT(LaunchBegun, (), (kernel))
BOOST_DESCRIBE_STRUCT(FindingsCleared, (), ())
BOOST_DESCRIBE_STRUCT(NotSimulated, (), (call))
BOOST_DESCRIBE_STRUCT(Obstacle, (), (cause, message, kernel, site))
BOOST_DESCRIBE_STRUCT(Record::Process, (), (id, started))
BOOST_DESCRIBE_STRUCT(Record::Program, (), (path))

namespace json = boost::json;

template <typename Enum>
  requires std::is_enum_v<Enum>
void tag_invoke(json::value_from_tag /*tag*/, json::value& out, Enum value) {
  out = static_cast<unsigned>(value);
}

template <typename Enum>
  requires std::is_enum_v<Enum>
Enum tag_invoke(json::value_to_tag<Enum> /*tag*/, const json::value& in) {
  return static_cast<Enum>(in.to_number<std::underlying_type_t<Enum>>());
}

std::string_view name_of(Obstacle::Cause cause) {
  if (cause == Obstacle::Cause::unreadable) return "unreadable";
  return cause == Obstacle::Cause::wrong_call ? "wrong-call" : "unsupported";
}

std::string encode(const Record& record) {
  const json::value body =
      std::visit([](const auto& fields) { return json::value_from(fields); }, record.body);
  return json::serialize(json::array{json::value_from(record.process), record.body.index(), body}) +
         '\n';
}

std::optional<Record> decode(std::string_view line) {
  constexpr std::size_t body_types = std::variant_size_v<Record::Body>;
  json::parse_options options;
  options.allow_invalid_utf8 = true;  // file names are bytes
  try {
    const json::value parts = json::parse(line, {}, options);
    const auto type = parts.at(1).to_number<std::size_t>();
    if (type >= body_types) return std::nullopt;
    return Record{
        .process = json::value_to<Record::Process>(parts.at(0)),
        .body = boost::mp11::mp_with_index<body_types>(type, [&](auto index) -> Record::Body {
          return json::value_to<std::variant_alternative_t<index, Record::Body>>(parts.at(2));
        })};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace tilecheck::check
