#include "sim/stream/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace tilecheck::stream {
namespace {

constexpr int socket_buffer_bytes = 4 << 20;  // lets a program run ahead; Linux may give less
constexpr std::size_t read_bytes = 256 << 10;

// A socket that `attach`, which is bind or connect, has joined to the folder's; or -1. The folder
// is named by a descriptor, since a socket's path must be short.
int open_socket(const std::string& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  const int directory = open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (directory < 0) return -1;
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/trace", directory);
  if (attach == bind) unlink(address.sun_path);  // an earlier receiver's
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int status = -1;
  do {
    status = attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  } while (status != 0 && errno == EINTR);
  const int error = errno;
  close(directory);
  if (status != 0) close(descriptor);
  errno = error;
  return status == 0 ? descriptor : -1;
}

[[noreturn]] void give_up() {
  std::fprintf(stderr, "tilecheck: the program cannot send its trace: %s\n",
               std::generic_category().message(errno).c_str());
  std::_Exit(2);
}

}  // namespace

Sender::~Sender() {
  if (socket_ >= 0) close(socket_);
}

Encoder& Sender::own_encoder() {
  if (process_ == getpid() && encoder_) return *encoder_;
  process_ = getpid();
  if (socket_ >= 0) close(std::exchange(socket_, -1));  // the parent's
  Encoder& encoder =
      encoder_.emplace([this](std::span<const std::byte> bytes) { send_all(bytes); });
  encoder.on_process({static_cast<std::uint32_t>(process_), program_invocation_name});
  return encoder;
}

void Sender::send_all(std::span<const std::byte> bytes) {
  if (socket_ < 0) {
    socket_ = open_socket(folder_, connect);
    if (socket_ < 0) give_up();
    setsockopt(socket_, SOL_SOCKET, SO_SNDBUF, &socket_buffer_bytes, sizeof socket_buffer_bytes);
  }
  while (!bytes.empty()) {
    const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) give_up();
    bytes = bytes.subspan(std::max<ssize_t>(sent, 0));
  }
}

Receiver::Connection::~Connection() { close(socket); }

Receiver::Receiver(const std::string& folder, TraceSink& sink)
    : sink_(sink), listener_(open_socket(folder, bind)), buffer_(read_bytes) {
  if (listener_ >= 0 && listen(listener_, SOMAXCONN) == 0) stop_event_ = eventfd(0, EFD_CLOEXEC);
  if (stop_event_ < 0) {
    const int error = errno;
    close(listener_);
    throw std::system_error(error, std::generic_category(), "cannot make a socket in " + folder);
  }
  thread_ = std::thread([this] { serve(); });
}

Receiver::~Receiver() {
  stop();
  close(stop_event_);
}

void Receiver::finish() {
  stop();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Receiver::stop() {
  eventfd_write(stop_event_, 1);
  if (thread_.joinable()) thread_.join();
}

void Receiver::serve() {
  try {
    while (serve_one()) {
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  // Processes that still send now fail, and do not wait for ever.
  connections_.clear();
  close(listener_);
}

// False once it has been told to stop, and nothing is left to read.
bool Receiver::serve_one() {
  std::vector<int> sockets;
  for (const Connection& connection : connections_) sockets.push_back(connection.socket);
  sockets.push_back(listener_);
  std::size_t ready = 0;
  if (!await(std::move(sockets), ready)) return false;
  if (ready < connections_.size()) {
    receive(std::next(connections_.begin(), static_cast<std::ptrdiff_t>(ready)));
  } else if (const int socket = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC); socket >= 0) {
    connections_.emplace_back(socket, sink_);
  } else if (errno != EINTR && errno != ECONNABORTED) {
    throw std::system_error(errno, std::generic_category(), "cannot receive a process's trace");
  }
  return true;
}

// Finds the first socket that can be read. False if there is none, and it has been told to stop.
bool Receiver::await(std::vector<int> sockets, std::size_t& ready) const {
  std::vector<pollfd> polled;
  sockets.push_back(stop_event_);
  polled.reserve(sockets.size());
  for (const int socket : sockets) polled.push_back({.fd = socket, .events = POLLIN, .revents = 0});
  while (poll(polled.data(), polled.size(), -1) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "poll");
  }
  ready = std::ranges::find_if(polled, [](const pollfd& one) { return one.revents != 0; }) -
          polled.begin();
  return ready + 1 < polled.size();
}

// Reads until it is between launches.
void Receiver::receive(Connections::iterator connection) {
  Decoder& decoder = connection->decoder;
  if (const std::optional<Process>& process = decoder.process(); process && process != current_) {
    sink_.on_process(*process);
  }
  ssize_t count = 0;
  std::size_t ready = 0;
  do {
    count = await({connection->socket}, ready)
                ? TEMP_FAILURE_RETRY(recv(connection->socket, buffer_.data(), buffer_.size(), 0))
                : 0;
    if (count > 0) decoder.feed(std::span(buffer_).first(count));
  } while (count > 0 && decoder.is_in_launch());
  if (decoder.process()) current_ = decoder.process();
  if (count > 0) return;
  decoder.abandon();
  connections_.erase(connection);
}

}  // namespace tilecheck::stream
