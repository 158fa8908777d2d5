#include "base/process/run.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <list>

#include "base/files.h"
#include "base/wait.h"

namespace faultline {
namespace {

struct Running {
  std::size_t index;
  Child child;
  Descriptor out;
  Descriptor err;
  Time deadline;
  std::size_t limit;
  Output output;
  int nap_ms = 1;
};

Result<Running> start(const Invocation& invocation, std::size_t index) {
  const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  Pipe out = make_pipe();
  Pipe err = make_pipe();
  if (!nothing.valid() || !out.reader.valid() || !err.reader.valid()) {
    return fail_with_errno(invocation.command.empty() ? "" : invocation.command.front(), "cannot be started");
  }
  for (const Pipe* pipe : {&out, &err}) ::fcntl(pipe->reader.get(), F_SETFL, O_NONBLOCK);
  auto child = Child::start({.command = invocation.command,
                             .environment = invocation.environment,
                             .in = nothing.get(),
                             .out = out.writer.get(),
                             .err = err.writer.get(),
                             .own_group = true});
  if (!child) return fail(child.error());
  return Running{index,
                 std::move(*child),
                 std::move(out.reader),
                 std::move(err.reader),
                 steady_now() + invocation.time_limit,
                 invocation.output_limit};
}

// Takes at most the megabyte that a pipe can hold, so that an endless writer cannot keep its time limit from being
// seen.
void drain(Descriptor& pipe, std::string& text, Running& running) {
  std::array<char, 16384> buffer;
  for (int reads = 0; reads < 64 && pipe.valid(); ++reads) {
    const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && errno == EAGAIN) return;
    if (count <= 0) {
      pipe = Descriptor();
      return;
    }
    const std::size_t kept = std::min(static_cast<std::size_t>(count), running.limit - text.size());
    text.append(buffer.data(), kept);
    running.output.cut |= kept < static_cast<std::size_t>(count);
  }
}

// The program's end decides, not that of its pipes, which a daemon that it started may keep open.
bool has_ended(Running& running, bool stop) {
  std::optional<Exit> exit = running.child.poll();
  if (!exit && (stop || steady_now() >= running.deadline)) {
    running.output.timed_out = true;
    exit = running.child.kill().value_or(Exit{128 + SIGKILL, SIGKILL});
  }
  drain(running.out, running.output.out, running);
  drain(running.err, running.output.err, running);
  if (exit) running.output.exit = *exit;
  return exit.has_value();
}

void wait_for_output(std::list<Running>& all) {
  std::vector<pollfd> pipes;
  int timeout_ms = 100;
  for (Running& running : all) {
    for (const Descriptor* pipe : {&running.out, &running.err}) {
      if (pipe->valid()) pipes.push_back({pipe->get(), POLLIN, 0});
    }
    if (!running.out.valid() && !running.err.valid()) {  // it is about to exit, most likely
      timeout_ms = std::min(timeout_ms, running.nap_ms);
      running.nap_ms = std::min(2 * running.nap_ms, 100);
    }
  }
  if (!all.empty()) ::poll(pipes.data(), pipes.size(), timeout_ms);
}

}  // namespace

Result<Output> run_program(const Invocation& invocation) { return std::move(run_programs({&invocation, 1}).front()); }

std::vector<Result<Output>> run_programs(std::span<const Invocation> invocations, const FanOut& fan_out) {
  std::vector<Result<Output>> results(invocations.size());
  const auto finish = [&](std::size_t index, Result<Output> result) {
    results[index] = std::move(result);
    if (fan_out.ended) fan_out.ended(index);
  };
  std::list<Running> all;
  std::size_t next = 0;
  bool stop = false;
  while (next < invocations.size() || !all.empty()) {
    stop = stop || (fan_out.stop && fan_out.stop());
    for (; next < invocations.size() && all.size() < std::max<std::size_t>(fan_out.at_once, 1); ++next) {
      auto running =
          stop ? fail({.what = "not started", .why = "the run was stopped"}) : start(invocations[next], next);
      if (running) {
        all.push_back(std::move(*running));
      } else {
        finish(next, fail(running.error()));
      }
    }
    if (!stop) wait_for_output(all);
    all.remove_if([&](Running& running) {
      if (!has_ended(running, stop)) return false;
      finish(running.index, std::move(running.output));
      return true;
    });
  }
  return results;
}

}  // namespace faultline
