#include "nightly/capture/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <utility>

namespace tilecheck::nightly {
namespace {

// Past this, a process's launches are listed without their outputs, which spares the disk.
constexpr std::uint64_t most_bytes_written = std::uint64_t{1} << 30;

thread_local bool has_turn = false;

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Its name and its arguments, but for paths, which differ from machine to machine.
std::string name_of_process() {
  std::string name;
  std::FILE* const file = std::fopen("/proc/self/cmdline", "re");
  std::string word;
  for (int letter = 0; file != nullptr && (letter = std::fgetc(file)) != EOF;) {
    if (letter != '\0') {
      word += static_cast<char>(letter);
      continue;
    }
    if (name.empty()) {
      name = word.substr(word.rfind('/') + 1);
    } else if (word.find('/') == std::string::npos) {
      name += ' ' + word;
    }
    word.clear();
  }
  if (file != nullptr) std::fclose(file);
  return name.empty() ? "the program" : name;
}

}  // namespace

Recorder::Turn::Turn() {
  if (has_turn || (recorder_ = instance()) == nullptr) return;
  recorder_->mutex_.lock();
  has_turn = true;
}

Recorder::Turn::~Turn() {
  if (recorder_ == nullptr) return;
  has_turn = false;
  recorder_->mutex_.unlock();
}

Recorder::Recorder(std::string folder)
    : target(setting(capture_target_variable) == "simulator"),
      mirrors(target, std::strtoull(setting(capture_limit_variable).c_str(), nullptr, 10)),
      folder_(std::move(folder)),
      section_(name_of_process()) {}

// Never destroyed: a program frees its memory while it exits.
Recorder* Recorder::instance() {
  static Recorder* const recorder = setting(capture_folder_variable).empty()
                                        ? nullptr
                                        : new Recorder(setting(capture_folder_variable));
  return recorder;
}

void Recorder::begin_section(std::string name) {
  section_ = std::move(name);
  has_written_section_ = false;
  mirrors.begin_section();
}

void Recorder::note_new_memory(std::uint64_t address, std::uint64_t bytes) {
  if (address == 0 || bytes == 0) return;
  if (mirrors.takes(bytes) && !captures_a_stream()) target.clear(address, bytes);
  mirrors.add(address, bytes);
}

int Recorder::launch(const std::function<Launch()>& describe, const std::function<int()>& start) {
  if (captures_a_stream() || section_.empty() || target.wait() != 0) return start();
  Record record{std::exchange(has_written_section_, true) ? "" : section_, describe()};
  write(record);
  record.section.clear();

  std::ignore = target.take_footprint();  // of launches that were not captured
  Launch& launch = record.launch;
  launch.buffers = mirrors.before();
  const int status = start();
  launch.error = status != 0 ? status : target.wait();
  launch.has_ended = true;
  const Footprint footprint = target.take_footprint();
  if (launch.error == 0) mirrors.after(launch.buffers, footprint);
  launch.kernels = footprint.kernels;
  launch.excuse = footprint.excuse;
  launch.has_finding = footprint.has_finding;
  launch.wrote_elsewhere = std::ranges::any_of(footprint.written, [&](std::uint64_t address) {
    return std::ranges::count(launch.buffers, address, &Buffer::address) == 0;
  });
  write(record);
  if (bytes_written_ > most_bytes_written) mirrors.stop_copying();
  return status;
}

// The file is opened each time because the program may close any descriptor.
void Recorder::write(const Record& record) {
  stream::Writer head;
  if (process_ != getpid()) {
    process_ = getpid();
    // The names sort in the order of the processes' first launches.
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    const std::string digits = std::to_string(now);
    file_ = folder_ + '/' + std::string(20 - digits.size(), '0') + digits + '-' +
            std::to_string(process_);
    head.append(std::as_bytes(std::span(capture_magic)));
  }
  stream::Writer body;
  transfer_record(body, record);
  head.number(body.bytes().size());
  bytes_written_ += body.bytes().size();

  std::FILE* const file = std::fopen(file_.c_str(), "ae");
  const auto put = [&](std::span<const std::byte> bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  };
  if (file != nullptr && put(head.bytes()) && put(body.bytes()) && std::fclose(file) == 0) return;
  // Going on would let launches pass that nobody has compared.
  std::fprintf(stderr, "tilecheck: cannot write %s: %s\n", file_.c_str(), std::strerror(errno));
  std::_Exit(2);
}

}  // namespace tilecheck::nightly
