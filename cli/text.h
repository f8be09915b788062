// Small pieces of text for people and shells.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "sim/check/kernel_names.h"
#include "sim/check/waivers.h"
#include "sim/events/launch.h"

namespace tilecheck::cli {

// "1 launch", "2 launches". The plural adds an s unless it is given.
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});

// "1,234.50", whatever the locale.
std::string grouped(double value, int decimals);

// Printable, with the first `left_columns` flush left and the others flush right.
using TextTable = std::vector<std::vector<std::string>>;
std::string aligned(const TextTable& table, std::size_t left_columns);

// "0-3, 7"
std::string lane_ranges(events::LaneMask lanes);

// "(1, 2, 3)"
std::string triple(const events::Dim3& dim);

// "block (1, 0, 0), warp 2, lanes 0-3"
std::string threads_text(const check::Threads& threads);

// What Finding::other is: "the other access", or "the value's origin".
std::string_view counterpart_role(const check::Finding& finding);

std::string stale_text(const check::Waiver& waiver);

// A line that a POSIX shell splits back into these words.
std::string shell_line(const Arguments& words);

// With control characters, other than tabs and newlines, made harmless to a terminal.
std::string printable(std::string text);

// With what is not UTF-8 replaced. Names of files and tensors may be any bytes.
std::string valid_utf8(std::string_view text);

using check::demangled;
using check::function_name;

// The demangled name, unless templates have made it pages long.
std::string kernel_title(const std::string& symbol);

}  // namespace tilecheck::cli
