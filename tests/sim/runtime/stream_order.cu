// What orders work between streams, and what does not. In each case a write meets a later read.
#include <tilecheck/control.h>

#include <cstdio>
#include <functional>
#include <string>

namespace {

namespace control = tilecheck::control;

enum Step : unsigned { await = 1, trigger = 2, trigger_first = 4, store = 8, load = 16 };

__global__ void work(int* word, unsigned steps) {
  if ((steps & trigger_first) != 0) cudaTriggerProgrammaticLaunchCompletion();
  if ((steps & await) != 0) cudaGridDependencySynchronize();
  if ((steps & trigger) != 0) cudaTriggerProgrammaticLaunchCompletion();
  if ((steps & store) != 0) *word = static_cast<int>(steps);
  if ((steps & load) != 0) word[1] = *word;
}

cudaStream_t blocking, a, b;  // the last two do not block
cudaEvent_t event;
int* word;
int* spare;
int* pinned;
int pageable;

void run(cudaStream_t stream, unsigned steps, cudaLaunchAttribute attribute = {}) {
  const cudaLaunchConfig_t config{1, 1, 0, stream, &attribute, 1};
  cudaLaunchKernelEx(&config, work, word, steps);
}

void overlap(cudaStream_t stream, unsigned steps) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attribute.val.programmaticStreamSerializationAllowed = 1;
  run(stream, steps, attribute);
}

void follow(cudaStream_t first, cudaStream_t second) {
  cudaEventRecord(event, first);
  cudaStreamWaitEvent(second, event);
}

void follow_trigger(unsigned steps) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeProgrammaticEvent;
  attribute.val.programmaticEvent.event = event;
  run(a, store, attribute);
  cudaStreamWaitEvent(b, event);
  run(b, steps);
}

cudaGraphExec_t capture(const std::function<void()>& submit) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal);
  submit();
  cudaStreamEndCapture(a, &graph);
  cudaGraphInstantiate(&executable, graph);
  return executable;
}

int failures = 0;

void expect(const std::string& wanted, const char* title, const std::function<void()>& submit) {
  submit();
  const cudaError_t status = cudaDeviceSynchronize();
  const auto findings = control::findings();
  const std::string found = findings.empty() ? "" : findings.front().kind;
  if (found != wanted || status != cudaSuccess || cudaGetLastError() != cudaSuccess) {
    std::printf("%s: expected '%s', found '%s', status %d\n", title, wanted.c_str(), found.c_str(),
                status);
    ++failures;
  }
  control::clear_findings();
}

// A kernel writes on one stream, the host does something, and a kernel reads on another.
void expect(
    const std::string& wanted, const char* title, cudaStream_t first, cudaStream_t second,
    const std::function<void()>& between = [] {}) {
  expect(wanted, title, [&] {
    run(first, store);
    between();
    run(second, load);
  });
}

void streams_and_events() {
  expect("race", "two streams", a, b);
  expect("", "one stream", a, a);
  expect("", "legacy, then blocking", nullptr, blocking);
  expect("", "blocking, then legacy", blocking, nullptr);
  expect("race", "legacy, then non-blocking", nullptr, a);
  expect("", "per-thread, then legacy", cudaStreamPerThread, nullptr);
  expect("race", "per-thread, then blocking", cudaStreamPerThread, blocking);
  expect("", "through the legacy stream", cudaStreamPerThread, blocking, [] { run(nullptr, 0); });
  expect("", "an event", a, b, [] { follow(a, b); });
  expect("", "two events", a, b, [] { follow(a, blocking), follow(blocking, b); });
  expect("race", "an event the wrong way", a, b, [] { follow(b, a); });
  cudaEventRecord(event, a);
  expect("race", "an event recorded too soon", a, b, [] { cudaStreamWaitEvent(b, event); });
}

void waits_of_the_host() {
  expect("", "stream sync", a, b, [] { cudaStreamSynchronize(a); });
  expect("", "stream query", a, b, [] { cudaStreamQuery(a); });
  expect("race", "sync of another stream", a, b, [] { cudaStreamSynchronize(nullptr); });
  expect("", "legacy sync", blocking, b, [] { cudaStreamSynchronize(nullptr); });
  expect("", "event sync", a, b, [] { cudaEventRecord(event, a), cudaEventSynchronize(event); });
  expect("", "host function", a, b, [] { cudaLaunchHostFunc(a, [](void*) {}, nullptr); });
  expect("", "cudaFree", a, b, [] {
    void* other = nullptr;
    cudaMalloc(&other, 4);
    cudaFree(other);
  });
}

void copies() {
  const auto copy = [](void* to, const void* from) { cudaMemcpy(to, from, 4, cudaMemcpyDefault); };
  const auto copy_on_a = [](void* to, const void* from) {
    cudaMemcpyAsync(to, from, 4, cudaMemcpyDefault, a);
  };
  expect("", "a copy to the host waits", blocking, b, [&] { copy(&pageable, spare); });
  expect("race", "but not for a non-blocking stream", a, b, [&] { copy(&pageable, spare); });
  expect("race", "a copy on the device does not", blocking, b, [&] { copy(spare, spare + 1); });
  expect("", "a pageable upload waits for earlier work", blocking, b,
         [&] { copy(spare, &pageable); });
  expect("race", "but not for itself", [&] { copy(word, &pageable), run(b, load); });
  expect("", "a pinned upload does", [&] { copy(word, pinned), run(b, load); });
  expect("", "an asynchronous pageable download waits", a, b, [&] { copy_on_a(&pageable, spare); });
  expect("race", "a pinned one does not", a, b, [&] { copy_on_a(pinned, spare); });
  expect("race", "cudaMemset does not", [] { cudaMemset(word, 0, 4), run(b, load); });
}

void allocations() {
  const auto with_pooled_word = [](const char* wanted, const char* title, auto submit) {
    int* const lasting = word;
    cudaMallocAsync(&word, 8, a);
    expect(wanted, title, submit);
    word = lasting;
  };
  with_pooled_word("race", "use before the allocation", [] { run(b, store); });
  with_pooled_word("", "free in order", [] { run(a, store), cudaFreeAsync(word, a); });
  with_pooled_word("use-after-free", "free on another stream",
                   [] { follow(a, b), run(a, store), cudaFreeAsync(word, b); });
  with_pooled_word("use-after-free", "cudaFree of pooled memory",
                   [] { run(a, store), cudaFree(word); });
}

void dependent_launches() {
  const auto both_ways = [](const char* wanted, const char* title, auto submit) {
    expect(wanted, title, submit);
    expect(wanted, (std::string(title) + ", in a graph").c_str(),
           [&] { cudaGraphLaunch(capture(submit), a); });
  };
  both_ways("", "a dependent that waits", [] { run(a, store), overlap(a, await | load); });
  both_ways("race", "one that does not", [] { run(a, store), overlap(a, load); });
  both_ways("", "after a fill", [] { cudaMemsetAsync(word, 0, 4, a), overlap(a, load); });
  both_ways("", "behind one that waits, then triggers",
            [] { run(a, store), overlap(a, await | trigger), overlap(a, load); });
  both_ways("race", "behind one that triggers, then waits",
            [] { run(a, store), overlap(a, trigger_first | await), overlap(a, load); });
  both_ways("", "a programmatic event and a wait",
            [] { follow_trigger(await | load), follow(b, a); });
  both_ways("race", "a programmatic event alone", [] { follow_trigger(load), follow(b, a); });
  both_ways("race", "two branches",
            [] { follow(a, b), run(a, store), run(b, load), follow(b, a); });
  both_ways("", "branches that join",
            [] { follow(a, b), run(b, store), follow(b, a), run(a, load); });
}

void graphs() {
  cudaGraphExec_t writer = capture([] { run(a, store | load); });
  expect("", "one graph on two streams",
         [&] { cudaGraphLaunch(writer, a), cudaGraphLaunch(writer, b); });
  expect("race", "a graph and another stream", [&] { cudaGraphLaunch(writer, a), run(b, load); });
  expect("", "a graph and its stream", [&] { cudaGraphLaunch(writer, b), run(b, load); });
}

}  // namespace

int main() {
  cudaStreamCreate(&blocking);
  cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaMallocHost(&pinned, 4);
  *pinned = 0;
  for (int** words : {&word, &spare}) {
    cudaMalloc(words, 8);
    cudaMemset(*words, 0, 8);
  }
  cudaDeviceSynchronize();
  for (const auto cases :
       {streams_and_events, waits_of_the_host, copies, allocations, dependent_launches, graphs}) {
    cases();
  }
  return failures;
}
