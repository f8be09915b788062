#include "cli/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/nowide/utf/utf.hpp>
#include <cctype>
#include <vector>

namespace tilecheck::cli {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string grouped(double value, int decimals) {
  std::string text = fmt::format("{:.{}f}", value, decimals);
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  for (std::size_t end = std::min(text.find('.'), text.size()); end > 3 + sign; end -= 3) {
    text.insert(end - 3, ",");
  }
  return text;
}

std::string aligned(const TextTable& table, std::size_t left_columns) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - row[i].size(), ' ');
      text += (i == 0 ? "" : "  ") + (i < left_columns ? row[i] + padding : padding + row[i]);
    }
    text += '\n';
  }
  return printable(std::move(text));
}

std::string lane_ranges(events::LaneMask lanes) {
  std::vector<std::string> ranges;
  while (lanes != 0) {
    const int first = std::countr_zero(lanes);
    const int last = first + std::countr_one(lanes >> first) - 1;
    ranges.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
    lanes &= ~events::LaneMask{1} << last;
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

std::string triple(const events::Dim3& dim) {
  return fmt::format("({}, {}, {})", dim.x, dim.y, dim.z);
}

std::string threads_text(const check::Threads& threads) {
  return fmt::format("block {}, warp {}, {} {}", triple(threads.block), threads.warp,
                     std::has_single_bit(threads.lanes) ? "lane" : "lanes",
                     lane_ranges(threads.lanes));
}

std::string_view counterpart_role(const check::Finding& finding) {
  switch (finding.kind) {
    case check::Kind::uninitialized:
      return "the value's origin";
    case check::Kind::race:
    case check::Kind::order_dependent:
    case check::Kind::use_after_free:
    case check::Kind::async_hazard:
      return "the other access";
    default:
      return "the other instruction";
  }
}

std::string stale_text(const check::Waiver& waiver) {
  return fmt::format("this waiver of {} matched nothing (its reason: {})", name_of(waiver.kind),
                     waiver.reason);
}

std::string shell_line(const Arguments& words) {
  std::vector<std::string> quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return fmt::to_string(fmt::join(quoted, " "));
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n' && c != '\t'; }, '?');
  return text;
}

// Boost's own conversion also drops the byte after a bad one, which may be a closing quote.
std::string valid_utf8(std::string_view text) {
  namespace utf = boost::nowide::utf;
  std::string valid;
  for (const char* at = text.begin(); at != text.end();) {
    const char* next = at;
    const bool decodes = utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()));
    valid += decodes ? std::string_view(at, next) : "\uFFFD";
    at = decodes ? next : at + 1;
  }
  return valid;
}

std::string kernel_title(const std::string& symbol) {
  constexpr std::size_t longest = 160;
  const std::string full = demangled(symbol);
  return full.size() <= longest ? full : function_name(symbol) + "<...>";
}

}  // namespace tilecheck::cli
