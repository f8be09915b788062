#include "properties/library/saved_cases.h"

#include <unistd.h>

#include <algorithm>
#include <boost/property_tree/ini_parser.hpp>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <iomanip>

#include "properties/library/text.h"

namespace tilecheck::properties {
namespace {

namespace fs = std::filesystem;
using boost::property_tree::ptree;

constexpr std::int64_t format_version = 1;
constexpr std::size_t largest_file = 1 << 20;
constexpr std::int64_t most_dropped = std::int64_t{1} << 40;

std::int64_t number_of(const std::string& key, const std::string& digits) {
  std::int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc{} || stop != end) {
    throw std::runtime_error(text("it is damaged: ", key, " is missing, or is not a whole number"));
  }
  return value;
}

// Its last section tells a file that was cut short.
std::string text_of(const Choices& choices) {
  std::string values;
  std::string dropped;
  for (const Choice& choice : choices.list) {
    values += text(choice.name, " = ", choice.value, '\n');
    if (choice.dropped != 0) dropped += text(choice.name, " = ", choice.dropped, '\n');
  }
  return text("; A case on which a tilecheck property failed. Later runs try it first.\nversion = ",
              format_version, "\n\n[choices]\n", values, dropped.empty() ? "" : "\n[dropped]\n",
              dropped, "\n[end]\nchoices = ", choices.list.size(), '\n');
}

std::string contents_of(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) throw std::runtime_error("there is no such file");
  std::ifstream file(path, std::ios::binary);
  std::string contents(std::min<std::size_t>(fs::file_size(path, ignored), largest_file), '\0');
  if (!file.read(contents.data(), std::ssize(contents)))
    throw std::runtime_error("it cannot be read");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return contents.starts_with(byte_order_mark) ? contents.substr(byte_order_mark.size()) : contents;
}

}  // namespace

SavedCases::SavedCases(const std::string& title) : prefix_(title + '-') {
  const char* const chosen = std::getenv("TILECHECK_FAILURES");
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "tilecheck-failures";
  std::replace_if(
      prefix_.begin(), prefix_.end() - 1,
      [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
}

std::vector<fs::path> SavedCases::files() const {
  std::vector<fs::path> found;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder_, ignored)) {
    if (path.filename().string().starts_with(prefix_) && path.extension() == ".case") {
      found.push_back(path);
    }
  }
  std::ranges::sort(found);
  return found;
}

fs::path SavedCases::save(const Choices& choices) const {
  const std::string contents = text_of(choices);
  fs::path path;
  for (std::uint32_t name = hash_of(contents);; ++name) {
    path = folder_ / text(prefix_, std::hex, std::setw(8), std::setfill('0'), name, ".case");
    if (!fs::exists(path)) break;
    if (fs::is_regular_file(path) && contents_of(path) == contents) return path;
  }
  fs::create_directories(folder_);
  const fs::path unfinished = text(path.string(), '.', getpid());
  std::ofstream file(unfinished);
  if (!(file << contents << std::flush)) {
    std::error_code ignored;
    fs::remove(unfinished, ignored);
    throw std::runtime_error("cannot write " + path.string());
  }
  fs::rename(unfinished, path);
  return path;
}

Choices read_saved_case(const fs::path& file) {
  std::istringstream contents(contents_of(file));
  ptree tree;
  try {
    read_ini(contents, tree);
  } catch (const boost::property_tree::ini_parser_error& error) {
    throw std::runtime_error(text("it is damaged at line ", error.line(), ": ", error.message()));
  }
  const std::int64_t version = number_of("its version", tree.get("version", ""));
  if (version > format_version) {
    throw std::runtime_error(text("it has version ", version, ", and needs a newer tilecheck"));
  }
  const ptree none;
  const ptree& dropped = tree.get_child("dropped", none);
  Choices choices;
  for (const auto& [name, value] : tree.get_child("choices", none)) {
    const std::int64_t cut = number_of(name, dropped.get(ptree::path_type(name, '/'), "0"));
    if (cut < 0 || cut > most_dropped)
      throw std::runtime_error("it is damaged: " + name + " drops too much");
    choices.list.push_back({name, number_of(name, value.data()), cut});
  }
  if (version < 1 ||
      number_of("its [end]", tree.get("end.choices", "")) != std::ssize(choices.list)) {
    throw std::runtime_error("it is damaged: its version or its count of choices is wrong");
  }
  return choices;
}

}  // namespace tilecheck::properties
