#include "mpi_transport.h"

#include <fmt/core.h>
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <map>

#include "base/strings.h"
#include "base/wait.h"
#include "live/net/launch.h"
#include "live/probe/agent/meters.h"

namespace faultline::probe {
namespace {

enum Tag : int {
  kStreamData,
  kStreamEnough,  // from the receiver, with the rate
  kTrainData,
  kPing,  // asks for a reply of its own size
  kPong,
  kFlowEnd,
};

constexpr std::size_t kSmallestChunk = 16 << 10;
constexpr std::size_t kChunksUnderWay = 8;
constexpr std::size_t kEchoBytes = 64;

// One thread sends and answers at once, since few MPI libraries are at their best with several. Every wait is a poll
// with a deadline. Messages of one sender arrive in order, so kFlowEnd means that a flow has left nothing behind.
class MpiTransport final : public Transport {
 public:
  MpiTransport() : outgoing_(kLargestMessage), incoming_(kLargestMessage) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  }
  // Finalising waits for all ranks, and so would hang on one that stands still.
  ~MpiTransport() override {
    if (!timed_out_) MPI_Finalize();
  }

  Result<std::vector<Port>> open(const std::string& default_address, const net::Key& /*key*/) override {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
    int length = 0;
    MPI_Get_library_version(version.data(), &length);
    return std::vector<Port>{{.interface = "mpi",
                              .address = default_address,
                              .software = std::string(before(before(version.data(), ","), "\n"))}};
  }

  std::vector<Trace> trace(const Order& order) override {
    return std::vector<Trace>(order.tasks.size(), {.arrived = true});
  }

  std::vector<Reading> measure(const Order& order) override {
    begin(order);
    std::vector<Reading> readings;
    for (const Task& task : order.tasks) {
      readings.push_back(order.traffic == Traffic::kStream ? stream(task.peer_rank) : echo(task.peer_rank));
    }
    finish(order);
    return readings;
  }

  std::optional<LogGp> fit(const Order& order) override {
    begin(order);
    std::optional<LogGp> fitted;
    if (!order.tasks.empty()) {
      fitted = fit_loggp([&](int count, double pause, std::size_t bytes) {
        return exchange(order.tasks[0].peer_rank, count, pause, bytes);
      });
    }
    finish(order);
    return fitted;
  }

 private:
  struct Inflow {
    RateMeter meter;
    std::uint64_t bytes = 0;
    double rate = -1;  // stays in place while it is being sent
  };

  void begin(const Order& order) {
    deadline_ = steady_now() + time_allowed(order.kind, order.tasks.size());
    if (sends_.empty()) inflows_.clear();
  }

  void finish(const Order& order) {
    for (const Task& task : order.tasks) send(task.peer_rank, kFlowEnd, 0);
    wait([&] { return ended_flows_ >= order.incoming && sends_.empty(); });
    ended_flows_ = 0;
  }

  void send(int rank, Tag tag, std::size_t bytes, const void* data = nullptr) {
    MPI_Request& request = sends_.emplace_back(MPI_REQUEST_NULL);
    MPI_Isend(data != nullptr ? data : outgoing_.data(), static_cast<int>(bytes), MPI_BYTE, rank, tag, MPI_COMM_WORLD,
              &request);
  }

  template <typename Condition>
  bool wait(const Condition& done) {
    while (!done()) {
      if (steady_now() > deadline_) {
        timed_out_ = true;
        return false;
      }
      if (!advance()) sched_yield();
    }
    return true;
  }

  // Whether anything arrived.
  bool advance() {
    std::erase_if(sends_, [](MPI_Request& request) {
      int done = 0;
      return MPI_Test(&request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done != 0;
    });
    if (receive_ == MPI_REQUEST_NULL) {
      int waiting = 0;
      MPI_Status status{};
      MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting, &status);
      if (waiting == 0) return false;
      MPI_Irecv(incoming_.data(), static_cast<int>(incoming_.size()), MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG,
                MPI_COMM_WORLD, &receive_);
    }
    int done = 0;
    MPI_Status status{};
    if (MPI_Test(&receive_, &done, &status) != MPI_SUCCESS || done == 0) return false;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    handle(status.MPI_SOURCE, status.MPI_TAG, bytes);
    return true;
  }

  void handle(int rank, int tag, std::size_t bytes) {
    if (tag == kPing) send(rank, kPong, bytes);
    if (tag == kPong) ++pongs_;
    if (tag == kFlowEnd) ++ended_flows_;
    if (tag == kStreamEnough) std::memcpy(&own_rate_, incoming_.data(), sizeof(own_rate_));
    if (tag != kStreamData) return;
    Inflow& inflow = inflows_[rank];
    inflow.meter.note(steady_now(), inflow.bytes += bytes);
    if (inflow.rate >= 0 || !inflow.meter.finished()) return;
    inflow.rate = inflow.meter.bits_per_second();
    send(rank, kStreamEnough, sizeof(inflow.rate), &inflow.rate);
  }

  // Chunks grow until each takes about a millisecond, which suits links of any rate.
  Reading stream(int rank) {
    if (!exchange(rank, 1, 0, kEchoBytes)) return {.made = true};  // sets up the connection
    const StrainMeter strain;
    const Time start = steady_now();
    own_rate_ = -1;
    std::size_t chunk = kSmallestChunk;
    const auto enough = [&] { return own_rate_ >= 0; };
    // Each batch waits for the reply to the one before the last, so that little is queued when the stream ends.
    std::int64_t pings = pongs_;
    for (Time last = start; !enough();) {
      for (std::size_t i = 0; i < kChunksUnderWay; ++i) send(rank, kStreamData, chunk);
      send(rank, kPing, 0);
      ++pings;
      if (!wait([&] { return pongs_ >= pings - 1; })) return {.made = true};
      const Time now = steady_now();
      const bool quick = now - std::exchange(last, now) < Duration{kChunksUnderWay} * kMillisecond / 2;
      if (quick && pongs_ > 0 && now - start < kStreamWarmUp) chunk = std::min(2 * chunk, kLargestMessage);
    }
    wait([&] { return pongs_ >= pings; });
    // Polling keeps the processor busy whatever the link does, so only waiting for it says anything.
    return {.made = true, .bits_per_second = own_rate_, .sender = {.waiting = strain.read(true).waiting}};
  }

  // MPI loses nothing, so a lossy link shows as delay, jitter or a low rate.
  Reading echo(int rank) {
    const Time end = steady_now() + kSecond;
    std::vector<double> round_trips;
    while (round_trips.size() <= kEchoesPerFlow && (round_trips.size() < 2 || steady_now() < end)) {
      const std::optional<double> seconds = exchange(rank, 1, 0, kEchoBytes);
      if (!seconds) return {.made = true, .sent = kEchoesPerFlow, .lost = kEchoesPerFlow};
      round_trips.push_back(*seconds * 1e6);
    }
    round_trips.erase(round_trips.begin());  // it set up the connection
    Reading reading{.made = true, .sent = static_cast<int>(round_trips.size())};
    summarise_echoes(round_trips, reading);
    return reading;
  }

  std::optional<double> exchange(int rank, int count, double pause, std::size_t bytes) {
    const std::int64_t before = pongs_;
    const double start = precise_seconds();
    for (int i = 1; i < count; ++i) {
      send(rank, kTrainData, bytes);
      spin(pause);
    }
    send(rank, kPing, bytes);
    if (!wait([&] { return pongs_ > before; })) return std::nullopt;
    return precise_seconds() - start;
  }

  std::vector<char> outgoing_;
  std::vector<char> incoming_;
  std::deque<MPI_Request> sends_;
  MPI_Request receive_ = MPI_REQUEST_NULL;
  std::map<int, Inflow> inflows_;
  Time deadline_ = 0;
  std::int64_t pongs_ = 0;
  int ended_flows_ = 0;
  double own_rate_ = -1;
  bool timed_out_ = false;
};

}  // namespace

Result<std::unique_ptr<Transport>> make_mpi_transport(const net::Launch& launch) {
  int level = 0;
  if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level) != MPI_SUCCESS) {
    return fail({.what = "cannot start MPI"});
  }
  auto transport = std::make_unique<MpiTransport>();
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (level < MPI_THREAD_SERIALIZED)
    return fail({.what = "this MPI library does not allow calls from a second thread"});
  if (rank != launch.rank || size != launch.size) {
    return fail({.what = fmt::format("MPI has this process as rank {} of {}, and the launcher as {} of {}", rank, size,
                                     launch.rank, launch.size),
                 .hint = "start it with the mpirun of the library that it was built with, or with srun --mpi=pmix"});
  }
  return transport;
}

}  // namespace faultline::probe
