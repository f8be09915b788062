// Carries traces from a program's processes to `tilecheck`, over a socket in a folder of its own.
#pragma once

#include <cstdint>
#include <exception>
#include <list>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "sim/stream/codec.h"

namespace tilecheck::stream {

// It connects at first use, and again after a fork. One thread at a time. If the trace cannot be
// sent it ends the process with a message, since going on would give a profile with gaps.
class Sender final : public TraceSink {
 public:
  explicit Sender(std::string folder) : folder_(std::move(folder)) {}
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender() override;

  void on_host_event(const HostEvent& event) override { own_encoder().on_host_event(event); }
  // At once, so that a launch whose blocks all end late is known to be running.
  void begin_launch(const LaunchRecord& launch) override {
    own_encoder().begin_launch(launch);
    encoder_->flush();
  }
  void add_block(BlockStream& stream) override { encoder_->add_block(stream); }
  void end_launch(LaunchEnd end) override { encoder_->end_launch(end); }

 private:
  Encoder& own_encoder();
  void send_all(std::span<const std::byte> bytes);

  std::string folder_;
  int process_ = 0;
  int socket_ = -1;
  std::optional<Encoder> encoder_;
};

// Calls the sink on a thread of its own. Like a GPU, it serves one process's launch at a time, and
// the others wait.
class Receiver {
 public:
  // Throws std::system_error.
  Receiver(const std::string& folder, TraceSink& sink);
  Receiver(const Receiver&) = delete;
  Receiver& operator=(const Receiver&) = delete;
  ~Receiver();

  // Takes what has been sent so far, and stops. Throws what the sink or a decoder threw.
  void finish();

 private:
  struct Connection {
    Connection(int descriptor, TraceSink& sink) : socket(descriptor), decoder(sink) {}
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    int socket;
    Decoder decoder;
  };
  using Connections = std::list<Connection>;

  void stop();
  void serve();
  bool serve_one();
  bool await(std::vector<int> sockets, std::size_t& ready) const;
  void receive(Connections::iterator connection);

  TraceSink& sink_;
  int listener_ = -1;
  int stop_event_ = -1;
  Connections connections_;  // the oldest first
  std::optional<Process> current_;
  std::vector<std::byte> buffer_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace tilecheck::stream
