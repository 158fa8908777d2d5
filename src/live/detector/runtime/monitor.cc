#include "live/detector/runtime/monitor.h"

#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/process/child.h"
#include "base/process/helper.h"
#include "base/wait.h"
#include "live/detector/protocol/detector.h"
#include "live/detector/runtime/membership.h"
#include "live/detector/runtime/tenant.h"

namespace faultline::detector {
namespace {

// RDMA outlasts a short loss of the link, so a fault that can pass must stand this long before it ends the job.
constexpr Duration kHoldBeforeEnding = 10 * kSecond;
// How long a monitor without ranks waits for the roster, so that the others learn what became of them.
constexpr Duration kLingering = 1500 * kMillisecond;
constexpr Duration kMetricsPeriod = 5 * kSecond;
constexpr std::size_t kBatch = 16;
// Bounds the time that a torrent of datagrams can keep us from our own heartbeats.
constexpr int kMostBatches = 256;

class Monitor {
 public:
  Monitor(const RunOptions& options, Descriptor listener, int memory, Membership membership, SharedFile stream)
      : options_(options),
        listener_(std::move(listener)),
        memory_(memory),
        membership_(std::move(membership)),
        reporter_(options, std::move(stream)),
        now_(steady_now()),
        empty_since_(now_),
        alone_({{.name = options.launch.node, .ranks = {options.launch.rank}}}, options.launch.size, 0) {
    if (!membership_.is_restart()) reporter_.begin_run();
    start_detector({});
    watch(listener_.get());
    watch(membership_.fd());
  }

  void run() {
    while (!detector_->done()) {
      wait();
      if (membership_.is_pending()) meet();
      if (detector_->wants_samples(now_)) sample();
      if (now_ >= output_.deadline) step(Timer{});
      if (now_ >= reporter_.deadline()) reporter_.flush();
      follow_faults();
      if (now_ >= next_metrics_) publish_metrics();
      if (tenants_.empty() && listener_.valid()) consider_leaving();
    }
    publish_metrics();
    reporter_.finish();
  }

 private:
  [[nodiscard]] const Team& team() const { return admission_ ? admission_->team : alone_; }
  [[nodiscard]] Position self() const { return admission_ ? admission_->self : 0; }

  void start_detector(Settings settings) {
    settings.seed = net::random_number();
    settings.hang_timeout = options_.hang_timeout;
    detector_.emplace(team(), settings, now_);
    output_.deadline = now_;
    followed_digest_.reset();
  }

  void watch(int fd) const {
    epoll_event event{.events = EPOLLIN, .data = {.fd = fd}};
    epoll_ctl(poller_.get(), EPOLL_CTL_ADD, fd, &event);
  }

  void wait() {
    Duration pause = std::clamp<Duration>(std::min(output_.deadline, reporter_.deadline()) - steady_now(), 0, kPeriod);
    if (membership_.is_pending()) pause = std::min(pause, net::Rendezvous::kPollPeriod);
    std::array<epoll_event, kBatch> events;
    const int ready = epoll_wait(poller_.get(), events.data(), events.size(),
                                 static_cast<int>((pause + kMillisecond - 1) / kMillisecond));
    now_ = steady_now();
    // If we were stopped, the wait has failed, and the socket is full of what we missed.
    if (ready < 0 && admission_) receive();
    for (int i = 0; i < ready; ++i) {
      const int fd = events[i].data.fd;
      if (fd == membership_.socket()) {
        receive();
      } else if (fd == listener_.get()) {
        admit_wrapper();
      } else if (links_.contains(fd)) {
        read_link(fd);
      }
    }
  }

  void step(const Input& input) {
    detector_->step(now_, input, output_);
    for (const Datagram& datagram : output_.datagrams) {
      net::send_to(membership_.socket(), datagram.bytes, team().host(datagram.to).address);
    }
    gauges_.datagrams_sent += static_cast<std::int64_t>(output_.datagrams.size());
    output_.datagrams.clear();
    for (const Alert& alert : output_.alerts) report(alert);
    output_.alerts.clear();
  }

  void report(const Alert& alert) {
    reporter_.report(alert, team(), self(), detector_->view().root() == self());
    next_metrics_ = std::min(next_metrics_, now_ + kPeriod);
  }

  void receive() {
    std::array<iovec, kBatch> parts;
    std::array<mmsghdr, kBatch> messages;
    for (int batch = 0, count = kBatch; count == kBatch && batch < kMostBatches; ++batch) {
      for (std::size_t i = 0; i < kBatch; ++i) {
        parts[i] = {buffers_[i].data(), buffers_[i].size()};
        messages[i] = {.msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1}};
      }
      count = recvmmsg(membership_.socket(), messages.data(), kBatch, 0, nullptr);
      for (int i = 0; i < count; ++i) step(Received{{buffers_[i].data(), messages[i].msg_len}});
      gauges_.datagrams_received += std::max(count, 0);
    }
  }

  void sample() {
    samples_.clear();
    for (auto& [fd, tenant] : tenants_) samples_.push_back(tenant.sample(now_));
    step(Samples{samples_});
    auto state = samples_.begin();
    for (const auto& [fd, tenant] : tenants_) {
      if ((state++)->failing) tenant.slot()->failure_heard = true;
    }
  }

  [[nodiscard]] News crashes() const {
    News news;
    for (const auto& [id, notice] : detector_->notices()) {
      if (notice.alert.state == State::kCrashed) news.notices.push_back(notice);
    }
    return news;
  }

  // Until the roster is there, a detector for this host alone tells of its ranks.
  void meet() {
    Result<std::optional<Admission>> admission = membership_.advance();
    now_ = steady_now();
    if (!admission) {
      admission.error().what += ", so only this node's own ranks are watched";
      reporter_.warn(admission.error());
    }
    if (!admission || !*admission) return;
    admission_ = std::move(*admission);
    News earlier = std::move(admission_->earlier);
    for (Notice& notice : crashes().notices) {
      notice.alert.host = self();
      earlier.notices.push_back(std::move(notice));
    }
    start_detector({.self = self(), .start = admission_->start, .key = &admission_->key});
    step(Inherit{std::move(earlier)});
    for (const auto& [state, exit] : early_exits_) tell_exit(state, exit);
    if (!team().absent().empty() && !membership_.is_restart())
      report({.state = State::kAbsent, .ranks = team().absent()});
    watch(membership_.socket());
    next_metrics_ = now_;
  }

  void admit_wrapper() {
    Descriptor link = accept_local(listener_.get());
    if (!link.valid()) return;
    const int fd = link.get();
    watch(fd);
    links_[fd] = std::make_shared<Descriptor>(std::move(link));
  }

  void welcome(int fd, const Note& hello, std::vector<Descriptor>& files) {
    if (files.empty() || hello.rank < 0 || hello.rank >= options_.launch.size) return;
    Result<SharedSlot> slot = SharedSlot::map(std::move(files.front()));
    if (!slot) return;
    const auto stream = std::make_shared<Descriptor>(std::move(files.back()));
    tenants_.try_emplace(fd, links_.at(fd), hello, std::move(*slot), stream, options_.launch.size);
    reporter_.print_to(tenants_.begin()->second.stream());
    if (last_link_) reporter_.release(std::exchange(last_link_, nullptr));
    send_note(fd, {.kind = Note::Kind::kMemory}, {&memory_, 1});
    membership_.add_rank(hello.rank);
    followed_digest_.reset();
  }

  void tell_exit(const RankState& last_state, const RankExit& exit) {
    step(Samples{{&last_state, 1}});
    step(exit);
  }

  // The wrapper ends when its link closes. The last one waits for the monitor itself, which a scheduler would
  // otherwise kill in the middle of its farewell.
  void part(int fd, const std::optional<Note>& note) {
    epoll_ctl(poller_.get(), EPOLL_CTL_DEL, fd, nullptr);
    const SharedFile link = links_.extract(fd).mapped();
    auto entry = tenants_.extract(fd);
    if (!entry) return;
    if (const std::optional<RankExit> exit = entry.mapped().exit(note, now_)) {
      const RankState state = entry.mapped().sample(now_);
      tell_exit(state, *exit);
      if (membership_.is_pending()) early_exits_.emplace_back(state, *exit);
    }
    if (tenants_.empty()) {
      last_link_ = link;
      empty_since_ = now_;
    } else {
      reporter_.print_to(tenants_.begin()->second.stream());
      reporter_.release(link);
    }
  }

  void read_link(int fd) {
    Delivery delivery = receive_note(fd);
    const std::optional<Note>& note = delivery.note;
    if (delivery.closed || (note && note->kind == Note::Kind::kExit)) {
      part(fd, note);
    } else if (note && note->kind == Note::Kind::kHello) {
      welcome(fd, *note, delivery.files);
    } else if (note && note->kind == Note::Kind::kToldToStop && tenants_.contains(fd)) {
      tenants_.at(fd).told_to_stop(now_);
    }
  }

  void consider_leaving() {
    const bool expects_more = membership_.is_pending() || !links_.empty();
    if (expects_more && now_ - empty_since_ < kLingering) return;
    listener_ = Descriptor();
    membership_.depart(crashes());
    step(Leave{});
  }

  void follow_faults() {
    if (std::exchange(followed_digest_, detector_->digest()) != detector_->digest()) {
      std::map<std::uint64_t, Time> due;
      for (const auto& [id, fault] : detector_->faults()) {
        const Duration hold = fault.state == State::kCrashed ? 0 : kHoldBeforeEnding;
        due[id] = endings_.contains(id) ? endings_.at(id) : now_ + hold;
      }
      endings_ = std::move(due);
      std::vector<int> failed = detector_->failed_ranks();
      // A host by itself has not heard of the others, which is not to say that they have failed.
      if (!admission_) std::erase_if(failed, [&](int rank) { return !is_named_in_a_fault(rank); });
      gauges_.failed_ranks = static_cast<std::int64_t>(failed.size());
      for (const auto& [fd, tenant] : tenants_) tenant.slot().publish_failed(failed, options_.launch.size);
    }
    if (!options_.end_on_fault || ending_ || tenants_.empty()) return;
    ending_ = std::ranges::any_of(endings_, [&](const auto& entry) { return now_ >= entry.second; });
    if (!ending_) return;
    reporter_.say(say("ending the job, as --on-fault asks", "按 --on-fault 的要求结束作业"));
    for (auto& [fd, tenant] : tenants_) {
      tenant.told_to_stop(now_);
      send_note(fd, {.kind = Note::Kind::kEndJob});
    }
  }

  [[nodiscard]] bool is_named_in_a_fault(int rank) const {
    return std::ranges::any_of(detector_->notices(), [&](const auto& entry) {
      return entry.second.anchor == rank && !entry.second.withdrawn;
    });
  }

  void publish_metrics() {
    next_metrics_ = now_ + kMetricsPeriod;
    if (options_.metrics.empty()) return;
    gauges_.nodes = team().size();
    gauges_.live_nodes = detector_->view().live();
    gauges_.steps.clear();
    for (const auto& [fd, tenant] : tenants_) gauges_.steps.emplace_back(tenant.rank(), tenant.slot()->steps);
    reporter_.publish(gauges_);
  }

  const RunOptions& options_;
  Descriptor poller_{epoll_create1(EPOLL_CLOEXEC)};
  Descriptor listener_;
  int memory_;
  Membership membership_;
  Reporter reporter_;
  Time now_;
  Time empty_since_;

  std::map<int, SharedFile> links_;  // by descriptor, as are the tenants
  std::map<int, Tenant> tenants_;
  SharedFile last_link_;
  std::vector<RankState> samples_;
  std::vector<std::pair<RankState, RankExit>> early_exits_;

  Team alone_;
  std::optional<Admission> admission_;
  std::optional<Detector> detector_;
  Output output_;
  std::array<std::array<char, kLongestDatagram + 1>, kBatch> buffers_;

  std::optional<std::uint64_t> followed_digest_;
  std::map<std::uint64_t, Time> endings_;  // when each fault will have stood long enough
  bool ending_ = false;
  Gauges gauges_;
  Time next_metrics_ = 0;
};

int run_monitor(const RunOptions& options, int listener, int memory) {
  net::close_random_device();
  std::vector<Descriptor> kept = become_helper("faultline-watch", {listener, memory, STDERR_FILENO});
  const Descriptor file = kept[1].valid() ? std::move(kept[1]) : nameless_file("faultline-roster");
  auto stream = std::make_shared<Descriptor>(std::move(kept[2]));
  Result<Membership> membership = Membership::begin(options, file.get());
  if (!membership) {
    print_warning(stream->get(), membership.error());
    return 1;
  }
  Monitor(options, std::move(kept[0]), file.get(), std::move(*membership), std::move(stream)).run();
  return 0;
}

}  // namespace

// As an orphan, so that a launcher that walks the tree of processes neither signals it nor waits for it.
void start_monitor(const RunOptions& options, int listener, int memory) {
  Result<Child> parent = Child::fork([&]() -> int {
    setsid();
    const Result<Child> monitor = Child::fork([&] { return run_monitor(options, listener, memory); });
    _exit(monitor ? 0 : 1);  // without the destructor, which would kill it
  });
  if (parent) parent->wait_until(steady_now() + 5 * kSecond);
}

}  // namespace faultline::detector
